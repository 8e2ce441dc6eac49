/* Whether a program has given the harness all that app.h requires. */
#pragma once

#include "harness/app.h"

/* The message names the first member that is missing. */
Status contract_check(const App *app);
