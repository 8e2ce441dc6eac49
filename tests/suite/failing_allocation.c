/* Preloaded, it makes one of a rank's device allocations on the CPU fail. FAILING_ALLOCATION gives
 * its number. The count so far is kept in the file "allocations". */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICE_ALIGNMENT = 256 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    static long count;
    const char *failing = getenv("FAILING_ALLOCATION");

    if (failing != NULL && alignment == DEVICE_ALIGNMENT) {
        FILE *file = fopen("allocations", "w");
        if (file != NULL) {
            fprintf(file, "%ld", ++count);
            fclose(file);
        }
        if (count == strtol(failing, NULL, 10)) {
            return ENOMEM;
        }
    }
    *memory = memalign(alignment, bytes);
    return *memory != NULL ? 0 : ENOMEM;
}
