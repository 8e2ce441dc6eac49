#include "sparse/verify/checks.h"

#include "base/memory.h"

#include <float.h>
#include <omp.h>
#include <stdlib.h>

/* Of the sum of the terms' sizes. Errors of random sign stay far below it. */
static const double ROUNDING = 64 * DBL_EPSILON;

/* The filter moves a block of C by at most (1 + |alpha|) filter in norm. Against random signs,
 * those of a row's n blocks add up to more than eight times that times sqrt(n) once in 1e13. */
static void check_with_a_vector(Report *report, Multiplication call, const BlockMatrix *result)
{
    const Team *team = report->team;
    const double filtered = 8 * (1 + fabs(call.alpha)) * call.filter * sqrt(result->columns->count);
    const Vector x = vector_at_random(dimension_length(result->columns));
    const Vector bx =
        vector_times(team, (Operand){.host = call.b, .transposed = call.transposed[1]}, x);
    const Vector abx =
        vector_times(team, (Operand){.host = call.a, .transposed = call.transposed[0]}, bx);
    const Vector found = vector_times(team, (Operand){.host = result}, x);
    const Vector old =
        call.beta != 0 ? vector_times(team, (Operand){.host = call.c}, x) : (Vector){0};
    Check check = {.name = "product",
                   .reason =
                       "C x against A (B x) for random x; within the filter's bound, and rounding"};

    for (int64_t k = 0; k < found.length; k++) {
        const double expected =
            call.alpha * abx.value[k] + (old.value != NULL ? call.beta * old.value[k] : 0);
        const double size = fabs(call.alpha) * abx.size[k] +
                            (old.value != NULL ? fabs(call.beta) * old.size[k] : 0);
        if (check_compare(&check, found.value[k], expected,
                          (Tolerance){.absolute = filtered + ROUNDING * size})) {
            check_locate(&check, "row %lld", (long long)k);
        }
    }
    report_check(report, check);
    vector_free(x);
    vector_free(bx);
    vector_free(abx);
    vector_free(found);
    vector_free(old);
}

/* One block row of a matrix, dense, on every rank; with a number for each of its blocks. */
typedef struct {
    const Dimension *columns;
    int rows;
    double *element;
    double *mark;
} Strip;

static int64_t strip_words(Strip strip)
{
    return strip.rows * dimension_length(strip.columns) + strip.columns->count;
}

static Strip strip_create(int rows, const Dimension *columns)
{
    Strip strip = {.columns = columns, .rows = rows};

    strip.element = memory_small((size_t)strip_words(strip), sizeof(double));
    strip.mark = strip.element + rows * dimension_length(columns);
    return strip;
}

static double *strip_row(Strip strip, int i, int block)
{
    return strip.element + i * dimension_length(strip.columns) + strip.columns->start[block];
}

static double strip_norm(Strip strip, int block)
{
    double squares = 0;

    for (int i = 0; i < strip.rows; i++) {
        for (int j = 0; j < strip.columns->size[block]; j++) {
            squares += pow(strip_row(strip, i, block)[j], 2);
        }
    }
    return sqrt(squares);
}

/* The blocks that are present are marked 1. */
static Strip take_row(const Team *team, Operand operand, int row, double scale)
{
    const Strip strip = strip_create(operand_rows(operand)->size[row], operand_columns(operand));

    for (int64_t slot = 0; slot < sparse_slots(&operand.host->local); slot++) {
        const Piece piece = piece_of(&operand, slot);
        for (int k = 0; piece.row == row && k < piece.rows * piece.columns; k++) {
            strip_row(strip, k / piece.columns, piece.column)[k % piece.columns] =
                scale * piece_element(&piece, k / piece.columns, k % piece.columns);
            strip.mark[piece.column] = 1;
        }
    }
    team_allreduce(team, REDUCE_SUM, strip.element, strip_words(strip));
    return strip;
}

/* Adds the product of the strip's block with a block of B, unless the filter skips it. C's mark
 * sums the products' norms. */
static void add_product(Multiplication call, double least, Strip a, const Piece *b, Strip c)
{
    double squares = 0;

    for (int k = 0; k < b->rows * b->columns; k++) {
        squares += pow(piece_element(b, k / b->columns, k % b->columns), 2);
    }
    const double size = strip_norm(a, b->row) * sqrt(squares);
    if (size < least) {
        return;
    }
    c.mark[b->column] += fabs(call.alpha) * size;
    for (int k = 0; k < b->rows; k++) {
        for (int j = 0; j < b->columns; j++) {
            const double factor = call.alpha * piece_element(b, k, j);
            for (int i = 0; i < a.rows; i++) {
                strip_row(c, i, b->column)[j] += strip_row(a, i, b->row)[k] * factor;
            }
        }
    }
}

static Strip multiply_row(const Team *team, Multiplication call, int row)
{
    const Operand b = {.host = call.b, .transposed = call.transposed[1]};
    const Strip a =
        take_row(team, (Operand){.host = call.a, .transposed = call.transposed[0]}, row, 1);
    const Strip c = strip_create(a.rows, operand_columns(b));
    double blocks = 0;

    for (int k = 0; k < a.columns->count; k++) {
        blocks += a.mark[k];
    }
    /* A thread has its own columns of C. */
#pragma omp parallel
    for (int64_t slot = 0; slot < sparse_slots(&call.b->local); slot++) {
        const Piece piece = piece_of(&b, slot);
        if (piece.rows > 0 && a.mark[piece.row] > 0 &&
            piece.column % omp_get_num_threads() == omp_get_thread_num()) {
            add_product(call, call.filter / blocks, a, &piece, c);
        }
    }
    team_allreduce(team, REDUCE_SUM, c.element, strip_words(c));
    free(a.element);
    return c;
}

static void compare_row(Check *check, const Team *team, Multiplication call,
                        const BlockMatrix *result, int row)
{
    const Strip expected = multiply_row(team, call, row);
    const Strip found = take_row(team, (Operand){.host = result}, row, 1);
    const Strip old =
        call.beta != 0 ? take_row(team, (Operand){.host = call.c}, row, call.beta) : (Strip){0};

    for (int64_t k = 0; old.element != NULL && k < old.rows * dimension_length(old.columns); k++) {
        expected.element[k] += old.element[k];
    }
    for (int block = 0; block < found.columns->count; block++) {
        const double norm = strip_norm(expected, block);
        const Tolerance rounding = {.absolute = ROUNDING * (expected.mark[block] + norm)};
        /* A block that rounding could put on either side of the filter may be on either. */
        const bool kept = fabs(norm - call.filter) <= rounding.absolute ? found.mark[block] > 0
                                                                        : norm >= call.filter;
        for (int i = 0; i < found.rows; i++) {
            for (int j = 0; j < found.columns->size[block]; j++) {
                if (check_compare(check, strip_row(found, i, block)[j],
                                  kept ? strip_row(expected, i, block)[j] : 0, rounding)) {
                    check_locate(check, "element (%d, %d) of block (%d, %d)", i, j, row, block);
                }
            }
        }
    }
    free(expected.element);
    free(found.element);
    free(old.element);
}

void check_product(Report *report, Multiplication call, const BlockMatrix *result)
{
    Check check = {.name = "sampled_rows",
                   .reason = "two block rows, recomputed with the filter's own rule; to rounding"};

    check_with_a_vector(report, call, result);
    compare_row(&check, report->team, call, result, result->rows->count / 3);
    compare_row(&check, report->team, call, result, result->rows->count - 1);
    report_check(report, check);
}
