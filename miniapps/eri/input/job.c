#include "eri/input/job.h"

#include "eri/input/gbs.h"

#include <string.h>
#include <strings.h>

/* Further pairs belong to fragments. */
static bool is_charge_line(const Line *line, int *charge, int *multiplicity)
{
    Words words;
    int number = 0;
    bool whole = true;

    words_of(line->text, ",/", &words);
    for (int k = 2; k < words.count; k++) {
        whole = whole && is_whole_number(words.word[k], &number);
    }
    return whole && words.count % 2 == 0 && is_whole_number(words.word[0], charge) &&
           is_whole_number(words.word[1], multiplicity);
}

static Status read_title_and_charge(Text *text, Molecule *molecule)
{
    int multiplicity = 0;

    /* A title that is left empty shows in atoms right below two numbers. */
    if (text_skip_blanks(text) &&
        !(is_charge_line(text_peek(text), &molecule->charge, &multiplicity) &&
          !is_blank(text_peek(text) + 1))) {
        text_skip_section(text);
        text_skip_blanks(text);
    }
    const Line *line = text_take(text);
    if (!is_charge_line(line, &molecule->charge, &multiplicity)) {
        return FAIL_AT(line, "expected the charge and multiplicity, after the route, a blank line, "
                             "the title and another blank line");
    }
    return multiplicity == 1
               ? STATUS_OK
               : FAIL_AT(line, "the multiplicity is %d; open shells are not supported",
                         multiplicity);
}

/* Lines of connectivity, such as "1 2 1.0", and of redundant coordinates, such as "B 1 2 F", are
 * not. */
static bool looks_like_an_atom(const Line *line)
{
    Words words;
    double value = 0;
    int centre = 0;

    words_of(line->text, ",/", &words);
    const bool numbered = is_whole_number(words.word[0], &centre);
    const bool bond = strcmp(words.word[0], "b") == 0 && is_whole_number(words.word[2], &centre);
    const bool bonded =
        numbered && is_whole_number(words.word[1], &centre) && centre > 0 && words.count % 2 != 0;
    const bool internal = words.count >= 7 || text_to_number(words.word[2], &value);
    return words.count >= 3 && internal && !bond && !bonded &&
           element_of(words.word[0], strcspn(words.word[0], "-(")) > 0;
}

/* A section that is not read must not be atoms below a stray blank line, or a core potential. */
static Status skip_section(Text *text)
{
    const Line *first = text_peek(text);
    Words words;

    words_of(first[1].text, "", &words);
    if (looks_like_an_atom(first)) {
        return FAIL_AT(
            first,
            "this follows the end of the geometry; remove the blank line above it, or these lines");
    }
    if (strstr(words.word[0], "ecp") != NULL || strstr(words.word[0], "lanl") != NULL ||
        strstr(words.word[0], "sdd") != NULL) {
        return FAIL_AT(first, "this is a core potential, and those are not supported");
    }
    text_skip_section(text);
    return STATUS_OK;
}

static Status skip_the_rest(Text *text, Route *route)
{
    while (text_skip_blanks(text)) {
        char section[64];
        if (strncasecmp(text_peek(text)->text, "--link1--", 9) == 0) {
            list_append(route->further, "the jobs after --Link1--");
            break;
        }
        snprintf(section, sizeof section, "the section at line %lld",
                 (long long)text_peek(text)->number);
        list_append(route->idle, section);
        TRY(skip_section(text));
    }
    return STATUS_OK;
}

static Status read_sections(Text *text, const char *basis, Route *route, Molecule *molecule)
{

    TRY(read_title_and_charge(text, molecule));
    TRY(geometry_read(text, route, molecule));
    for (int k = 0; k < route->skipped_sections && text_skip_blanks(text); k++) {
        TRY(skip_section(text));
    }
    for (int k = 0; k < 2; k++) {
        molecule->form[k] = molecule->form[k] != SHELLS_UNSET ? molecule->form[k] : route->form[k];
    }
    if (basis != NULL || route->basis[0] != '\0') {
        TRY(basis_assign(basis != NULL ? basis : route->basis, molecule));
    }
    if (route->basis[0] == '\0') {
        TRY(basis_read_section(text, basis == NULL, molecule));
    }
    return skip_the_rest(text, route);
}

Status job_read(const char *path, const char *basis, const Link0 *link0, Route *route,
                Molecule *molecule)
{
    Text text;
    Status status = text_read(&text, path);

    status = status == STATUS_OK ? route_read(&text, link0, route) : status;
    status = status == STATUS_OK ? read_sections(&text, basis, route, molecule) : status;
    text_free(&text);
    return status;
}

void job_read_link0(const char *path, Hardware hardware, Link0 *link0)
{
    Text text;

    if (text_read(&text, path) == STATUS_OK) {
        while (text_skip_blanks(&text) && text_peek(&text)->text[0] == '%') {
            link0_take(link0, text_take(&text)->text, hardware);
        }
    }
    text_free(&text);
}
