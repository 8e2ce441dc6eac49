/* The files that this process has read, so that no output can replace one of them. */
#pragma once

#include <stdbool.h>

void input_remember(const char *path);

/* Whether `path` leads to such a file, by whatever name or link. */
bool input_was_opened(const char *path);
