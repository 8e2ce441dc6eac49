/* A line of a table, split into its fields. */
#pragma once

#include "input/lines.h"

enum { MAX_FIELDS = 64 };

typedef struct {
    bool comment;          /* it began with #, % or ! */
    bool by_spaces;        /* and not by commas or semicolons */
    bool began_empty;      /* a first field has been dropped */
    bool began_with_label; /* the first field alone is quoted, as R writes the name of a row */
    int count;
    int numbers; /* how many of the fields are */
    char *text[MAX_FIELDS];
    bool is_number[MAX_FIELDS];
    double value[MAX_FIELDS];
} Row;

/* Fields are parted by semicolons, else by tabs or spaces, else by commas. Quotes, a comment at the
 * end and empty fields at the ends are dropped. In place. */
void row_split(char *line, Row *row);

/* The finite number in a field, or an error that says what is wrong with it. */
Status row_number(const Lines *lines, const Row *row, int field, double *value);

/* How many fields are numbers, or begin like one: with a digit, after any sign, point or $. */
int row_count_numeric(const Row *row);
