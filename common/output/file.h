/* An output file appears whole or not at all, and replaces nothing unless told to. It never
 * replaces an input. */
#pragma once

#include "parallel/team.h"

BEGIN_C_DECLARATIONS

typedef struct {
    char *path;
    char *temporary; /* write here; it is in the same folder */
    bool overwrite;
} OutputFile;

/* Makes the empty temporary file. Call output_finish() even if this fails. */
Status output_begin(OutputFile *file, const char *path, bool overwrite);

/* Gives the file its name if `status` is good, else removes it. Returns the outcome. */
Status output_finish(OutputFile *file, Status status);

/* Removes the temporary file, in place of finishing. */
void output_discard(OutputFile *file);

/* To begin and finish a file that all ranks write; rank 0 makes and renames it. If beginning fails,
 * there is nothing to finish. Collective. */
Status output_begin_together(const Team *team, OutputFile *file, const char *path, bool overwrite);
Status output_finish_together(const Team *team, OutputFile *file, Status status);

/* Whether the file could be written, to be asked before any work. Collective. */
Status output_check(const Team *team, const char *path, bool overwrite);

/* Once the inputs have been opened: refuses any path given to output_check() that is one of them.
 * Collective. */
Status output_check_against_inputs(const Team *team);

/* Whether two paths, which need not exist yet, name the same file. */
bool output_same_path(const char *first, const char *second);

END_C_DECLARATIONS
