#include "harness/contract.h"

#include "input/lines.h"

static const char *missing_member(const Workload *workload)
{
    const struct {
        const char *name;
        bool present;
    } required[] = {
        {"name", workload->name != NULL},
        {"figure", workload->figure != NULL},
        {"unit", workload->unit != NULL},
        {"variants", workload->variants != NULL && workload->variants[0].name != NULL},
        {"plan", workload->plan != NULL},
        {"run", workload->run != NULL},
        {"verify", workload->verify != NULL},
    };

    for (int k = 0; k < COUNT_OF(required); k++) {
        if (!required[k].present) {
            return required[k].name;
        }
    }
    return NULL;
}

Status contract_check(const App *app)
{
    if (app->name == NULL || app->workloads == NULL || app->workloads[0] == NULL) {
        return FAIL(STATUS_BAD_INPUT, "this program's App needs a name, and at least one workload");
    }
    if (app->wants_command != NULL && app->command == NULL) {
        return FAIL(STATUS_BAD_INPUT, "this program's App has wants_command, but no command");
    }
    for (int k = 0; app->workloads[k] != NULL; k++) {
        const Workload *workload = app->workloads[k];
        if (missing_member(workload) != NULL) {
            return FAIL(STATUS_BAD_INPUT,
                        "workload %d (%s) of this program lacks '%s', which every workload needs; "
                        "harness/app.h has the contract",
                        k + 1, text_or(workload->name, "unnamed"), missing_member(workload));
        }
    }
    return STATUS_OK;
}
