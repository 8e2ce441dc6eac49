/* What is measured once and kept for later runs, as small JSON files. */
#pragma once

#include "base/status.h"

#include <jansson.h>

/* FOLDER/KIND-HASH.json for what `key` describes, to be freed. With no folder, in the user's own.
 */
char *cache_path(const char *folder, const char *kind, const json_t *key);

/* Replaces the file whole, and makes its folders. */
Status cache_store(const char *path, const json_t *entry);
