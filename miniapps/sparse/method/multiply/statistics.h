/* What DBCSR's statistics count, for one rank's multiplications. */
#pragma once

#include "sparse/method/matrix/dimension.h"
#include "verify/report.h"

typedef struct {
    const Dimension *m, *n, *k; /* the same for all multiplications of a run */
    double *products;           /* [m class][n class][k class] */
    double flops;
    double candidates; /* products before the filter */
    double batches;
    double bytes_sent;
    double multiplications;
} Statistics;

static inline int statistics_shapes(const Statistics *statistics)
{
    return statistics->m->classes * statistics->n->classes * statistics->k->classes;
}

/* Back to zero. */
void statistics_start(Statistics *statistics, const Dimension *m, const Dimension *n,
                      const Dimension *k);
void statistics_destroy(Statistics *statistics);

/* Useful flops of products, counted by shape: the padding is not among them. */
double statistics_flops(const Statistics *statistics, const double *products);

/* Collective. */
void statistics_report(const Statistics *statistics, Backend backend, Report *report);
