#include "matrix/matrix.h"

#include "base/memory.h"

#include <stdlib.h>

void matrix_free(Algebra *algebra, BlockMatrix *matrix)
{
    sparse_free(algebra, &matrix->local);
}

void matrix_replace(Algebra *algebra, BlockMatrix *matrix, BlockMatrix next)
{
    matrix_free(algebra, matrix);
    *matrix = next;
}

BlockMatrix matrix_sum(Algebra *algebra, const Scaled *terms)
{
    BlockMatrix sum = *terms[0].matrix;
    Blend blend = {0};
    size_t bytes = 0;

    for (; terms[blend.count].matrix != NULL; blend.count++) {
        const Sparse *term = &terms[blend.count].matrix->local;
        blend.term[blend.count] = (Term){*term, terms[blend.count].scale};
        bytes += sparse_data_bytes(term);
    }
    phase_begin(algebra->job->phases, "add");
    sum.local = sparse_blend(algebra, blend, (Share){0});
    phase_end(algebra->job->phases,
              (Work){0, (double)(bytes + sparse_data_bytes(&sum.local)), LIMIT_FP64});
    return sum;
}

double matrix_dot(Algebra *algebra, const BlockMatrix *x, const BlockMatrix *y)
{
    const int64_t slots = sparse_slots(&x->local);
    const Dotting dotting = {x->local, y->local, algebra_take(algebra, slots + 1, sizeof(double))};
    double sum = 0;

    phase_begin(algebra->job->phases, "dot");
    algebra->steps->dot_blocks(algebra->device, &dotting, slots);
    algebra->steps->sum(algebra->device, dotting.terms, slots, dotting.terms + slots);
    phase_end(algebra->job->phases, NO_WORK);
    algebra_read(algebra, &sum, dotting.terms + slots, 1, sizeof sum);
    device_free(algebra->device, dotting.terms);
    return device_status(algebra->device) == STATUS_OK ? team_sum(algebra->job->team, sum) : NAN;
}

double matrix_blocks(const Algebra *algebra, const BlockMatrix *matrix)
{
    return team_sum(algebra->job->team, (double)matrix->local.blocks);
}

Interval matrix_spectrum(Algebra *algebra, const BlockMatrix *matrix)
{
    const int longest = dimension_longest(matrix->rows);
    const int64_t rows = (int64_t)matrix->rows->count * longest;
    const Discs call = {matrix->local, longest, algebra_take(algebra, 2 * rows, sizeof(double))};
    double *discs = memory_small(2 * (size_t)rows, sizeof *discs);
    Interval bounds = {INFINITY, -INFINITY};

    phase_begin(algebra->job->phases, "bounds");
    algebra->steps->sum_discs(algebra->device, &call, rows);
    phase_end(algebra->job->phases,
              (Work){0, (double)sparse_data_bytes(&matrix->local), LIMIT_FP64});
    algebra_read(algebra, discs, call.discs, 2 * rows, sizeof *discs);
    team_sum_each(algebra->job->team, discs, 2 * rows);
    for (int64_t row = 0; row < rows; row++) {
        if (row % longest < matrix->rows->size[row / longest]) {
            bounds.lowest = fmin(bounds.lowest, discs[2 * row] - discs[2 * row + 1]);
            bounds.highest = fmax(bounds.highest, discs[2 * row] + discs[2 * row + 1]);
        }
    }
    device_free(algebra->device, call.discs);
    free(discs);
    return bounds;
}
