/* A summary as a person reads it. It shows nothing that is not in the JSON. */
#pragma once

#include <jansson.h>

void table_print_run(json_t *summary);
void table_print_dry_run(json_t *summary);

/* A label, then text that is wrapped to stand beside it. */
void table_row(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));
