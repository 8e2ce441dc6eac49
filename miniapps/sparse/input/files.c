#include "sparse/input/files.h"

#include "base/memory.h"
#include "sparse/input/entries.h"

#include <stdlib.h>
#include <string.h>

/* CP2K's files have no header, but they have the whole diagonal. One that lacks some has been cut.
 */
static Status survey_entries(EntryFile *file, const char *path, FileSurvey *survey)
{
    int64_t on_side[3] = {0}; /* above, on and below the diagonal */
    Entry entry;
    bool found = true;

    TRY(entries_open(file, path));
    *survey = (FileSurvey){.order = file->order, .order_stated = file->order > 0};
    for (;;) {
        TRY(entries_next(file, &entry, &found));
        if (!found) {
            break;
        }
        on_side[1 + (entry.row > entry.column) - (entry.row < entry.column)]++;
        survey->order = (int)larger(survey->order, larger(entry.row, entry.column) + 1);
        survey->largest = fmax(survey->largest, fabs(entry.value));
    }
    survey->entries = file->count;
    survey->one_triangle =
        survey->order_stated ? file->symmetric : on_side[0] == 0 || on_side[2] == 0;
    if (survey->order == 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s has no entries; it must be a Matrix Market file, or a .csr file from CP2K",
                    path);
    }
    if (!survey->order_stated && on_side[1] != survey->order) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s reaches row %d, and has %lld diagonal entries; is it a whole .csr file, or "
                    "Matrix Market that has lost "
                    "its first line?",
                    path, survey->order, (long long)on_side[1]);
    }
    return survey->largest <= 1e100 ? STATUS_OK
                                    : FAIL(STATUS_BAD_INPUT, "%s has an entry beyond 1e100", path);
}

Status file_survey(const Team *team, const char *path, FileSurvey *survey)
{
    EntryFile file = {0};
    const Status status = team->rank == 0 ? survey_entries(&file, path, survey) : STATUS_OK;

    entries_close(&file);
    TRY(team_agree(team, status));
    team_broadcast(team, survey, sizeof *survey);
    return STATUS_OK;
}

/* The entries that fall in this rank's blocks, as they stand or mirrored. */
typedef struct {
    Pattern pattern;
    int64_t count;
    Entry *list;
} Kept;

static BlockPlace place_of(const Dimension *dimension, Entry entry)
{
    return (BlockPlace){.row = dimension_block_of(dimension, entry.row),
                        .column = dimension_block_of(dimension, entry.column)};
}

static Entry mirrored(Entry entry)
{
    return (Entry){.row = entry.column, .column = entry.row, .value = entry.value};
}

static void keep(Kept *kept, Entry entry)
{
    const BlockPlace place = place_of(kept->pattern.rows, entry);

    if (entry.value != 0 && (pattern_owns(&kept->pattern, place.row, place.column) ||
                             pattern_owns(&kept->pattern, place.column, place.row))) {
        if ((kept->count & (kept->count - 1)) == 0) {
            kept->list = memory_resize(kept->list, 2 * (size_t)kept->count + 1, sizeof entry);
        }
        kept->list[kept->count++] = entry;
    }
}

/* In pieces, so that no rank holds more than its own. */
static Status broadcast_entries(const Team *team, EntryFile *file, const char *path,
                                const FileSurvey *survey, Kept *kept)
{
    enum { PIECE = 1 << 16 };
    Status status = team_agree(team, team->rank == 0 ? entries_open(file, path) : STATUS_OK);
    Entry *piece = memory_small(PIECE, sizeof *piece);
    bool found = true;

    for (int64_t first = 0; first < survey->entries && status == STATUS_OK; first += PIECE) {
        const int64_t count = smaller(PIECE, survey->entries - first);
        for (int64_t k = 0; k < count && team->rank == 0 && status == STATUS_OK; k++) {
            status = entries_next(file, &piece[k], &found);
            if (status == STATUS_OK &&
                (!found || larger(piece[k].row, piece[k].column) >= survey->order)) {
                status = FAIL(STATUS_BAD_INPUT, "%s has changed while it was read", path);
            }
        }
        status = team_agree(team, status);
        team_broadcast(team, piece, (size_t)count * sizeof *piece);
        for (int64_t k = 0; k < count && status == STATUS_OK; k++) {
            keep(kept, piece[k]);
        }
    }
    free(piece);
    return status;
}

/* NULL if it is another rank's. */
static double *element_for(const BlockMatrix *host, Entry entry)
{
    const BlockPlace place = place_of(host->rows, entry);
    const Block block = block_at(&host->local, place.row, place.column);

    return block.rows == 0
               ? NULL
               : element_of(&host->local, block, (int)(entry.row - host->rows->start[place.row]),
                            (int)(entry.column - host->rows->start[place.column]));
}

static Status store(const BlockMatrix *host, const char *path, Entry entry)
{
    double *element = element_for(host, entry);

    if (element != NULL && *element != 0) {
        return FAIL(STATUS_BAD_INPUT, "%s gives element (%d, %d) twice", path, entry.row + 1,
                    entry.column + 1);
    }
    if (element != NULL) {
        *element = entry.value;
    }
    return STATUS_OK;
}

/* Two triangles may differ as far as printing them with six digits, or in FP32, can explain. */
static Status check_symmetry(const BlockMatrix *host, const char *path, const FileSurvey *survey,
                             const Kept *kept)
{
    for (const Entry *entry = kept->list; entry < kept->list + kept->count; entry++) {
        const double *opposite = element_for(host, mirrored(*entry));
        const double rounding = 1e-5 * fabs(entry->value) + 1e-6 * survey->largest;
        if (opposite != NULL && fabs(*opposite - entry->value) > rounding) {
            return FAIL(
                STATUS_BAD_INPUT,
                "%s is not symmetric: element (%d, %d) is %.12g, and its mirror image %.12g", path,
                entry->row + 1, entry->column + 1, entry->value, *opposite);
        }
    }
    return STATUS_OK;
}

/* The matrix becomes (A + A^T) / 2. An element's mirror image may be another rank's, so it is
 * summed afresh from the list. */
static void symmetrise(const BlockMatrix *host, const Kept *kept)
{
    memset(host->local.data, 0, sparse_data_bytes(&host->local));
    for (int64_t k = 0; k < 2 * kept->count; k++) {
        const Entry entry = k % 2 == 0 ? kept->list[k / 2] : mirrored(kept->list[k / 2]);
        double *element = element_for(host, entry);
        if (element != NULL) {
            *element += entry.value / 2;
        }
    }
}

static Status store_entries(const BlockMatrix *host, const char *path, const FileSurvey *survey,
                            const Kept *kept)
{
    for (const Entry *entry = kept->list; entry < kept->list + kept->count; entry++) {
        TRY(store(host, path, *entry));
        if (survey->one_triangle && entry->row != entry->column) {
            TRY(store(host, path, mirrored(*entry)));
        }
    }
    if (!survey->one_triangle) {
        TRY(check_symmetry(host, path, survey, kept));
        symmetrise(host, kept);
    }
    return STATUS_OK;
}

Status file_load(Algebra *algebra, const char *path, const FileSurvey *survey,
                 const Dimension *dimension, BlockMatrix *matrix)
{
    const Team *team = algebra->comm->team;
    Kept kept = {.pattern = {.algebra = algebra, .rows = dimension, .columns = dimension}};
    EntryFile file = {0};
    BlockMatrix host = {0};
    Status status = broadcast_entries(team, &file, path, survey, &kept);

    entries_close(&file);
    for (int mirror = 0; mirror < 2; mirror++) {
        for (int64_t k = 0; k < kept.count; k++) {
            const BlockPlace place =
                place_of(dimension, mirror ? mirrored(kept.list[k]) : kept.list[k]);
            pattern_add(&kept.pattern, place.row, place.column);
        }
    }
    status = status == STATUS_OK ? host_create(&kept.pattern, &host) : status;
    status = status == STATUS_OK ? store_entries(&host, path, survey, &kept) : status;
    free(kept.list);
    free(kept.pattern.list);
    status = status == STATUS_OK ? host_upload(algebra, &host, matrix) : status;
    host_free(&host);
    return team_agree(team, status);
}
