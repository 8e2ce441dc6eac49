/* Ranks that were asked for different things would wait for each other forever, so that is refused.
 * Both calls are collective. */
#pragma once

#include "harness/request.h"

/* The program, the case, and every option but those that concern one rank alone. */
Status agreement_on_request(const Team *team, const Request *request);

/* The problem as the plan describes it, which differs if the ranks have read different files. */
Status agreement_on_plan(const Team *team, const Plan *plan);
