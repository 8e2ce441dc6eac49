/* The one pipeline of a process that has the library preloaded, and its settings. */
#pragma once

#include "dense/method/pblas/pipeline.h"

typedef enum { ROUTINE_PDGEMM, ROUTINE_PDSYRK, ROUTINE_DGEMM, ROUTINES } Routine;

/* Whether this thread is inside offload(), whose own BLAS calls must go to the original. */
bool offload_is_under_way(void);

/* Does a valid product on the device, if that pays and can be done. If not, it changes nothing and
 * returns false. Collective over the BLACS context, unless the grid has one process. */
bool offload(const Product *product, int context);

/* Counts a call, for the report at exit. */
void offload_count(Routine routine, bool taken, double flops);
