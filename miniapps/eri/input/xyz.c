/* A count, a title, and a line for each atom: its element, and x, y and z in angstrom. */
#include "input/molecule.h"

#include "input/row.h"

#include <string.h>

static Status read_atom(const Lines *lines, Row *row, Molecule *molecule)
{
    Atom atom = {element_of(row->text[0], strlen(row->text[0])), .line = lines->number};

    if (row->count < 4) {
        return FAIL_AT(lines,
                       "expected an element and its x, y and z; a file may hold only one geometry");
    }
    if (atom.element == 0) {
        return FAIL_AT(lines, "'%.20s' is not an element", row->text[0]);
    }
    if (molecule->atoms == MOST_ATOMS) {
        return FAIL_AT(lines, "there are more atoms than the limit of %d", MOST_ATOMS);
    }
    for (int c = 0; c < 3; c++) {
        TRY(row_number(lines, row, c + 1, &atom.at[c]));
        atom.at[c] /= BOHR_IN_ANGSTROM;
    }
    molecule_add_atom(molecule, atom);
    return STATUS_OK;
}

static bool looks_like_an_atom(const Row *row)
{
    return row->count >= 4 && row->is_number[1] + row->is_number[2] + row->is_number[3] >= 2;
}

/* The count and the title may be missing, as where coordinates are pasted from a paper. */
static Status read_atoms(Lines *lines, const char *path, Molecule *molecule)
{
    double promised = -1;
    int64_t title = -1;
    Row row;

    TRY(lines_open(lines, path, 1e8));
    for (char *line = NULL; (line = lines_next(lines)) != NULL;) {
        row_split(line, &row);
        if (row.count == 0 || row.comment ||
            (lines->number == title &&
             !(looks_like_an_atom(&row) && element_of(row.text[0], strlen(row.text[0])) > 0))) {
            continue;
        }
        if (molecule->atoms > 0 || looks_like_an_atom(&row)) {
            TRY(read_atom(lines, &row, molecule));
        } else if (row.is_number[0] && row.count == 1 && promised < 0) {
            promised = row.value[0];
            title = lines->number + 1;
        }
    }
    TRY(lines->status);
    if (molecule->atoms == promised + 1 && promised > 0 && molecule->atom[0].line == title) {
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
