/* What a run has to say: its physical answers, its checks, and notes for the user. */
#pragma once

#include "parallel/team.h"
#include "verify/check.h"

BEGIN_C_DECLARATIONS

typedef struct {
    const Team *team;
    json_t *values;
    json_t *units; /* of the values that have one */
    json_t *checks;
    json_t *notes;
    json_t *tables;
} Report;

Report report_create(const Team *team);
void report_destroy(Report *report);

void report_value(Report *report, const char *name, double value);
void report_list(Report *report, const char *name, const double *values, int count);
void report_unit(Report *report, const char *name, const char *unit);
void report_note(Report *report, const char *format, ...) PRINTF_LIKE(2);

/* Statistics with several columns. It takes over `rows`, a list of objects with the same keys; the
 * first value of a row is its label. */
void report_table(Report *report, const char *name, json_t *rows);

/* Records the worst comparison of any rank. Collective. */
void report_check(Report *report, Check check);

/* A check of one value, the same on every rank. Collective. */
void report_compare(Report *report, const char *name, const char *reason, double value,
                    double reference, Tolerance tolerance);

/* For checks that only some ranks, rank 0 among them, have taken part in: gives the others its
 * values and checks. Collective. */
void report_broadcast(Report *report);

/* NULL if no check has failed. */
const json_t *report_first_failure(const Report *report);

/* There are checks, and all have passed. */
bool report_verified(const Report *report);

/* The check of this name is there, and has passed. */
bool report_passed(const Report *report, const char *name);

/* If every check that has failed is among `names`, a list that ends in NULL, and has a finite
 * error: the largest such error over its tolerance. Else 0. */
double report_failure_of_only(const Report *report, const char *const *names);

END_C_DECLARATIONS
