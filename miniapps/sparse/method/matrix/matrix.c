/* Sums, dot products and spectral bounds of distributed matrices. All matrices of a run have one
 * distribution, so a sum needs no communication, and the others need one allreduce. */
#include "sparse/method/matrix/matrix.h"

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
    AddArgs addition = {0};
    size_t bytes = 0;

    for (; terms[addition.count].matrix != NULL; addition.count++) {
        const Sparse *term = &terms[addition.count].matrix->local;
        addition.term[addition.count] =
            (Term){.matrix = *term, .scale = terms[addition.count].scale};
        bytes += sparse_data_bytes(term);
    }
    phase_begin(algebra->phases, "add");
    sum.local = sparse_add(algebra, addition, (TileOwner){0});
    phase_end(algebra->phases, (Work){.flops = 0,
                                      .bytes = (double)(bytes + sparse_data_bytes(&sum.local)),
                                      .limit = LIMIT_FP64});
    return sum;
}

double matrix_dot(Algebra *algebra, const BlockMatrix *x, const BlockMatrix *y)
{
    const int64_t slots = sparse_slots(&x->local);
    const DotArgs args = {.x = x->local,
                          .y = y->local,
                          .terms = algebra_allocate(algebra, slots + 1, sizeof(double))};
    double sum = 0;

    phase_begin(algebra->phases, "dot");
    FOR_EACH(algebra->device, dot_blocks, slots, &args);
    device_reduce_sum(algebra->device, args.terms, slots, args.terms + slots);
    phase_end(algebra->phases, NO_WORK);
    device_read(algebra->device, &sum, args.terms + slots, sizeof sum);
    device_free(algebra->device, args.terms);
    return device_status(algebra->device) == STATUS_OK
               ? team_allreduce_sum(algebra->comm->team, sum)
               : NAN;
}

double matrix_blocks(const Algebra *algebra, const BlockMatrix *matrix)
{
    return team_allreduce_sum(algebra->comm->team, (double)matrix->local.blocks);
}

Interval matrix_spectrum(Algebra *algebra, const BlockMatrix *matrix)
{
    const int longest = dimension_longest(matrix->rows);
    const int64_t rows = (int64_t)matrix->rows->count * longest;
    const DiscArgs call = {.matrix = matrix->local,
                           .longest = longest,
                           .discs = algebra_allocate(algebra, 2 * rows, sizeof(double))};
    double *discs = memory_small(2 * (size_t)rows, sizeof *discs);
    Interval bounds = {.lowest = INFINITY, .highest = -INFINITY};

    phase_begin(algebra->phases, "bounds");
    FOR_EACH(algebra->device, sum_discs, rows, &call);
    phase_end(algebra->phases, (Work){.flops = 0,
                                      .bytes = (double)sparse_data_bytes(&matrix->local),
                                      .limit = LIMIT_FP64});
    device_read(algebra->device, discs, call.discs, (size_t)(2 * rows) * sizeof *discs);
    team_allreduce(algebra->comm->team, REDUCE_SUM, discs, 2 * rows);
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
