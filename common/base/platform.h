/* What differs between Linux and macOS. */
#pragma once

#include "base/inline.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

BEGIN_C_DECLARATIONS

/* The number that a small system file begins with, or NaN. */
double platform_read_number(const char *path);

/* Number `position` after `prefix`, on the first line of the file that starts with it; or NaN. */
double platform_read_field(const char *path, const char *prefix, int position);

/* Bytes that this node can still give, within the limit of a container or a job; infinite where
 * unknown. */
double platform_free_memory(void);

/* Takes room on the disk for a part of a file, keeping what that holds. Where the file system
 * cannot, it only asks whether there is room. */
bool platform_reserve(const char *path, int64_t first, int64_t bytes);

/* The folder of a mini-app's cases and their data, to be freed. It is found from the running
 * program's, and the build tree has the same layout as an installation. */
char *platform_input_folder(const char *app);

/* File names of the shared libraries now loaded. */
json_t *platform_loaded_libraries(void);

/* From now on, large blocks are not handed back to the system, to be faulted in again. */
void platform_keep_freed_memory(void);

END_C_DECLARATIONS
