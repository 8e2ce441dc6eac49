/* What differs between Linux and macOS. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The number that a small system file begins with, or NaN. */
double platform_read_number(const char *path);

/* Bytes that this node can still give, within a container's limit; infinite where unknown. */
double platform_free_memory(void);

/* Cores' worth of time that a container allows; infinite where there is no quota. */
double platform_core_quota(void);

/* Takes room on the disk for a part of a file, keeping what that holds. Where the file system
 * cannot, it only asks whether there is room. */
bool platform_reserve(const char *path, int64_t first, int64_t bytes);

/* The folder of the running program, to be freed. */
char *platform_program_folder(void);

/* File names of the shared libraries now loaded. */
json_t *platform_loaded_libraries(void);

/* From now on, large blocks are not handed back to the system, to be faulted in again. */
void platform_keep_freed_memory(void);
