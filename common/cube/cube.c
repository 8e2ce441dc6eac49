#include "cube/cube.h"

#include "base/memory.h"
#include "input/row.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const double MAX_BYTES = 64e9;
static const double BOHR_IN_ANGSTROM = 0.529177210903; /* CODATA 2018 */
enum { MAX_AXIS_POINTS = 8192, MAX_ATOMS = 10000000, MAX_TITLE_LINES = 16 };

typedef struct {
    Lines lines;
    Row row;
    double unit; /* of length, in bohr */
    char *rest;  /* of the line that numbers are being taken from */
    char word[MAX_LINE_LENGTH + 1];
} Reader;

static int64_t point_count(const Cube *cube)
{
    return (int64_t)cube->size[0] * cube->size[1] * cube->size[2];
}

static Status ended_before(Reader *reader, const char *what)
{
    TRY(reader->lines.status);
    return FAIL_AT(&reader->lines, "the file ends before %s; is it a whole cube file?", what);
}

static Status next_row(Reader *reader, const char *what)
{
    for (char *line = NULL; (line = lines_next(&reader->lines)) != NULL;) {
        row_split(line, &reader->row);
        if (reader->row.count > 0 && !reader->row.comment) {
            return STATUS_OK;
        }
    }
    return ended_before(reader, what);
}

/* A whole number, and then real ones. */
static Status read_header_row(Reader *reader, const char *what, int count, double most,
                              double *values)
{
    const Row *row = &reader->row;

    if (row->count < count) {
        return FAIL_AT(&reader->lines, "expected %d numbers (%s), and found %d", count, what,
                       row->count);
    }
    for (int k = 0; k < count; k++) {
        TRY(row_number(&reader->lines, row, k, &values[k]));
    }
    if (values[0] != floor(values[0]) || fabs(values[0]) > most) {
        return FAIL_AT(&reader->lines, "%s must begin with a whole number up to %.0f, not '%.40s'",
                       what, most, row->text[0]);
    }
    return STATUS_OK;
}

/* Two lines of free text come first. More are let pass, since editors add blank lines. */
static Status skip_title(Reader *reader)
{
    const Row *row = &reader->row;

    for (int k = 0; k < MAX_TITLE_LINES; k++) {
        TRY(next_row(reader, "the atom count and origin"));
        if (reader->lines.number > 2 && row->numbers >= 3 && row->is_number[0]) {
            return STATUS_OK;
        }
    }
    return FAIL_AT(&reader->lines, "no atom count and origin so far; is this a cube file?");
}

/* A negative count on the first axis means that lengths are in angstrom. */
static Status read_axes(Reader *reader, Cube *cube)
{
    static const char what[] = "an axis's point count and step";

    for (int axis = 0; axis < 3; axis++) {
        double numbers[4];
        TRY(next_row(reader, what));
        TRY(read_header_row(reader, what, 4, MAX_AXIS_POINTS, numbers));
        if (numbers[0] == 0 || reader->row.count > 4) {
            return FAIL_AT(
                &reader->lines,
                "expected %s: a count above 0, and three numbers; are there two lines of title?",
                what);
        }
        if (numbers[0] < 0 && axis > 0 && reader->unit == 1) {
            return FAIL_AT(&reader->lines, "this axis is in angstrom, and the first is in bohr");
        }
        reader->unit = numbers[0] < 0 ? 1 / BOHR_IN_ANGSTROM : reader->unit;
        cube->size[axis] = (int)fabs(numbers[0]);
        for (int k = 0; k < 3; k++) {
            cube->voxel[axis][k] = numbers[k + 1] * reader->unit;
        }
    }
    return STATUS_OK;
}

/* In fixed columns a minus sign can take the only space: -0.25643E-001-0.15300E-001. What follows
 * the sign then has a point, unlike the exponent in 0.12345-101. */
static size_t first_number_length(const char *word, size_t length)
{
    for (size_t k = 1; k < length; k++) {
        if ((word[k] == '-' || word[k] == '+') && isdigit((unsigned char)word[k - 1]) &&
            word[k + 1 + strspn(word + k + 1, "0123456789")] == '.') {
            return k;
        }
    }
    return length;
}

/* The next number, whatever line it is on; `*text` is NULL at the end of the file. */
static Status next_word(Reader *reader, char **text)
{
    static const char separators[] = " \t,;";

    while (reader->rest == NULL || *(reader->rest += strspn(reader->rest, separators)) == '\0' ||
           *reader->rest == '#') {
        reader->rest = lines_next(&reader->lines);
        if (reader->rest == NULL) {
            *text = NULL;
            return reader->lines.status;
        }
    }
    const size_t length = first_number_length(reader->rest, strcspn(reader->rest, separators));
    memcpy(reader->word, reader->rest, length);
    reader->word[length] = '\0';
    reader->rest += length;
    *text = text_unwrap(reader->word);
    return STATUS_OK;
}

/* Fortran drops the E from an exponent of three digits: 0.12345-101. */
static bool parse_value(const char *text, double *value)
{
    const size_t length = strlen(text);
    char mended[64];

    if (text_to_number(text, value)) {
        return isfinite(*value);
    }
    if (length < 6 || length + 2 > sizeof mended || strchr("+-", text[length - 4]) == NULL) {
        return false;
    }
    snprintf(mended, sizeof mended, "%.*se%s", (int)length - 4, text, text + length - 4);
    return text_to_number(mended, value) && isfinite(*value);
}

static Status next_number(Reader *reader, const char *what, double *value)
{
    char *text = NULL;

    TRY(next_word(reader, &text));
    if (text == NULL) {
        return ended_before(reader, what);
    }
    return parse_value(text, value)
               ? STATUS_OK
               : FAIL_AT(&reader->lines, "'%.40s' is not a finite number", text);
}

static Status only_one_field(const Reader *reader, double fields)
{
    return fields == 1 ? STATUS_OK
                       : FAIL_AT(&reader->lines,
                                 "the cube has %g values at each point; write one with a single "
                                 "orbital or field",
                                 fields);
}

static Status read_atoms(Reader *reader, int count, Cube *cube)
{
    const double unit = reader->unit;

    for (int room = 0; cube->atom_count < count; cube->atom_count++) {
        double row[5];
        TRY(next_row(reader, "the last atom"));
        TRY(read_header_row(reader, "an atom's number, charge and position", 5, 1000, row));
        if (cube->atom_count == room) {
            room = 2 * room + 1;
            cube->atoms = memory_resize(cube->atoms, (size_t)room, sizeof(CubeAtom));
        }
        cube->atoms[cube->atom_count] =
            (CubeAtom){.number = row[0],
                       .charge = row[1],
                       .at = {row[2] * unit, row[3] * unit, row[4] * unit}};
    }
    return STATUS_OK;
}

/* A negative atom count means that the orbitals' count and numbers follow the atoms. */
static Status read_header(Reader *reader, Cube *cube)
{
    double first[5] = {0, 0, 0, 0, 1};
    double ignored = 0;

    TRY(skip_title(reader));
    TRY(read_header_row(reader, "the atom count and origin", reader->row.count > 4 ? 5 : 4,
                        MAX_ATOMS, first));
    TRY(only_one_field(reader, first[4]));
    TRY(read_axes(reader, cube));
    for (int k = 0; k < 3; k++) {
        cube->origin[k] = first[k + 1] * reader->unit;
    }
    TRY(read_atoms(reader, (int)fabs(first[0]), cube));
    if (first[0] < 0) {
        TRY(next_number(reader, "the count of orbitals", &ignored));
        TRY(only_one_field(reader, ignored));
        TRY(next_number(reader, "the orbital's number", &ignored));
    }
    return STATUS_OK;
}

/* A header must not make a short file claim much memory. */
static Status check_length(const Reader *reader, const Cube *cube)
{
    struct stat about;

    if (fstat(fileno(reader->lines.file), &about) == 0 && about.st_size < 2 * point_count(cube)) {
        return FAIL(STATUS_BAD_INPUT, "%s is too short for its %d x %d x %d points; is it whole?",
                    reader->lines.path, cube->size[0], cube->size[1], cube->size[2]);
    }
    return STATUS_OK;
}

static Status allocate_values(Cube *cube)
{
    cube->values = memory_large((size_t)point_count(cube), sizeof(double));
    return cube->values != NULL ? STATUS_OK : STATUS_CANNOT_RUN;
}

static Status read_values(Reader *reader, Cube *cube)
{
    char *surplus = NULL;

    TRY(allocate_values(cube));
    for (int64_t point = 0; point < point_count(cube); point++) {
        TRY(next_number(reader, "the last point", &cube->values[point]));
    }
    TRY(next_word(reader, &surplus));
    return surplus == NULL
               ? STATUS_OK
               : FAIL_AT(&reader->lines, "'%.40s' follows the last of %d x %d x %d values", surplus,
                         cube->size[0], cube->size[1], cube->size[2]);
}

static Status read_file(Reader *reader, const char *path, bool with_values, Cube *cube)
{
    TRY(lines_open(&reader->lines, path, MAX_BYTES));
    TRY(read_header(reader, cube));
    TRY(check_length(reader, cube));
    return with_values ? read_values(reader, cube) : STATUS_OK;
}

Status cube_read(const Team *team, const char *path, bool with_values, Cube *cube)
{
    Reader reader = {.unit = 1};

    *cube = (Cube){0};
    const Status status = team->rank == 0 ? read_file(&reader, path, with_values, cube) : STATUS_OK;
    lines_close(&reader.lines);
    TRY(team_agree(team, status));
    team_broadcast(team, cube, offsetof(Cube, values));
    if (with_values) {
        TRY(team_agree(team, team->rank == 0 ? STATUS_OK : allocate_values(cube)));
        team_broadcast(team, cube->values, (size_t)point_count(cube) * sizeof(double));
    }
    return STATUS_OK;
}

void cube_cell(const Cube *cube, double cell[3][3])
{
    for (int axis = 0; axis < 3; axis++) {
        for (int c = 0; c < 3; c++) {
            cell[axis][c] = cube->voxel[axis][c] * cube->size[axis];
        }
    }
}
