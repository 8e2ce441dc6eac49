/* Text tables: "m x y z vx vy vz" as in NBODY6 and McLuster, or phi-GRAPE's data.inp. */
#include "particles/formats.h"

#include "input/row.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

enum { QUANTITIES = 7, PHI_GRAPE_PREAMBLE = 3, ABSENT = -1 };

typedef struct {
    Lines lines;
    Particles *particles;
    double preamble[PHI_GRAPE_PREAMBLE]; /* numbers that stand alone above the table */
    int preamble_count;
    bool named; /* a header has named the columns */
    bool physical_units;
    int column[QUANTITIES];
    int id_column;
    int columns;
    double promised; /* particles, or NaN */
} Table;

/* ---- Above the table */

/* The letters of a heading before any unit: "vx" from "V_x_[km/s]". */
static void heading_letters(const char *heading, char *letters, size_t size)
{
    size_t length = 0;

    for (; *heading != '\0' && strchr("[(/ ", *heading) == NULL && length + 1 < size; heading++) {
        if (isalpha((unsigned char)*heading)) {
            letters[length++] = (char)tolower((unsigned char)*heading);
        }
    }
    letters[length] = '\0';
}

static bool is_one_of(const char *letters, const char *names)
{
    char padded[32];

    snprintf(padded, sizeof padded, " %s ", letters);
    return strstr(names, padded) != NULL;
}

static bool mentions_units(const char *line)
{
    static const char *const units[] = {"msun", "msol", "m_sun", "km/s", "km s", "[pc]", "(pc)",
                                        "kpc",  "[kg]", "(kg)",  "m/s",  "[au]", "(au)", "parsec"};
    char lowered[LONGEST_LINE + 1];
    bool found = false;

    snprintf(lowered, sizeof lowered, "%s", line);
    text_lower(lowered);
    for (int k = 0; k < COUNT_OF(units); k++) {
        found = found || strstr(lowered, units[k]) != NULL;
    }
    return found;
}

/* A line that names all seven quantities, in any order, says which column is which. */
static void read_header(Table *table, const Row *row)
{
    static const char *const names[QUANTITIES + 1] = {
        " m mass masses ", " x rx posx ", " y ry posy ", " z rz posz ",
        " vx velx ",       " vy vely ",   " vz velz ",   " id index i ",
    };
    int column[QUANTITIES + 1];
    int columns = 0;
    int found = 0;

    for (int k = 0; k <= QUANTITIES; k++) {
        column[k] = ABSENT;
    }
    for (int field = 0; field < row->count; field++) {
        char letters[16];
        if (strchr("[(", row->text[field][0]) != NULL && row->text[field][0] != '\0') {
            continue; /* the unit of the heading before */
        }
        heading_letters(row->text[field], letters, sizeof letters);
        for (int k = 0; k <= QUANTITIES; k++) {
            if (column[k] == ABSENT && is_one_of(letters, names[k])) {
                column[k] = columns;
                found += k < QUANTITIES;
            }
        }
        columns++;
    }
    if (found == QUANTITIES) {
        memcpy(table->column, column, sizeof table->column);
        table->id_column = column[QUANTITIES];
        table->columns = columns;
        table->named = true;
    }
}

/* A title may hold a number or two; a row with a typing error is still mostly numbers. */
static bool looks_like_data(const Row *row)
{
    const int numeric = row_count_numeric(row, "+-.$");

    return !row->comment && row->count > 1 && (2 * numeric > row->count || numeric >= QUANTITIES);
}

static Status read_preamble(Table *table, const Row *row)
{
    if (table->preamble_count == PHI_GRAPE_PREAMBLE) {
        return FAIL_AT(&table->lines, "one number, where a particle needs seven: m x y z vx vy vz");
    }
    return row_number(&table->lines, row, 0, &table->preamble[table->preamble_count++]);
}

/* ---- The table */

/* Words before the names, as in "# columns: m x y z vx vy vz", are not columns. */
static void drop_leading_words(Table *table, int columns)
{
    const int words = table->columns - columns;
    bool all_lead = words > 0;

    for (int k = 0; k < QUANTITIES; k++) {
        all_lead = all_lead && table->column[k] >= words;
    }
    if (all_lead) {
        for (int k = 0; k < QUANTITIES; k++) {
            table->column[k] -= words;
        }
        table->id_column = table->id_column >= words ? table->id_column - words : ABSENT;
        table->columns = columns;
    }
}

static Status settle_layout(Table *table, const Row *first)
{
    const bool phi_grape = table->preamble_count == PHI_GRAPE_PREAMBLE;

    if (table->preamble_count == 2) {
        return FAIL_AT(&table->lines,
                       "two numbers stand alone above this row; phi-GRAPE has three: "
                       "step, count and time");
    }
    table->promised = table->preamble_count > 0 ? table->preamble[phi_grape ? 1 : 0] : NAN;
    table->particles->time = phi_grape ? table->preamble[2] : 0;
    if (table->named) {
        drop_leading_words(table, first->count);
        return STATUS_OK;
    }
    table->columns = QUANTITIES + phi_grape;
    table->id_column = phi_grape ? 0 : ABSENT;
    for (int k = 0; k < QUANTITIES; k++) {
        table->column[k] = k + phi_grape;
    }
    return STATUS_OK;
}

static Status check_width(const Table *table, const Row *row)
{
    if (row->count == table->columns) {
        return STATUS_OK;
    }
    if (table->named) {
        return FAIL_AT(&table->lines, "%d columns, but the header names %d", row->count,
                       table->columns);
    }
    return FAIL_AT(
        &table->lines,
        "%d columns, not the %d of '%sm x y z vx vy vz'; a header line can name other columns",
        row->count, table->columns, table->id_column == ABSENT ? "" : "index ");
}

static Status read_particle(Table *table, const Row *row)
{
    Particles *particles = table->particles;
    double value[QUANTITIES];
    int64_t id = particles->count + 1;

    if (particles->count == 0) {
        TRY(settle_layout(table, row));
    }
    TRY(check_width(table, row));
    for (int k = 0; k < QUANTITIES; k++) {
        TRY(row_number(&table->lines, row, table->column[k], &value[k]));
    }
    if (value[0] < 0) {
        return FAIL_AT(&table->lines, "the mass %g is negative", value[0]);
    }
    if (table->id_column != ABSENT && row->is_number[table->id_column] &&
        fabs(row->value[table->id_column]) < 0x1p53) {
        id = (int64_t)row->value[table->id_column];
    }
    if (particles->count == MOST_PARTICLES_IN_FILE) {
        return FAIL_AT(&table->lines, "more than the limit of %lld particles",
                       (long long)particles->count);
    }
    if (particles->count == particles->capacity) {
        TRY(particles_reserve(particles, particles->count + particles->count / 2 + 1024));
    }
    particles->list[particles->count++] =
        (Particle){value[0], {value[1], value[2], value[3]}, {value[4], value[5], value[6]}, id};
    return STATUS_OK;
}

static Status read_line(Table *table, char *line)
{
    const bool above = table->particles->count == 0;
    Row row;

    table->physical_units |= above && mentions_units(line);
    row_split(line, &row);
    if (row.count == 0 || (row.comment && !above)) {
        return STATUS_OK;
    }
    if (!above || looks_like_data(&row)) {
        return read_particle(table, &row);
    }
    if (!row.comment && row.count == 1 && row.numbers == 1) {
        return read_preamble(table, &row);
    }
    read_header(table, &row);
    return STATUS_OK;
}

Status table_read(Particles *particles, const char *path, bool *physical_units)
{
    Table table = {.particles = particles, .promised = NAN};
    Status status = lines_open(&table.lines, path, MOST_PARTICLE_FILE_BYTES);

    for (char *line = NULL; status == STATUS_OK && (line = lines_next(&table.lines)) != NULL;) {
        status = read_line(&table, line);
    }
    lines_close(&table.lines);
    TRY(status);
    TRY(table.lines.status);
    if (!isnan(table.promised) && table.promised != (double)particles->count) {
        return FAIL(STATUS_BAD_INPUT, "%s promises %.17g particles above its table, but holds %lld",
                    path, table.promised, (long long)particles->count);
    }
    *physical_units = table.physical_units;
    return STATUS_OK;
}

Status table_append(const Particles *particles, const OutputFile *output)
{
    FILE *file = fopen(output->temporary, "a");
    bool written = file != NULL;

    for (int64_t i = 0; written && i < particles->count; i++) {
        const Particle *p = &particles->list[i];
        written = fprintf(file, "%.16e % .16e % .16e % .16e % .16e % .16e % .16e\n", p->mass,
                          p->position[0], p->position[1], p->position[2], p->velocity[0],
                          p->velocity[1], p->velocity[2]) > 0;
    }
    written = file != NULL && fclose(file) == 0 && written;
    return written ? STATUS_OK
                   : FAIL(STATUS_CANNOT_RUN, "cannot write %s: %s", output->path, strerror(errno));
}
