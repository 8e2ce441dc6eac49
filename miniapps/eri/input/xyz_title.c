#include "eri/input/xyz_title.h"

#include "base/memory.h"
#include "eri/input/molecule.h"
#include "input/row.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_SIZE = 1024 };

XyzTitle xyz_plain_title(void)
{
    return (XyzTitle){.element_column = 0, .position_column = 1, .bohr = BOHR_IN_ANGSTROM};
}

/* What follows the first of `keys` that stands as a word: key=value, key: value, key value, or
 * key="a value". The text is in lower case. Returns whether the key was there. */
static bool find_value(const char *text, const char *keys, char value[VALUE_SIZE])
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

    for (const char *at = text; *at != '\0'; at += strspn(at, word), at += strcspn(at, word)) {
        const size_t length = strspn(at, word);
        /* After a colon and no space, it is the name of a column in Properties. */
        if (text_place_of_start(at, length, keys) >= 0 && (at == text || at[-1] != ':')) {
            const char *start = at + length + strspn(at + length, " \t=:");
            const char *ends = *start == '"'    ? "\""
                               : *start == '\'' ? "'"
                               : *start == '['  ? "]"
                                                : " \t,;)";
            start += ends[1] == '\0';
            snprintf(value, VALUE_SIZE, "%.*s", (int)strcspn(start, ends), start);
            return true;
        }
    }
    return false;
}

/* "species:s:1:pos:r:3": a name, a type and a width for each group of columns. */
static Status read_properties(const Lines *lines, char *list, XyzTitle *title)
{
    int column = 0;

    title->element_column = title->position_column = -1;
    while (list != NULL) {
        const char *name = strsep(&list, ":");
        strsep(&list, ":");
        const char *width_text = strsep(&list, ":");
        int width = 0;
        if (width_text == NULL || !is_whole_number(width_text, &width) || width < 1 ||
            width > MAX_FIELDS) {
            return FAIL_AT(lines, "Properties must be a list of name:type:columns");
        }
        if (text_place_in(name, "species element symbols") >= 0 ||
            (text_place_in(name, "z numbers") >= 0 && title->element_column < 0)) {
            title->element_column = column;
        }
        if (text_place_in(name, "pos positions") >= 0 && width == 3) {
            title->position_column = column;
        }
        column += width;
    }
    return title->element_column >= 0 && title->position_column >= 0
               ? STATUS_OK
               : FAIL_AT(lines, "Properties must name the columns species and pos");
}

/* With a Lattice and no pbc, every axis is periodic. */
static Status refuse_periodic(const Lines *lines, const char *text)
{
    char value[VALUE_SIZE];
    const bool has_cell = find_value(text, "lattice cell", value) &&
                          isdigit((unsigned char)value[strspn(value, " [+-.")]);
    const bool has_flags = find_value(text, "pbc", value) && strchr("tf01", value[0]) != NULL;

    return (has_flags ? strpbrk(value, "t1") != NULL : has_cell)
               ? FAIL_AT(lines,
                         "this is a periodic cell, and only molecules are supported; to take "
                         "its atoms as one, set pbc=\"F F F\"")
               : STATUS_OK;
}

/* Leaves `number` alone if the title gives none. "2-" is how chemists write -2. */
static void find_number(const char *text, const char *keys, double *number)
{
    char value[VALUE_SIZE], *end = NULL;

    if (find_value(text, keys, value) && isdigit((unsigned char)value[strspn(value, "+-") == 1])) {
        *number = strtod(value, &end);
        *number = strcmp(end, "-") == 0 ? -*number : *number;
    }
}

static Status read_charge_and_spin(const Lines *lines, const char *text, XyzTitle *title)
{
    double charge = title->charge, multiplicity = 1, unpaired = 0, spin = 0;
    int pair[2] = {0, 0};
    Words words;

    /* Two small whole numbers are the charge and the multiplicity, as in a job. */
    words_of(text, ",", &words);
    if (words.count == 2 && is_whole_number(words.word[0], &pair[0]) && abs(pair[0]) < 10 &&
        is_whole_number(words.word[1], &pair[1]) && pair[1] > 0 && pair[1] < 10) {
        charge = pair[0];
        multiplicity = pair[1];
    }
    find_number(text, "charge chrg chg total_charge net_charge", &charge);
    find_number(text, "mult multiplicity spin_multiplicity", &multiplicity);
    find_number(text, "uhf unpaired", &unpaired);
    /* "spin" is 2 S to some programs and 2 S + 1 to others, so only 2 and more are surely open. */
    find_number(text, "spin", &spin);
    if (multiplicity != 1 || unpaired != 0 || spin > 1) {
        return FAIL_AT(lines,
                       "the title gives a multiplicity above 1; open shells are not supported");
    }
    if (fabs(charge - round(charge)) > 1e-3 || fabs(charge) > 1000) {
        return FAIL_AT(lines, "the title's charge, %g, must be a whole number within 1000", charge);
    }
    title->charge = (int)round(charge);
    return STATUS_OK;
}

static Status read_unit(const Lines *lines, const char *text, XyzTitle *title)
{
    char value[VALUE_SIZE];

    if (find_value(text, "unit units", value) && text_place_in(value, "bohr bohrs au a.u.") >= 0) {
        title->bohr = 1;
    } else if (find_value(text, "bohr bohrs", value) && strstr(text, "angstrom") == NULL) {
        return FAIL_AT(lines, "the title mentions bohr; write units=bohr or units=angstrom in it");
    }
    return STATUS_OK;
}

static Status read_lower_case(const Lines *lines, const char *text, XyzTitle *title)
{
    char value[VALUE_SIZE];

    TRY(refuse_periodic(lines, text));
    TRY(read_charge_and_spin(lines, text, title));
    TRY(read_unit(lines, text, title));
    return find_value(text, "properties", value) && strchr(value, ':') != NULL
               ? read_properties(lines, value, title)
               : STATUS_OK;
}

Status xyz_read_title(const Lines *lines, const char *text, XyzTitle *title)
{
    char *lowered = text_lower(memory_printf("%s", text));
    const Status status = read_lower_case(lines, lowered, title);

    free(lowered);
    return status;
}
