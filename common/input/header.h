/* The lines above a table of numbers. A header that names columns or units is followed or refused,
 * and never passed over: the table would otherwise be read in the wrong order, without a word. */
#pragma once

#include "input/row.h"

enum { MAX_QUANTITIES = 8, NO_COLUMN = -1 };

/* Each list has its words in lower case, parted by spaces. */
typedef struct {
    const char *headings; /* the best first; that one names the quantity in messages */
    const char *units;    /* that its heading may name */
} Quantity;

/* What a table is for. */
typedef struct {
    int required; /* the first quantities, in the order that they have where there is no header */
    int count;    /* with the optional ones */
    Quantity quantity[MAX_QUANTITIES];
    const char *foreign_units; /* a title that gives one of these as the table's unit is refused */
    const char *own_units;     /* unless a title has one of these words */
    const char *advice;        /* for a table in other units */
} TableKind;

typedef struct {
    int64_t line;
    int width;
    int found; /* of the required quantities */
    int column[MAX_QUANTITIES];
    bool blank_corner;      /* an empty heading came first, as pandas and R write above an index */
    bool may_have_words;    /* before the headings, as in "# columns: m x y z vx vy vz" */
    char foreign_unit[128]; /* the first heading whose unit is not allowed */
} Headings;

/* Set `kind` only. */
typedef struct {
    const TableKind *kind;
    Headings best;     /* the line that names the most */
    Headings labels;   /* the last line that could be headings, whatever it names */
    unsigned named;    /* a bit for each quantity that any line has named */
    int64_t unit_line; /* of a title that names a foreign unit; else 0 */
    char unit[32];
    bool in_own_units;

    /* After header_settle(). */
    bool present;
    int width;
    int column[MAX_QUANTITIES];
    double next_index; /* that an unannounced first column must have; NaN if there is none */
} Header;

/* Whether a row above the first data row is data itself. A title may hold a number or two; a row
 * with a typing error is still mostly numbers. */
bool header_ends_at(const Header *header, const Row *row);

/* Takes a line that stands above the table. */
void header_take(Header *header, const Lines *lines, const Row *row);

/* Decides the columns, at the first row of data. With no header they are in the default order,
 * after `skipped` others. */
Status header_settle(Header *header, const Lines *lines, const Row *first, int skipped);

/* Gives the required quantities of any row of data, the first too. */
Status header_read_row(Header *header, const Lines *lines, const Row *row, double *values);
