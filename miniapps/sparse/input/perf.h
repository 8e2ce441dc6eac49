/* DBCSR's benchmark descriptions, and the random matrices that they stand for. */
#pragma once

#include "sparse/method/matrix/host.h"

enum { PERF_A, PERF_B, PERF_C, MAX_SIZE_PAIRS = 64 };
enum { ALONG_M, ALONG_N, ALONG_K };

typedef struct {
    int grid_columns; /* 0 for any */
    bool one_sided;   /* DBCSR would fetch its panels by RMA, which changes no result */
    int length[3];    /* m, n, k */
    double absent[3]; /* the fraction of blocks */
    bool transposed[2];
    double alpha, beta;
    int repetitions;
    int pairs[3];
    int pair[3][MAX_SIZE_PAIRS][2]; /* so many blocks, of this size */
    bool checked;
    double tolerance;
    double checksum[2];
} Perf;

Status perf_read(const char *path, Perf *perf);
Status perf_dimension(const Perf *perf, int along, Dimension *dimension);

/* A transposed operand is made in its stored shape. */
Status perf_create(Algebra *algebra, const Perf *perf, int which, const Dimension *rows,
                   const Dimension *columns, BlockMatrix *matrix);

/* Of this rank's part: the sums of C_ij^2 and of C_ij ln(i j), counting from 1. */
void perf_checksums(const BlockMatrix *host, double sums[2]);
