/* Host memory. */
#pragma once

#include "base/inline.h"
#include "base/status.h"

#include <stddef.h>

BEGIN_C_DECLARATIONS

/* Zeroed memory for bookkeeping. Ends the process if even that little cannot be had. */
void *memory_small(size_t count, size_t size) __attribute__((returns_nonnull));

/* Grows bookkeeping, on the same terms. The new part is not zeroed. */
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Zeroed memory that grows with the problem. On failure, records a message and returns NULL. */
void *memory_large(size_t count, size_t size);

/* A new string, to be freed. */
char *memory_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

END_C_DECLARATIONS
