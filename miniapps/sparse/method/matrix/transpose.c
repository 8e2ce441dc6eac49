/* The transpose of a distributed matrix. A rank's part goes to the few ranks whose places overlap
 * its own with rows and columns swapped: on a square grid, to one. */
#include "sparse/method/matrix/matrix.h"

static bool overlap(int first, int length, int other_first, int other_length)
{
    return first < other_first + other_length && other_first < first + length;
}

/* Whether rank `from` can have tiles that belong to rank `to` once transposed. */
static bool gives_to(const RankGrid *grid, int from, int to)
{
    const int rows = grid->size[0];
    const int columns = grid->size[1];

    return overlap(from / columns * columns, columns, to % columns * rows, rows) &&
           overlap(from % columns * rows, rows, to / columns * columns, columns);
}

static void swap_bytes(Algebra *algebra, void *given, size_t given_bytes, int to, void *taken,
                       size_t taken_bytes, int from)
{
    enum { TAG = 3 };

    comm_wait(comm_isendrecv(algebra->comm, ONE_MESSAGE(given, given_bytes, to, TAG),
                             ONE_MESSAGE(taken, taken_bytes, from, TAG)));
    algebra->statistics.bytes_sent += (double)given_bytes;
}

/* Sends a part, which it frees, to one rank, and returns the part that another has sent. */
static Sparse swap_parts(Algebra *algebra, Sparse given, int to, int from)
{
    const int64_t own[3] = {given.tiles, given.units, given.blocks};
    int64_t theirs[3] = {0};

    team_sendrecv(algebra->comm->team, own, to, theirs, from, sizeof own);
    Sparse taken = {
        .format = algebra->format, .tiles = theirs[0], .units = theirs[1], .blocks = theirs[2]};
    index_lay_out(&taken, algebra_allocate(algebra, 1, index_bytes(taken.format, taken.tiles)));
    taken.data = algebra_allocate(algebra, 1, sparse_data_bytes(&taken));
    swap_bytes(algebra, given.key, index_bytes(given.format, given.tiles), to, taken.key,
               index_bytes(taken.format, taken.tiles), from);
    swap_bytes(algebra, given.data, sparse_data_bytes(&given), to, taken.data,
               sparse_data_bytes(&taken), from);
    sparse_free(algebra, &given);
    return taken;
}

static Sparse part_for(Algebra *algebra, const BlockMatrix *matrix, int rank)
{
    const RankGrid *grid = &algebra->grid;
    const TileOwner share = {
        .place = {matrix->columns->place_on_device, matrix->rows->place_on_device},
        .divisor = {grid->size[1], grid->size[0]},
        .owner = {rank / grid->size[1], rank % grid->size[1]}};

    return gives_to(grid, algebra->comm->team->rank, rank)
               ? sparse_add(
                     algebra,
                     (AddArgs){.count = 1,
                               .term = {{.matrix = matrix->local, .scale = 1, .transposed = true}}},
                     share)
               : (Sparse){.format = algebra->format};
}

BlockMatrix matrix_transposed(Algebra *algebra, const BlockMatrix *matrix)
{
    const Team *team = algebra->comm->team;

    phase_begin(algebra->phases, "transpose");
    BlockMatrix result = {.local = part_for(algebra, matrix, team->rank),
                          .rows = matrix->columns,
                          .columns = matrix->rows};
    for (int distance = 1; distance < team->size; distance++) {
        const int to = (team->rank + distance) % team->size;
        BlockMatrix part = result;
        part.local = swap_parts(algebra, part_for(algebra, matrix, to), to,
                                (team->rank + team->size - distance) % team->size);
        if (part.local.tiles > 0) {
            matrix_replace(algebra, &result, MATRIX_SUM(algebra, {1, &result}, {1, &part}));
        }
        matrix_free(algebra, &part);
    }
    phase_end(algebra->phases, NO_WORK);
    return result;
}
