#include "dense/verify/checks.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

/* The tolerance is relative to the terms' sizes, summed as at random. */
static const double ROUNDING = 1e-13;

/* New arrays of this process's global indices. */
static int64_t *indices_of(const Distributed *matrix, const Processes *grid, int axis)
{
    const int64_t count = axis == 0 ? matrix->local.rows : matrix->local.columns;
    int64_t *indices = memory_small((size_t)count + 1, sizeof *indices);

    for (int64_t k = 0; k < count; k++) {
        indices[k] = cyclic_global(&matrix->axis[axis], grid->place[axis], k);
    }
    return indices;
}

static bool is_inside(Shape shape, int64_t row, int64_t column)
{
    return shape == SHAPE_FULL || (shape == SHAPE_UPPER ? row <= column : row >= column);
}

/* A new vector, op(M) x, on every rank. A triangle stands for its symmetric matrix. */
static double *apply(const Team *team, const Processes *grid, const Distributed *matrix,
                     bool transposed, Shape shape, const double *x, int64_t length)
{
    const Matrix local = matrix->local;
    int64_t *rows = indices_of(matrix, grid, 0), *columns = indices_of(matrix, grid, 1);
    double *y = memory_small((size_t)length, sizeof *y);

#pragma omp parallel
    {
        double *mine = memory_small((size_t)length, sizeof *mine);
#pragma omp for
        for (int64_t j = 0; j < local.columns; j++) {
            double along_column = 0;
            for (int64_t i = 0; i < local.rows; i++) {
                const double element =
                    is_inside(shape, rows[i], columns[j]) ? local.data[i + j * local.stride] : 0;
                if (!transposed) {
                    mine[rows[i]] += element * x[columns[j]];
                }
                if (transposed || (shape != SHAPE_FULL && rows[i] != columns[j])) {
                    along_column += element * x[rows[i]];
                }
            }
            if (transposed || shape != SHAPE_FULL) {
                mine[columns[j]] += along_column;
            }
        }
#pragma omp critical
        for (int64_t k = 0; k < length; k++) {
            y[k] += mine[k];
        }
        free(mine);
    }
    team_allreduce(team, REDUCE_SUM, y, length);
    free(rows);
    free(columns);
    return y;
}

static double element_scale(const Product *product)
{
    const double terms = (double)product->size[2];
    return fabs(product->alpha) * (product->shape == SHAPE_FULL ? sqrt(terms) : terms) +
           fabs(product->beta);
}

/* Freivalds' check. */
static void check_with_vector(Report *report, const Product *start, Matrix found)
{
    const Team *team = report->team;
    const int64_t *size = start->size;
    const Distributed result = {.local = found, .axis = {start->c.axis[0], start->c.axis[1]}};
    Check check = {.name = "all_elements",
                   .reason = "C x against alpha A (B x) + beta C x, for a random x; to rounding"};
    double *x = memory_small((size_t)size[1], sizeof *x);
    double norm = 0;

    for (int64_t k = 0; k < size[1]; k++) {
        const double centred = random_uniforms(0, (uint64_t)k, 0).value[0] - 0.5;
        x[k] = centred + copysign(0.5, centred);
    }
    double *inner =
        apply(team, &start->grid, &start->factor[1], start->transposed[1], SHAPE_FULL, x, size[2]);
    double *outer = apply(team, &start->grid, &start->factor[0], start->transposed[0], SHAPE_FULL,
                          inner, size[0]);
    double *before = start->beta != 0
                         ? apply(team, &start->grid, &start->c, false, start->shape, x, size[0])
                         : NULL;
    double *after = apply(team, &start->grid, &result, false, start->shape, x, size[0]);
    for (int64_t k = 0; k < size[0]; k++) {
        check_compare(
            &check, after[k],
            start->alpha * outer[k] + (before != NULL ? start->beta * before[k] : 0),
            (Tolerance){.absolute = ROUNDING * element_scale(start) * sqrt((double)size[1])});
        norm += after[k] * after[k];
    }
    report_check(report, check);
    report_value(report, "projection_norm", sqrt(norm));
    free(x);
    free(inner);
    free(outer);
    free(before);
    free(after);
}

/* ScaLAPACK updates a block of the starting C. Outside a triangle, nothing may have changed. */
static void check_with_scalapack(Report *report, Products *products, Matrix found)
{
    enum { SAMPLE = 100 };
    const Product *start = &products->on_host;
    Check sample = {.name = "scalapack",
                    .reason =
                        "a block in the middle of C, against ScaLAPACK's own routine; to rounding"};
    Check untouched = {.name = "other_triangle", .reason = "it must be as it was"};
    int64_t *rows = indices_of(&start->c, &start->grid, 0),
            *columns = indices_of(&start->c, &start->grid, 1);
    Range block[2];
    double changed = 0;

    for (int c = 0; c < 2; c++) {
        block[c].count = smaller(start->size[c], SAMPLE);
        block[c].first = (start->size[c] - block[c].count) / 2;
    }
    products_call_scalapack(products, start, block[0], block[1]);
    for (int64_t j = 0; j < found.columns; j++) {
        const bool sampled =
            columns[j] >= block[1].first && columns[j] < block[1].first + block[1].count;
        for (int64_t i = 0; i < found.rows && (sampled || start->shape != SHAPE_FULL); i++) {
            const double value = found.data[i + j * found.stride],
                         expected = start->c.local.data[i + j * start->c.local.stride];
            if (!is_inside(start->shape, rows[i], columns[j])) {
                changed += value != expected;
            } else if (sampled && rows[i] >= block[0].first &&
                       rows[i] < block[0].first + block[0].count) {
                check_compare(&sample, value, expected,
                              (Tolerance){.absolute = ROUNDING * element_scale(start)});
            }
        }
    }
    report_check(report, sample);
    if (start->shape != SHAPE_FULL) {
        check_compare(&untouched, changed, 0, (Tolerance){.absolute = 0.5});
        report_check(report, untouched);
    }
    free(rows);
    free(columns);
}

void products_check(Report *report, Products *products, Matrix found)
{
    check_with_vector(report, &products->on_host, found);
    check_with_scalapack(report, products, found);
}
