#include "input/gaussians.h"

#include "base/memory.h"
#include "input/header.h"

#include <math.h>

enum { COLUMNS = 5 };
static const double MAX_BYTES = 1e8;

typedef struct {
    Lines lines;
    Header header;
    int room;
    const GaussianKind *kind;
    Gaussians *gaussians;
} Reader;

#define BOHR "bohr bohrs au"
#define FRACTIONS "frac fraction fractions fractional scaled crystal"

static TableKind table_of(const GaussianKind *kind)
{
    const bool fractional = kind->fractional;
    const char *units = fractional ? FRACTIONS : BOHR;

    return (TableKind){
        .required = COLUMNS,
        .count = COLUMNS,
        .quantity = {{kind->headings, kind->units},
                     {"sigma width", BOHR},
                     {fractional ? "x fx" : "x rx posx", units},
                     {fractional ? "y fy" : "y ry posy", units},
                     {fractional ? "z fz" : "z rz posz", units}},
        .foreign_units = "angstrom angstroms ang \u00c5 nm pm ev ry rydberg",
        .own_units = "",
        .advice = fractional ? "widths must be in bohr, amplitudes in atomic units, and centres in "
                               "fractions of the cell"
                             : "lengths must be in bohr, and charges in units of e",
    };
}

static Status read_gaussian(Reader *reader, const Row *row)
{
    const Lines *lines = &reader->lines;
    const GaussianKind *kind = reader->kind;
    double value[COLUMNS] = {0};

    TRY(reader->gaussians->count == 0 ? header_settle(&reader->header, lines, row, 0) : STATUS_OK);
    TRY(header_read_row(&reader->header, lines, row, value));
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
    if (reader->gaussians->count == MAX_GAUSSIANS) {
        return FAIL_AT(lines, "there are more %ss than the limit of %d", kind->noun, MAX_GAUSSIANS);
    }
    if (reader->gaussians->count == reader->room) {
        reader->room = 2 * reader->room + 1;
        reader->gaussians->list =
            memory_resize(reader->gaussians->list, (size_t)reader->room, sizeof(Gaussian));
    }
    reader->gaussians->list[reader->gaussians->count++] = (Gaussian){
        .strength = value[0], .sigma = value[1], .centre = {value[2], value[3], value[4]}};
    return STATUS_OK;
}

static Status read_file(Reader *reader, const char *path)
{
    Row row;

    TRY(lines_open(&reader->lines, path, MAX_BYTES));
    for (char *line = NULL; (line = lines_next(&reader->lines)) != NULL;) {
        row_split(line, &row);
        if (reader->gaussians->count == 0 && !header_ends_at(&reader->header, &row)) {
            header_take(&reader->header, &reader->lines, &row);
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
    const TableKind table = table_of(kind);
    Reader reader = {.header.kind = &table, .kind = kind, .gaussians = gaussians};
    const Status status = team->rank == 0 ? read_file(&reader, path) : STATUS_OK;

    lines_close(&reader.lines);
    TRY(team_agree(team, status));
    team_broadcast(team, &gaussians->count, sizeof gaussians->count);
    gaussians->list = memory_resize(gaussians->list, (size_t)gaussians->count, sizeof(Gaussian));
    team_broadcast(team, gaussians->list, (size_t)gaussians->count * sizeof(Gaussian));
    return STATUS_OK;
}
