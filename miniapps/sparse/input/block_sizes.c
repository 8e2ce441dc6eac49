#include "sparse/input/files.h"

#include "base/memory.h"
#include "input/lines.h"

#include <stdlib.h>
#include <string.h>

/* This size needs no padding, and is small enough to keep some sparsity. */
enum { CONVENIENT_SIZE = 16 };

static Status read_line(const Lines *lines, char *line, Dimension *dimension)
{
    static const char separators[] = " \t,;\"";
    char *place = NULL;
    double size = 0;

    line[strcspn(line, "#%!")] = '\0';
    /* Above the numbers, a line with a word in it is a title. */
    if (dimension->count == 0 && line[strspn(line, "0123456789.+-eEdD \t,;\"")] != '\0') {
        return STATUS_OK;
    }
    for (char *word = strtok_r(line, separators, &place); word != NULL;
         word = strtok_r(NULL, separators, &place)) {
        if (!text_to_number(word, &size) || !(size >= 1 && size <= MAX_BLOCK_SIZE) ||
            size != floor(size)) {
            return FAIL_AT(lines, "a block size is a whole number from 1 to %d, not '%.40s'",
                           MAX_BLOCK_SIZE, word);
        }
        TRY(dimension_append(dimension, (int)size));
    }
    return STATUS_OK;
}

static Status read_sizes(Lines *lines, const char *path, int order, Dimension *dimension)
{
    int64_t total = 0;

    TRY(lines_open(lines, path, 1e9));
    for (char *line = NULL; (line = lines_next(lines)) != NULL;) {
        TRY(read_line(lines, line, dimension));
    }
    TRY(lines->status);
    for (int block = 0; block < dimension->count; block++) {
        total += dimension->size[block];
    }
    return total == order
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT,
                      "the %d blocks in %s add up to %lld, and the Hamiltonian has %d rows",
                      dimension->count, path, (long long)total, order);
}

Status file_dimension(const Team *team, const char *path, int order, Dimension *dimension)
{
    Lines lines = {0};

    if (path == NULL) {
        for (int left = order; left > 0; left -= CONVENIENT_SIZE) {
            TRY(dimension_append(dimension, (int)smaller(left, CONVENIENT_SIZE)));
        }
        return dimension_finish(dimension);
    }
    const Status status = team->rank == 0 ? read_sizes(&lines, path, order, dimension) : STATUS_OK;
    lines_close(&lines);
    TRY(team_agree(team, status));
    team_broadcast(team, &dimension->count, sizeof dimension->count);
    dimension->size =
        memory_resize(dimension->size, (size_t)dimension->count + MAX_TILE_SIDE, sizeof(int));
    team_broadcast(team, dimension->size, (size_t)dimension->count * sizeof(int));
    return dimension_finish(dimension);
}
