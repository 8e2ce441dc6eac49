#include "harness/agreement.h"

#include "base/json.h"

#include <stdlib.h>

static Status refuse_difference(const char *key, const json_t *own, const json_t *first)
{
    char *texts[2] = {json_dumps(own, JSON_ENCODE_ANY), json_dumps(first, JSON_ENCODE_ANY)};
    const Status status = FAIL(STATUS_BAD_INPUT,
                               "%s is %s here, and %s on rank 0; start every rank with the same "
                               "program, options and files",
                               key, texts[0], texts[1] != NULL ? texts[1] : "not set");

    free(texts[0]);
    free(texts[1]);
    return status;
}

/* Takes over `own`. */
static Status compare_with_rank_0(const Team *team, json_t *own)
{
    json_t *first = json_incref(own);
    const char *key = NULL;
    json_t *value = NULL;
    Status status = STATUS_OK;

    team_broadcast_json(team, &first);
    json_object_foreach (own, key, value) {
        if (status == STATUS_OK && !json_equal(value, json_object_get(first, key))) {
            status = refuse_difference(key, value, json_object_get(first, key));
        }
    }
    json_decref(first);
    json_decref(own);
    return team_agree(team, status);
}

Status agreement_on_request(const Team *team, const Request *request)
{
    json_t *own = MAKE_OBJECT({"the program", json_string(request->app->name)});

    json_object_update_new(own, settings_to_json(&request->settings, request->common.task, false));
    json_object_del(own, "threads");
    json_object_del(own, "limits-cache");
    json_object_del(own, "gpus");
    json_object_set_new(own, "the number of gpus", json_integer(request->common.gpus.count));
    json_object_set_new(own, "the list of expected values",
                        request->as_stated ? json_incref(request->from.expected) : json_object());
    return compare_with_rank_0(team, own);
}

Status agreement_on_plan(const Team *team, const Plan *plan)
{
    return compare_with_rank_0(team, MAKE_OBJECT({"the problem", text_to_json(plan->problem)}));
}
