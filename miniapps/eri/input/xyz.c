/* A count, a title, and a line for each atom: its element, and x, y and z in angstrom. */
#include "eri/input/molecule.h"

#include "eri/input/xyz_title.h"
#include "input/row.h"

#include <string.h>

static int element_in(const Row *row, const XyzTitle *title)
{
    const char *word = row->text[title->element_column];

    return element_of(word, strlen(word));
}

static bool has_columns(const Row *row, const XyzTitle *title)
{
    return row->count > title->element_column && row->count >= title->position_column + 3;
}

static Status read_atom(const Lines *lines, const Row *row, const XyzTitle *title,
                        Molecule *molecule)
{
    if (!has_columns(row, title)) {
        return FAIL_AT(lines,
                       "expected an element and its x, y and z; a file may hold only one geometry");
    }
    Atom atom = {.element = element_in(row, title), .line = lines->number};
    if (atom.element == 0) {
        return FAIL_AT(lines, "'%.20s' is not an element", row->text[title->element_column]);
    }
    if (molecule->atoms == MAX_ATOMS) {
        return FAIL_AT(lines, "there are more atoms than the limit of %d", MAX_ATOMS);
    }
    for (int c = 0; c < 3; c++) {
        TRY(row_number(lines, row, title->position_column + c, &atom.at[c]));
        atom.at[c] /= title->bohr;
    }
    molecule_add_atom(molecule, atom);
    return STATUS_OK;
}

static bool looks_like_an_atom(const Row *row, const XyzTitle *title)
{
    const int x = title->position_column;

    return has_columns(row, title) &&
           row->is_number[x] + row->is_number[x + 1] + row->is_number[x + 2] >= 2;
}

/* The count and the title may be missing, as where coordinates are pasted from a paper. So every
 * line above the first atom is read as a title. */
static Status read_atoms(Lines *lines, const char *path, Molecule *molecule)
{
    XyzTitle title = xyz_plain_title();
    double promised = -1;
    int64_t title_line = -1;
    char text[MAX_LINE_LENGTH + 1];
    Row row;

    TRY(lines_open(lines, path, 1e8));
    for (char *line = NULL; (line = lines_next(lines)) != NULL;) {
        snprintf(text, sizeof text, "%s", line);
        row_split(line, &row);
        const bool is_atom = !row.comment && looks_like_an_atom(&row, &title) &&
                             (lines->number != title_line || element_in(&row, &title) > 0);
        if (molecule->atoms > 0 ? row.count > 0 && !row.comment : is_atom) {
            TRY(read_atom(lines, &row, &title, molecule));
        } else if (row.count == 1 && row.is_number[0] && !row.comment && promised < 0) {
            promised = row.value[0];
            title_line = lines->number + 1;
        } else if (molecule->atoms == 0) {
            TRY(xyz_read_title(lines, text, &title));
        }
    }
    molecule->charge = title.charge;
    TRY(lines->status);
    if (molecule->atoms == promised + 1 && promised > 0 && molecule->atom[0].line == title_line) {
        memmove(molecule->atom, molecule->atom + 1, (size_t)--molecule->atoms * sizeof(Atom));
    }
    if (molecule->atoms == 0 || (promised >= 0 && promised != molecule->atoms)) {
        return promised < 0 ? FAIL(STATUS_BAD_INPUT,
                                   "%s has no line with an element and its x, y and z", path)
                            : FAIL(STATUS_BAD_INPUT, "%s promises %g atoms, and has %d", path,
                                   promised, molecule->atoms);
    }
    return STATUS_OK;
}

Status xyz_read(const char *path, Molecule *molecule)
{
    Lines lines = {0};
    const Status status = read_atoms(&lines, path, molecule);

    lines_close(&lines);
    return status;
}
