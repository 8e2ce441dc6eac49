#include "verify/report.h"

#include "base/json.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Report report_create(const Team *team)
{
    return (Report){.team = team,
                    .values = json_object(),
                    .units = json_object(),
                    .checks = json_array(),
                    .notes = json_array(),
                    .tables = json_object()};
}

void report_destroy(Report *report)
{
    json_decref(report->values);
    json_decref(report->units);
    json_decref(report->checks);
    json_decref(report->notes);
    json_decref(report->tables);
}

void report_value(Report *report, const char *name, double value)
{
    json_object_set_new(report->values, name, number_to_json(value));
}

void report_list(Report *report, const char *name, const double *values, int count)
{
    json_object_set_new(report->values, name, numbers_to_json(values, count));
}

void report_unit(Report *report, const char *name, const char *unit)
{
    json_object_set_new(report->units, name, json_string(unit));
}

void report_note(Report *report, const char *format, ...)
{
    char note[MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    json_array_append_new(report->notes, text_to_json(note));
}

void report_table(Report *report, const char *name, json_t *rows)
{
    json_object_set_new(report->tables, name, rows);
}

void report_check(Report *report, Check check)
{
    Check *ranks = team_allgather(report->team, &check, sizeof check);
    Check worst = {0};
    int worst_rank = 0;

    for (int rank = 0; rank < report->team->size; rank++) {
        if (ranks[rank].compared && (!worst.compared || ranks[rank].severity > worst.severity)) {
            worst = ranks[rank];
            worst_rank = rank;
        }
    }
    free(ranks);
    json_array_append_new(
        report->checks,
        MAKE_OBJECT({"name", text_to_json(check.name)}, {"error", number_to_json(worst.error)},
                    {"tolerance", number_to_json(worst.tolerance)},
                    {"passed", json_boolean(check_passed(&worst))},
                    {"rank", json_integer(worst_rank)},
                    {"where", text_to_json(worst.where[0] != '\0' ? worst.where : NULL)},
                    {"reason", text_to_json(check.reason)}));
}

void report_compare(Report *report, const char *name, const char *reason, double value,
                    double reference, Tolerance tolerance)
{
    Check check = {.name = name, .reason = reason};

    check_compare(&check, value, reference, tolerance);
    report_check(report, check);
}

void report_broadcast(Report *report)
{
    team_broadcast_json(report->team, &report->values);
    team_broadcast_json(report->team, &report->checks);
}

const json_t *report_first_failure(const Report *report)
{
    size_t index = 0;
    const json_t *check = NULL;

    json_array_foreach (report->checks, index, check) {
        if (!json_is_true(json_object_get(check, "passed"))) {
            return check;
        }
    }
    return NULL;
}

bool report_verified(const Report *report)
{
    return json_array_size(report->checks) > 0 && report_first_failure(report) == NULL;
}

bool report_passed(const Report *report, const char *name)
{
    size_t index = 0;
    const json_t *check = NULL;

    json_array_foreach (report->checks, index, check) {
        if (strcmp(member_text(check, "name"), name) == 0) {
            return json_is_true(json_object_get(check, "passed"));
        }
    }
    return false;
}

double report_failure_of_only(const Report *report, const char *const *names)
{
    double worst = 0;
    size_t index = 0;
    const json_t *check = NULL;

    json_array_foreach (report->checks, index, check) {
        const char *const *name = names;
        while (*name != NULL && strcmp(*name, member_text(check, "name")) != 0) {
            name++;
        }
        const double excess = member_number(check, "error") / member_number(check, "tolerance");
        if (!json_is_true(json_object_get(check, "passed"))) {
            if (*name == NULL || !isfinite(excess)) {
                return 0;
            }
            worst = fmax(worst, excess);
        }
    }
    return worst;
}
