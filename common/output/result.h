/* The HDF5 file of one run. docs/results.md gives the layout. */
#pragma once

#include "output/h5.h"

BEGIN_C_DECLARATIONS

enum { RESULT_FORMAT_VERSION = 1 };

typedef struct {
    const Team *team;
    OutputFile output;
    bool has_fields;
    H5File fields;
} Result;

/* All of these are collective. */
Status result_begin(Result *result, const Team *team, const char *path, bool overwrite);

/* The file, open on all ranks, for datasets under /fields. */
H5File *result_fields(Result *result);

/* Adds the summary and each rank's samples, which rank 0 has, and gives the file its name. */
Status result_finish(Result *result, json_t *summary, json_t *ranks);

END_C_DECLARATIONS
