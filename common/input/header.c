#include "input/header.h"

#include "base/inline.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A line that names so many of the quantities is meant as a header. */
enum { MIN_NAMED = 3, WORD_SIZE = 32 };

/* ---- One heading */

/* "V_x [km/s]" has the name "vx" and the unit "km/s". "x_pc" has the name "xpc"; but it may also be
 * the stem "x" with the unit "pc". */
typedef struct {
    const char *text;
    char name[WORD_SIZE];
    char unit[WORD_SIZE];
} Heading;

typedef enum { MATCH_WHOLE, MATCH_WITHOUT_DIGITS, MATCH_STEM, MATCH_COUNT } Match;

/* Copies those of the first `length` characters that `keep` accepts, in lower case. */
static void copy_word(const char *text, size_t length, int (*keep)(int), char word[WORD_SIZE])
{
    size_t kept = 0;

    for (size_t k = 0; k < length && text[k] != '\0' && kept + 1 < WORD_SIZE; k++) {
        if (keep((unsigned char)text[k])) {
            word[kept++] = (char)tolower((unsigned char)text[k]);
        }
    }
    word[kept] = '\0';
}

/* Bytes past ASCII count, so that a unit such as the angstrom sign is not lost. */
static int is_letter(int c)
{
    return isalpha(c) || c > 127;
}

/* In a table parted by spaces, a unit in brackets is one or more fields of its own. */
static int list_headings(const Row *row, Heading *headings)
{
    int count = 0;
    bool in_brackets = false;

    for (int field = 0; field < row->count; field++) {
        const char *text = row->text[field];
        const size_t length = strcspn(text, "[({/ ");
        if (!in_brackets && (length > 0 || text[0] == '\0')) {
            headings[count] = (Heading){.text = text};
            copy_word(text, length, isalnum, headings[count++].name);
        }
        if (!in_brackets && count > 0 && headings[count - 1].unit[0] == '\0') {
            copy_word(text + length, SIZE_MAX, is_letter, headings[count - 1].unit);
        }
        in_brackets = row->by_spaces && (in_brackets || strpbrk(text, "[({") != NULL) &&
                      strpbrk(text, "])}") == NULL;
    }
    return count;
}

/* The heading's place in a list of names, or -1. A stem leaves its unit in the heading. */
static int place_of_heading(Heading *heading, const char *names, Match match, bool take)
{
    char word[WORD_SIZE];

    if (match != MATCH_STEM) {
        copy_word(heading->name, SIZE_MAX, match == MATCH_WHOLE ? isalnum : isalpha, word);
        return text_place_in(word, names);
    }
    for (const char *cut = strchr(heading->text, '_'); cut != NULL; cut = strchr(cut + 1, '_')) {
        copy_word(heading->text, (size_t)(cut - heading->text), isalnum, word);
        const int place = text_place_in(word, names);
        if (place >= 0) {
            if (take) {
                copy_word(cut, SIZE_MAX, is_letter, heading->unit);
            }
            return place;
        }
    }
    return -1;
}

/* ---- One line */

/* The free heading with the best name. A loose match must be the only one. */
static int column_for(const Quantity *quantity, Heading *headings, int width, const bool *taken,
                      Match match)
{
    int column = NO_COLUMN, best = 0, matches = 0;

    for (int k = 0; k < width; k++) {
        const int place =
            taken[k] ? -1 : place_of_heading(&headings[k], quantity->headings, match, false);
        if (place >= 0 && (matches++ == 0 || place < best)) {
            column = k;
            best = place;
        }
    }
    return match == MATCH_WHOLE || matches == 1 ? column : NO_COLUMN;
}

static Headings read_headings(const TableKind *kind, const Lines *lines, const Row *row)
{
    Heading headings[MAX_FIELDS];
    bool taken[MAX_FIELDS] = {false};
    Headings read = {.line = lines->number,
                     .width = list_headings(row, headings),
                     .blank_corner = row->began_empty};

    for (int k = 0; k < row->count; k++) {
        read.may_have_words |= row->comment || strchr(row->text[k], ':') != NULL;
    }
    for (int q = 0; q < kind->count; q++) {
        read.column[q] = NO_COLUMN;
    }
    for (Match match = 0; match < MATCH_COUNT; match++) {
        for (int q = 0; q < kind->count; q++) {
            const Quantity *quantity = &kind->quantity[q];
            const int k = read.column[q] == NO_COLUMN
                              ? column_for(quantity, headings, read.width, taken, match)
                              : NO_COLUMN;
            if (k == NO_COLUMN) {
                continue;
            }
            place_of_heading(&headings[k], quantity->headings, match, true);
            read.column[q] = k;
            taken[k] = true;
            read.found += q < kind->required;
            if (q < kind->required && read.foreign_unit[0] == '\0' && headings[k].unit[0] != '\0' &&
                text_place_in(headings[k].unit, quantity->units) < 0) {
                snprintf(read.foreign_unit, sizeof read.foreign_unit, "'%.40s' is in '%s'",
                         headings[k].text, headings[k].unit);
            }
        }
    }
    return read;
}

/* "0,1,2", as pandas heads columns that have no names, or "V1,V2,V3", as R does. */
static bool only_numbers_columns(const Row *row)
{
    const size_t prefix = strcspn(row->text[0], "0123456789");
    const long first = strtol(row->text[0] + prefix, NULL, 10);
    bool numbered = row->count > 1 && first <= 1;

    for (int k = 0; k < row->count && numbered; k++) {
        char expected[2 * WORD_SIZE];
        snprintf(expected, sizeof expected, "%.*s%ld", (int)smaller((int64_t)prefix, WORD_SIZE),
                 row->text[0], first + k);
        numbered = strcmp(row->text[k], expected) == 0;
    }
    return numbered;
}

/* Names, as against a sentence, a ruled line or a row that has been commented out. */
static bool could_be_headings(const Row *row)
{
    bool labels = row->count > 1 && row->numbers == 0;

    for (int k = 0; k < row->count && labels; k++) {
        char word[WORD_SIZE];
        copy_word(row->text[k], SIZE_MAX, is_letter, word);
        labels = word[0] != '\0' &&
                 (!row->by_spaces ||
                  text_place_in(word, "an and are at by for from in is of on the to with") < 0);
    }
    return labels;
}

/* A unit after a number, as in "at 8 kpc", belongs to that number and not to the table. */
static void look_for_units(Header *header, const Lines *lines, const Row *row, bool is_title)
{
    static const char *const separators = " \t,:;=_/()[]{}";
    bool after_number = false;

    for (int field = 0; field < row->count; field++) {
        for (const char *text = row->text[field]; *(text += strspn(text, separators)) != '\0';) {
            const size_t length = strcspn(text, separators);
            const bool is_number = isdigit((unsigned char)text[strspn(text, "+-.")]);
            char word[WORD_SIZE];
            copy_word(text, length, is_letter, word);
            header->in_own_units |= text_place_in(word, header->kind->own_units) >= 0;
            if (is_title && !after_number && !is_number &&
                text_place_in(word, header->kind->foreign_units) >= 0) {
                header->unit_line = lines->number;
                memcpy(header->unit, word, sizeof word);
            }
            after_number = is_number;
            text += length;
        }
    }
}

bool header_ends_at(const Header *header, const Row *row)
{
    const int numeric = row_count_numeric(row);
    const bool pandas_header =
        row->count > 1 && !row->by_spaces && only_numbers_columns(row) && row->value[0] == 0;

    /* "1:m 2:x" begins like numbers too. */
    return !row->comment && row->count > 1 && !pandas_header &&
           (2 * numeric > row->count || numeric >= header->kind->required) &&
           (row->numbers > 0 || read_headings(header->kind, &(Lines){0}, row).found < MIN_NAMED);
}

void header_take(Header *header, const Lines *lines, const Row *row)
{
    const TableKind *kind = header->kind;

    if (row->count == 0) {
        return;
    }
    Headings read = read_headings(kind, lines, row);
    for (int q = 0; q < kind->required; q++) {
        header->named |= (unsigned)(read.column[q] != NO_COLUMN) << q;
    }
    if (only_numbers_columns(row)) {
        if (row->count == kind->required && !row->comment && header->best.found < MIN_NAMED) {
            for (int q = 0; q < kind->count; q++) {
                read.column[q] = q < kind->required ? q : NO_COLUMN;
            }
            read.found = kind->required;
            header->best = read;
        }
        return;
    }
    look_for_units(header, lines, row, read.found < kind->required);
    header->best = read.found >= header->best.found ? read : header->best;
    header->labels = could_be_headings(row) ? read : header->labels;
}

/* ---- The decision */

/* The names of the required quantities whose bits are set. */
static const char *names_of(const TableKind *kind, unsigned bits, char text[MESSAGE_SIZE / 8])
{
    text[0] = '\0';
    for (int q = 0; q < kind->required; q++) {
        const char *names = kind->quantity[q].headings;
        if (bits >> q & 1) {
            snprintf(text + strlen(text), WORD_SIZE, "%s%.*s", text[0] != '\0' ? " " : "",
                     (int)strcspn(names, " "), names);
        }
    }
    return text;
}

static Status refuse_headings(const Header *header, const Lines *lines, const Headings *headings)
{
    char missing[MESSAGE_SIZE / 8], all[MESSAGE_SIZE / 8];
    unsigned bits = 0;

    for (int q = 0; q < header->kind->required; q++) {
        bits |= (unsigned)(headings->column[q] == NO_COLUMN) << q;
    }
    return FAIL(STATUS_BAD_INPUT,
                "%s:%lld: this reads as a header, but no column is named %s; name the columns on "
                "one line, as '%s' in any order, or delete the line if that is their order",
                lines->path, (long long)headings->line, names_of(header->kind, bits, missing),
                names_of(header->kind, ~0U, all));
}

static Status refuse_units(const Header *header, const Lines *lines)
{
    if (header->present && header->best.foreign_unit[0] != '\0') {
        return FAIL(STATUS_BAD_INPUT, "%s:%lld: %s; %s", lines->path, (long long)header->best.line,
                    header->best.foreign_unit, header->kind->advice);
    }
    if (header->unit_line > 0 && !header->in_own_units) {
        return FAIL(STATUS_BAD_INPUT, "%s:%lld: this line gives '%s' as a unit; %s", lines->path,
                    (long long)header->unit_line, header->unit, header->kind->advice);
    }
    return STATUS_OK;
}

/* By how many columns the data stand to the right of their headings. */
static int shift_of(Header *header, const Row *first)
{
    const Headings *best = &header->best;
    const int shift = first->count - best->width;
    bool words_lead = shift < 0 && best->may_have_words;

    for (int q = 0; q < header->kind->count; q++) {
        words_lead = words_lead && (best->column[q] == NO_COLUMN || best->column[q] + shift >= 0);
    }
    if (shift == 1 && !best->blank_corner && !first->began_with_label) {
        /* With nothing to announce it, a first column is an index only if it counts the rows. */
        const bool counts = first->is_number[0] && (first->value[0] == 0 || first->value[0] == 1);
        header->next_index = counts ? first->value[0] : NAN;
        return counts;
    }
    return shift == 1 || words_lead ? shift : 0;
}

Status header_settle(Header *header, const Lines *lines, const Row *first, int skipped)
{
    const TableKind *kind = header->kind;
    const Headings *best = &header->best;
    const Headings *labels = &header->labels;

    header->present = best->found == kind->required;
    header->next_index = NAN;
    TRY(refuse_units(header, lines));
    if (!header->present &&
        (best->found >= MIN_NAMED || __builtin_popcount(header->named) > MIN_NAMED + 1)) {
        return refuse_headings(header, lines, best);
    }
    if (!header->present && labels->width + labels->blank_corner == first->count) {
        return refuse_headings(header, lines, labels);
    }
    const int shift = header->present ? shift_of(header, first) : skipped;
    header->width = (header->present ? best->width : kind->required) + shift;
    for (int q = 0; q < kind->count; q++) {
        const int column = header->present ? best->column[q] : q < kind->required ? q : NO_COLUMN;
        header->column[q] = column != NO_COLUMN ? column + shift : NO_COLUMN;
    }
    return STATUS_OK;
}

/* A spreadsheet's last row has such a label in a column that is otherwise ignored. */
static Status refuse_summary_row(const Lines *lines, const Row *row)
{
    for (int k = 0; k < row->count; k++) {
        char word[WORD_SIZE];
        if (row->is_number[k]) {
            continue;
        }
        copy_word(row->text[k], SIZE_MAX, isalnum, word);
        if (text_place_in(word, "total totals grandtotal sum mean average") >= 0) {
            return FAIL_AT(lines, "'%.32s' marks a summary of the other rows; delete this row",
                           row->text[k]);
        }
    }
    return STATUS_OK;
}

Status header_read_row(Header *header, const Lines *lines, const Row *row, double *values)
{
    char names[MESSAGE_SIZE / 8];
    const bool miscounted = !isnan(header->next_index) && row->count == header->width &&
                            !(row->is_number[0] && row->value[0] == header->next_index);

    TRY(refuse_summary_row(lines, row));
    if (header->present && (row->count != header->width || miscounted)) {
        return FAIL_AT(lines, "%d columns, but the header names %d", row->count,
                       header->width - miscounted);
    }
    if (row->count != header->width) {
        return FAIL_AT(
            lines, "%d columns, not the %d of '%s%s'; a header line can name other columns",
            row->count, header->width, header->width > header->kind->required ? "index " : "",
            names_of(header->kind, ~0U, names));
    }
    header->next_index++;
    for (int q = 0; q < header->kind->required; q++) {
        TRY(row_number(lines, row, header->column[q], &values[q]));
    }
    return STATUS_OK;
}
