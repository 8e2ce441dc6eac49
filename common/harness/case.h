/* Case files: named sets of options, with the answers that they should give. */
#pragma once

#include "harness/option.h"

typedef struct {
    char *name;
    char *hash; /* as the file states it; NULL if it does not */
    int64_t version;
    bool validated;
    json_t *expected; /* {value's name: {value, atol, rtol, source}} */
} Case;

/* The path of the app's case of this name, to be freed; NULL if there is none. */
char *case_find(const char *app, const char *name);

/* "large, medium, small", to be freed. */
char *case_list(const char *app);

Status case_read(const char *path, Settings *settings, Case *read);
void case_destroy(Case *read);
