#include "input/gaussians.h"

#include "base/memory.h"
#include "input/row.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { COLUMNS = 5, ABSENT = -1 };
static const double MOST_BYTES = 1e8;

typedef struct {
    Lines lines;
    int column[COLUMNS];
    int headings; /* of the header, which may name more columns than the five */
    int width;    /* of the first row */
    int room;
    const GaussianKind *kind;
    Gaussians *gaussians;
} Reader;

/* "X (frac)" and "sigma/bohr" are headings too. */
static bool heading_is(const char *heading, const char *names)
{
    char word[24] = " ";
    size_t length = 1;

    for (; isalpha((unsigned char)*heading) && length + 2 < sizeof word; heading++) {
        word[length++] = (char)tolower((unsigned char)*heading);
    }
    word[length] = ' ';
    return strstr(names, word) != NULL;
}

static bool names_angstrom(const char *heading)
{
    const char *unit = heading + strcspn(heading, "([/_");

    return *unit != '\0' && (heading_is(unit + 1, " a ang angstrom angstroms nm ") ||
                             strstr(unit, "\u00c5") != NULL);
}

/* A line that names the five columns, or all but one of exactly five, says which is which. */
static Status read_header(Reader *reader, const Row *row)
{
    const char *const names[COLUMNS] = {reader->kind->headings, " sigma width ", " x fx ", " y fy ",
                                        " z fz "};
    int column[COLUMNS] = {ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};
    int headings = 0;
    int found = 0;
    int unknown = ABSENT;

    for (int field = 0; field < row->count; field++) {
        int k = 0;
        while (k < COLUMNS && !(column[k] == ABSENT && heading_is(row->text[field], names[k]))) {
            k++;
        }
        if (k < COLUMNS) {
            column[k] = headings++;
            found++;
        } else if (row->text[field][0] != '(' && row->text[field][0] != '[') {
            unknown = headings++; /* and not the unit of the heading before */
        }
    }
    if (found == COLUMNS || (found == COLUMNS - 1 && headings == COLUMNS)) {
        reader->headings = headings;
        for (int k = 0; k < COLUMNS; k++) {
            reader->column[k] = column[k] != ABSENT ? column[k] : unknown;
        }
        for (int field = 0; field < row->count; field++) {
            if (names_angstrom(row->text[field])) {
                return FAIL_AT(&reader->lines, "lengths must be in bohr, and a heading has '%.40s'",
                               row->text[field]);
            }
        }
    }
    return STATUS_OK;
}

/* In a row of five, the header's other words, as in "# columns: ...", stood for nothing. */
static int field_of(const Reader *reader, const Row *row, int k)
{
    int earlier = 0;

    for (int other = 0; other < COLUMNS; other++) {
        earlier += reader->column[other] < reader->column[k];
    }
    return row->count == COLUMNS ? earlier : reader->column[k];
}

/* A title may hold a number or two; a row with a typing error is still mostly numbers. */
static bool looks_like_data(const Row *row)
{
    const int numeric = row_count_numeric(row, "+-.");

    return 2 * numeric > row->count || numeric >= COLUMNS;
}

static Status read_gaussian(Reader *reader, const Row *row)
{
    const Lines *lines = &reader->lines;
    const GaussianKind *kind = reader->kind;
    double value[COLUMNS];

    if (row->count != COLUMNS && row->count != reader->headings) {
        return FAIL_AT(lines, "%d columns, where a %s has five: %s sigma x y z", row->count,
                       kind->noun, kind->strength);
    }
    reader->width = reader->gaussians->count == 0 ? row->count : reader->width;
    if (row->count != reader->width) {
        return FAIL_AT(lines, "%d columns, where the first %s has %d", row->count, kind->noun,
                       reader->width);
    }
    for (int k = 0; k < COLUMNS; k++) {
        TRY(row_number(lines, row, field_of(reader, row, k), &value[k]));
    }
    if (!(value[1] >= 1e-6 && value[1] <= 1e9 && fabs(value[0]) <= 1e12)) {
        return FAIL_AT(lines, "sigma must be from 1e-6 to 1e9 bohr, and the %s within 1e12",
                       kind->strength);
    }
    const double farthest =
        fmax(fmax(fabs(value[2] - 0.5), fabs(value[3] - 0.5)), fabs(value[4] - 0.5));
    if (farthest > 1e6 && !kind->fractional) {
        return FAIL_AT(lines, "a centre must be within 1e6 bohr of the origin");
    }
    if (farthest > 1.5 && kind->fractional) {
        return FAIL_AT(lines,
                       "a centre is in fractions of the cell, from -1 to 2, and not in bohr");
    }
    if (reader->gaussians->count == MOST_GAUSSIANS) {
        return FAIL_AT(lines, "there are more %ss than the limit of %d", kind->noun,
                       MOST_GAUSSIANS);
    }
    if (reader->gaussians->count == reader->room) {
        reader->room = 2 * reader->room + 1;
        reader->gaussians->list =
            memory_resize(reader->gaussians->list, (size_t)reader->room, sizeof(Gaussian));
    }
    reader->gaussians->list[reader->gaussians->count++] =
        (Gaussian){value[0], value[1], {value[2], value[3], value[4]}};
    return STATUS_OK;
}

static Status read_file(Reader *reader, const char *path)
{
    Row row;

    TRY(lines_open(&reader->lines, path, MOST_BYTES));
    for (char *line = NULL; (line = lines_next(&reader->lines)) != NULL;) {
        row_split(line, &row);
        if (reader->gaussians->count == 0 && (row.comment || !looks_like_data(&row))) {
            TRY(read_header(reader, &row));
        } else if (row.count > 0 && !row.comment) {
            TRY(read_gaussian(reader, &row));
        }
    }
    TRY(reader->lines.status);
    return reader->gaussians->count > 0
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "%s has no row of '%s sigma x y z'", path,
                      reader->kind->strength);
}

Status gaussians_read(const Team *team, const char *path, const GaussianKind *kind,
                      Gaussians *gaussians)
{
    Reader reader = {.column = {0, 1, 2, 3, 4}, .kind = kind, .gaussians = gaussians};
    const Status status = team->rank == 0 ? read_file(&reader, path) : STATUS_OK;

    lines_close(&reader.lines);
    TRY(team_agree(team, status));
    team_broadcast(team, &gaussians->count, sizeof gaussians->count);
    gaussians->list = memory_resize(gaussians->list, (size_t)gaussians->count, sizeof(Gaussian));
    team_broadcast(team, gaussians->list, (size_t)gaussians->count * sizeof(Gaussian));
    return STATUS_OK;
}
