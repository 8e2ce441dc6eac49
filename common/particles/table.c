/* Text tables: "m x y z vx vy vz" as in NBODY6 and McLuster, or phi-GRAPE's data.inp. */
#include "particles/formats.h"

#include "input/header.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { QUANTITIES = 7, ID = QUANTITIES, PHI_GRAPE_PREAMBLE = 3 };

#define UNITS "nbody nb henon code nbodyunits codeunits"

static const TableKind PARTICLES = {
    .required = QUANTITIES,
    .count = QUANTITIES + 1,
    .quantity = {{"m mass masses particlemass", UNITS},
                 {"x rx posx xpos positionx x1 r1 pos1", UNITS},
                 {"y ry posy ypos positiony x2 r2 pos2", UNITS},
                 {"z rz posz zpos positionz x3 r3 pos3", UNITS},
                 {"vx velx xvel velocityx xdot v1 vel1 u", UNITS},
                 {"vy vely yvel velocityy ydot v2 vel2 v", UNITS},
                 {"vz velz zvel velocityz zdot v3 vel3 w", UNITS},
                 {"id index i", UNITS}},
    .foreign_units =
        "msun msol solar kg pc kpc mpc parsec parsecs au km kms cm metres meters si cgs",
    .own_units = "nbody henon",
    .advice =
        "physical units are not converted, and G is 1 here. Multiply the masses by G in those "
        "units (4.30091e-3 for Msun, pc and km/s), and take the units out of the header",
};

typedef struct {
    Lines lines;
    Header header;
    Particles *particles;
    double preamble[PHI_GRAPE_PREAMBLE]; /* numbers that stand alone above the table */
    int preamble_count;
    double promised; /* particles, or NaN */
} Table;

static Status read_preamble(Table *table, const Row *row)
{
    if (table->preamble_count == PHI_GRAPE_PREAMBLE) {
        return FAIL_AT(&table->lines, "one number, where a particle needs seven: m x y z vx vy vz");
    }
    return row_number(&table->lines, row, 0, &table->preamble[table->preamble_count++]);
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
    TRY(header_settle(&table->header, &table->lines, first, phi_grape));
    if (phi_grape && !table->header.present) {
        table->header.column[ID] = 0;
    }
    return STATUS_OK;
}

static Status read_particle(Table *table, const Row *row)
{
    Particles *particles = table->particles;
    double value[QUANTITIES] = {0};
    int64_t id = particles->count + 1;

    if (particles->count == 0) {
        TRY(settle_layout(table, row));
    }
    TRY(header_read_row(&table->header, &table->lines, row, value));
    if (value[0] < 0) {
        return FAIL_AT(&table->lines, "the mass %g is negative", value[0]);
    }
    const int id_column = table->header.column[ID];
    if (id_column != NO_COLUMN && row->is_number[id_column] &&
        fabs(row->value[id_column]) < 0x1p53) {
        id = (int64_t)row->value[id_column];
    }
    if (particles->count == MAX_PARTICLES_IN_FILE) {
        return FAIL_AT(&table->lines, "more than the limit of %lld particles",
                       (long long)particles->count);
    }
    if (particles->count == particles->capacity) {
        TRY(particles_reserve(particles, particles->count + particles->count / 2 + 1024));
    }
    particles->list[particles->count++] = (Particle){.mass = value[0],
                                                     .position = {value[1], value[2], value[3]},
                                                     .velocity = {value[4], value[5], value[6]},
                                                     .id = id};
    return STATUS_OK;
}

static Status read_line(Table *table, char *line)
{
    const bool above = table->particles->count == 0;
    Row row;

    row_split(line, &row);
    if (row.count == 0 || (row.comment && !above)) {
        return STATUS_OK;
    }
    if (!above || header_ends_at(&table->header, &row)) {
        return read_particle(table, &row);
    }
    if (!row.comment && row.count == 1 && row.numbers == 1) {
        return read_preamble(table, &row);
    }
    header_take(&table->header, &table->lines, &row);
    return STATUS_OK;
}

Status table_read(Particles *particles, const char *path)
{
    Table table = {.header.kind = &PARTICLES, .particles = particles, .promised = NAN};
    Status status = lines_open(&table.lines, path, MAX_PARTICLE_FILE_BYTES);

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
