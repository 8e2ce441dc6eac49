#include "input/row.h"

#include "base/inline.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char COMMENT_MARKS[] = "#%!";

/* In "1,2,3" and "1, 2, 3" commas part the fields; in "1,5 2,5" they are decimal marks, and are
 * left in the fields to be refused there. */
static bool commas_part_fields(const char *line)
{
    bool after_value = false;

    if (strchr(line, ',') == NULL) {
        return false;
    }
    for (const char *c = line; *c != '\0'; c++) {
        const size_t gap = strspn(c, " \t");
        if (gap > 0 && after_value && (isdigit((unsigned char)c[gap]) || c[gap] == '-')) {
            return false;
        }
        after_value = isdigit((unsigned char)*c);
    }
    return true;
}

static void add_field(Row *row, char *text)
{
    const int k = row->count++;

    row->text[k] = text_unwrap(text);
    row->is_number[k] = text_to_number(row->text[k], &row->value[k]);
    row->numbers += row->is_number[k];
}

/* A spreadsheet's #DIV/0! or #N/A is a bad number, and must not turn its row into a comment. */
static bool begins_comment(const char *text)
{
    static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};

    for (int k = 0; k < COUNT_OF(errors); k++) {
        if (strncmp(text, errors[k], strlen(errors[k])) == 0) {
            return false;
        }
    }
    return true;
}

void row_split(char *line, Row *row)
{
    const size_t marks = begins_comment(line) ? strspn(line, COMMENT_MARKS) : 0;
    char *hash = strchr(line + marks, '#');

    row->comment = marks > 0;
    row->count = row->numbers = 0;
    line += marks;
    if (hash != NULL && begins_comment(hash)) {
        *hash = '\0';
    }

    const char *separators = strchr(line, ';') != NULL  ? ";"
                             : commas_part_fields(line) ? ","
                                                        : " \t";
    row->by_spaces = separators[0] == ' ';
    row->began_empty = false;
    row->began_with_label = line[0] == '"' && strchr(line + 1, '"') == strrchr(line, '"');
    for (char *field = NULL;
         row->count < MAX_FIELDS && (field = strsep(&line, separators)) != NULL;) {
        add_field(row, field);
        if (row->text[row->count - 1][0] == '\0' && (row->by_spaces || row->count == 1)) {
            row->began_empty |= row->count == 1 && !row->by_spaces;
            row->count--;
        }
    }
    while (row->count > 0 && row->text[row->count - 1][0] == '\0') {
        row->count--;
    }
}

Status row_number(const Lines *lines, const Row *row, int field, double *value)
{
    const char *text = row->text[field];

    if (row->is_number[field] && isfinite(row->value[field])) {
        *value = row->value[field];
        return STATUS_OK;
    }
    if (text[0] == '\0') {
        return FAIL_AT(lines, "column %d is empty", field + 1);
    }
    return FAIL_AT(
        lines, "'%.40s' in column %d is not a finite number%s", text, field + 1,
        strchr(text, ',') != NULL ? "; write decimals with a point, and no thousands marks" : "");
}

int row_count_numeric(const Row *row)
{
    int numeric = 0;

    for (int field = 0; field < row->count; field++) {
        const char *text = row->text[field] + strspn(row->text[field], "+-.$");
        numeric += row->is_number[field] || isdigit((unsigned char)text[0]);
    }
    return numeric;
}
