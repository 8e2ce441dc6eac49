#include "sparse/verify/checks.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

Piece piece_of(const Operand *operand, int64_t slot)
{
    const Sparse *matrix = &operand->host->local;
    const Block block = matrix->block[slot];
    const int row = (int)row_of_slot(matrix, slot);
    const int column = (int)column_of_slot(matrix, slot);

    if (block.rows == 0) {
        return (Piece){.operand = operand, .block = block, .row = -1, .column = -1};
    }
    return operand->transposed ? (Piece){.operand = operand,
                                         .block = block,
                                         .row = column,
                                         .column = row,
                                         .rows = block.columns,
                                         .columns = block.rows}
                               : (Piece){.operand = operand,
                                         .block = block,
                                         .row = row,
                                         .column = column,
                                         .rows = block.rows,
                                         .columns = block.columns};
}

static Vector vector_of_zeros(int64_t length)
{
    double *both = memory_small(2 * (size_t)length, sizeof *both);
    return (Vector){.length = length, .value = both, .size = both + length};
}

Vector vector_at_random(int64_t length)
{
    const Vector x = vector_of_zeros(length);

    for (int64_t k = 0; k < length; k++) {
        x.value[k] = random_uniforms(0, (uint64_t)k, 0).value[0] < 0.5 ? -1 : 1;
        x.size[k] = 1;
    }
    return x;
}

Vector vector_times(const Team *team, Operand operand, Vector x)
{
    const Vector y = vector_of_zeros(dimension_length(operand_rows(operand)));

#pragma omp parallel for schedule(static, 1024)
    for (int64_t slot = 0; slot < sparse_slots(&operand.host->local); slot++) {
        const Piece piece = piece_of(&operand, slot);
        for (int i = 0; i < piece.rows; i++) {
            const int64_t row = operand_rows(operand)->start[piece.row] + i;
            const int64_t first = operand_columns(operand)->start[piece.column];
            double value = 0;
            double size = 0;
            for (int j = 0; j < piece.columns; j++) {
                const double element = piece_element(&piece, i, j);
                value += element * x.value[first + j];
                size += fabs(element) * x.size[first + j];
            }
#pragma omp atomic
            y.value[row] += value;
#pragma omp atomic
            y.size[row] += size;
        }
    }
    team_allreduce(team, REDUCE_SUM, y.value, 2 * y.length);
    return y;
}

void vector_free(Vector vector)
{
    free(vector.value);
}
