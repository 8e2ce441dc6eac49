/* A job's atoms: Cartesian, a Z-matrix, or a mixture; and the variables after them. */
#include "eri/input/job.h"

#include "base/json.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SEPARATORS[] = ",/";

typedef struct {
    const Route *route;
    json_t *variables; /* null until a value is given */
    int undefined;
    json_t *labels; /* the centre that each names, or -1 if several do */
    int centres;    /* dummies among them */
    double (*at)[3];
    Words words;
} Geometry;

static bool is_heading(const Line *line)
{
    return strncasecmp(line->text, "variables", 9) == 0 ||
           strncasecmp(line->text, "constants", 9) == 0;
}

/* Where a line's three values are, from its second word on; 0 for none. Returns whether they are x,
 * y and z. */
static bool find_values(const Words *words, int field[3])
{
    const bool frozen = words->count == 5 &&
                        (strcmp(words->word[1], "0") == 0 || strcmp(words->word[1], "-1") == 0);
    const bool cartesian = words->count == 4 || frozen;

    for (int k = 0; k < 3; k++) {
        field[k] = cartesian ? 1 + frozen + k : 2 + 2 * k < words->count ? 2 + 2 * k : 0;
    }
    return cartesian;
}

static const char *without_sign(const char *word)
{
    return word + (word[0] == '-' || word[0] == '+');
}

static void note_variables(Geometry *geometry, const Line *line)
{
    int field[3];
    double number = 0;

    words_of(line->text, SEPARATORS, &geometry->words);
    find_values(&geometry->words, field);
    for (int k = 0; k < 3; k++) {
        const char *word = geometry->words.word[field[k]];
        if (field[k] > 0 && !text_to_number(word, &number) &&
            json_object_get(geometry->variables, without_sign(word)) == NULL) {
            geometry->undefined +=
                json_object_set_new(geometry->variables, without_sign(word), json_null()) == 0;
        }
    }
}

/* What follows a value, such as a scan's steps, is not used. */
static Status read_variable(Geometry *geometry, const Line *line)
{
    const Words *words = &geometry->words;
    double value = 0;

    words_of(line->text, ",/=", &geometry->words);
    if (!text_to_number(words->word[1], &value) || !isfinite(value)) {
        return FAIL_AT(line, "expected a variable and its value, as in R1=0.96");
    }
    const json_t *before = json_object_get(geometry->variables, words->word[0]);
    if (json_is_real(before)) {
        return FAIL_AT(line, "'%.40s' is given a value twice", words->word[0]);
    }
    geometry->undefined -= json_is_null(before);
    json_object_set_new(geometry->variables, words->word[0], json_real(value));
    return STATUS_OK;
}

/* Variables and constants may be two sections. */
static Status read_variables(Text *text, Geometry *geometry)
{
    for (int section = 0; section < 2 && text_skip_blanks(text) &&
                          (geometry->undefined > 0 || is_heading(text_peek(text)));
         section++) {
        while (!is_blank(text_peek(text))) {
            const Line *line = text_take(text);
            if (!is_heading(line)) {
                TRY(read_variable(geometry, line));
            }
        }
    }
    return STATUS_OK;
}

static Status value_of(const Geometry *geometry, const Line *line, const char *word, double *value)
{
    if (text_to_number(word, value) && isfinite(*value)) {
        return STATUS_OK;
    }
    *value = member_number(geometry->variables, without_sign(word)) * (word[0] == '-' ? -1 : 1);
    return isnan(*value)
               ? FAIL_AT(line, "'%.40s' is neither a number nor a variable that has a value", word)
               : STATUS_OK;
}

static Status centre_named(const Geometry *geometry, const Line *line, const char *word,
                           int *centre)
{
    const json_t *labelled = json_object_get(geometry->labels, word);

    *centre = is_whole_number(word, centre) ? *centre - 1
              : labelled != NULL            ? (int)json_integer_value(labelled)
                                            : -1;
    return *centre >= 0 && *centre < geometry->centres
               ? STATUS_OK
               : FAIL_AT(
                     line,
                     "'%.40s' does not name one earlier atom; Cartesian lines have only x, y and z",
                     word);
}

/* The second centre goes along z from the first, and the third into the plane of x and z. */
static Status place_by_references(const Geometry *geometry, const Line *line, const double value[3],
                                  double at[3])
{
    const Words *words = &geometry->words;
    const int given = (words->count - 1) / 2;
    double spare[2][3] = {{0, 0, 1}, {1, 0, 0}};
    const double *from[3] = {at, spare[0], spare[1]};
    int centre[3] = {-1, -2, -3};

    if (given != smaller(geometry->centres, 3) ||
        (words->count % 2 == 0 && (words->count != 8 || strcmp(words->word[7], "0") != 0))) {
        return FAIL_AT(line,
                       "expected x, y and z; or %d pairs of an earlier atom and a value, and at "
                       "most a 0 after them",
                       (int)smaller(geometry->centres, 3));
    }
    for (int k = 0; k < given; k++) {
        TRY(centre_named(geometry, line, words->word[1 + 2 * k], &centre[k]));
        from[k] = geometry->at[centre[k]];
    }
    for (int c = 0; c < 3; c++) {
        spare[0][c] += from[0][c];
        spare[1][c] += from[1][c];
    }
    if (given > 0 && (!(value[0] > 0) || centre[0] == centre[1] || centre[0] == centre[2] ||
                      centre[1] == centre[2] ||
                      !place_by_internals(from, value[0] * geometry->route->length_unit,
                                          value[1] * geometry->route->angle_unit,
                                          value[2] * geometry->route->angle_unit, at))) {
        return FAIL_AT(line, "this needs a distance above 0, and different earlier atoms that are "
                             "not in a line; a dummy X can help");
    }
    return STATUS_OK;
}

/* Reads an atom's label, such as "C1-CT-0.1(Iso=13)". A dummy is element 0. */
static Status identify(const Line *line, const char *word, int *element)
{
    const size_t length = strcspn(word, "-(");
    const bool dummy = strcmp(word, "-1") == 0 || (word[0] == 'x' && word[1] != 'e');

    *element = dummy ? 0 : element_of(word, length);
    if (strncmp(word, "bq", 2) == 0 || strstr(word, "-bq") != NULL ||
        strstr(word, "znuc") != NULL) {
        return FAIL_AT(line, "ghost atoms and changed nuclear charges are not supported");
    }
    return dummy || *element > 0
               ? STATUS_OK
               : FAIL_AT(line, "'%.40s' is not an element, or a label that begins with one", word);
}

static Status read_centre(Geometry *geometry, const Line *line, Molecule *molecule)
{
    const Words *words = &geometry->words;
    Atom atom = {.line = line->number};
    double value[3] = {0, 0, 0};
    int field[3];

    words_of(line->text, SEPARATORS, &geometry->words);
    TRY(identify(line, words->word[0], &atom.element));
    const bool cartesian = find_values(words, field);
    for (int k = 0; k < 3 && field[k] > 0; k++) {
        TRY(value_of(geometry, line, words->word[field[k]], &value[k]));
        atom.at[k] = cartesian ? value[k] * geometry->route->length_unit : 0;
    }
    if (!cartesian) {
        TRY(place_by_references(geometry, line, value, atom.at));
    }
    char *label = memory_printf("%.*s", (int)strcspn(words->word[0], "-("), words->word[0]);
    json_object_set_new(
        geometry->labels, label,
        json_integer(json_object_get(geometry->labels, label) == NULL ? geometry->centres : -1));
    free(label);
    memcpy(geometry->at[geometry->centres++], atom.at, sizeof atom.at);
    if (atom.element > 0) {
        molecule_add_atom(molecule, atom);
    }
    return STATUS_OK;
}

Status geometry_read(Text *text, const Route *route, Molecule *molecule)
{
    Geometry geometry = {
        .route = route, .variables = json_object(), .undefined = 0, .labels = json_object()};
    const Line *first = text_peek(text);
    int count = 0;

    for (; !is_blank(text_peek(text)) && !is_heading(text_peek(text)); count++) {
        note_variables(&geometry, text_take(text));
    }
    geometry.at = memory_small((size_t)count, sizeof *geometry.at);
    Status status = count <= MAX_ATOMS
                        ? read_variables(text, &geometry)
                        : FAIL_AT(first, "there are more atoms than the limit of %d", MAX_ATOMS);
    for (int k = 0; k < count && status == STATUS_OK; k++) {
        status = read_centre(&geometry, first + k, molecule);
    }
    free(geometry.at);
    json_decref(geometry.variables);
    json_decref(geometry.labels);
    return status == STATUS_OK && molecule->atoms == 0
               ? FAIL_AT(first, "expected the atoms, right after the charge and multiplicity")
               : status;
}
