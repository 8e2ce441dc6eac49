#include "particles/formats.h"

#include "base/memory.h"
#include "base/platform.h"
#include "base/units.h"
#include "base/vector.h"
#include "input/lines.h"
#include "timing/statistics.h"

#include <math.h>
#include <stdlib.h>

Status particles_reserve(Particles *particles, int64_t count)
{
    if (count <= particles->capacity) {
        return STATUS_OK;
    }
    const double more_bytes = (double)(count - particles->capacity) * sizeof(Particle);
    const double free_bytes = platform_free_memory();
    Particle *list =
        more_bytes <= free_bytes ? realloc(particles->list, (size_t)count * sizeof *list) : NULL;
    if (list == NULL) {
        return FAIL(
            STATUS_CANNOT_RUN, "not enough host memory for %lld particles: %s needed, %s free",
            (long long)count, units_si(more_bytes, "B").text, units_si(free_bytes, "B").text);
    }
    particles->list = list;
    particles->capacity = count;
    return STATUS_OK;
}

void particles_destroy(Particles *particles)
{
    free(particles->list);
    *particles = (Particles){0};
}

static Status validate(const Particles *particles, const char *path)
{
    if (particles->count == 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s holds no particles; expected rows of 'm x y z vx vy vz', or a phi-GRAPE, "
                    "Tipsy or Gadget HDF5 file",
                    path);
    }
    if (!isfinite(particles->time)) {
        return FAIL(STATUS_BAD_INPUT, "%s: the time in its header is not finite", path);
    }
    for (int64_t i = 0; i < particles->count; i++) {
        const Particle *particle = &particles->list[i];
        bool good = isfinite(particle->mass) && particle->mass >= 0;
        for (int axis = 0; axis < 3; axis++) {
            good = good && isfinite(particle->position[axis]) && isfinite(particle->velocity[axis]);
        }
        if (!good) {
            return FAIL(STATUS_BAD_INPUT,
                        "%s: particle %lld (counted from 0) has a negative mass, or a number that "
                        "is not finite",
                        path, (long long)i);
        }
    }
    return STATUS_OK;
}

static Status read_any_format(Particles *particles, const char *path, bool *physical_units)
{
    unsigned char header[TIPSY_HEADER_BYTES];
    FILE *file = NULL;
    int64_t bytes = 0;
    Status status = STATUS_OK;

    TRY(input_open(path, MAX_PARTICLE_FILE_BYTES, &file, &bytes));
    if (H5Fis_hdf5(path) > 0) {
        status = gadget_read(particles, path, physical_units);
    } else if (fread(header, sizeof header, 1, file) == 1 && tipsy_recognises(header)) {
        status = tipsy_read(particles, path, file, bytes);
    } else {
        status = table_read(particles, path);
    }
    fclose(file);
    return status == STATUS_OK ? validate(particles, path) : status;
}

/* Leaves the particles on rank 0, and their count and time on all. */
static Status read_on_root(Particles *particles, const char *path, Report *report)
{
    const Team *team = report->team;
    bool physical_units = false;

    TRY(team_agree(team, team->rank == 0 ? read_any_format(particles, path, &physical_units)
                                         : STATUS_OK));
    if (physical_units) {
        report_note(report,
                    "%s names physical units, but its numbers are used as they stand, with G = 1; "
                    "convert them to N-body units first",
                    path);
    }
    team_broadcast(team, &particles->count, sizeof particles->count);
    team_broadcast(team, &particles->time, sizeof particles->time);
    return STATUS_OK;
}

Status particles_read(Particles *particles, const char *path, Report *report)
{
    TRY(read_on_root(particles, path, report));
    TRY(team_agree(report->team, particles_reserve(particles, particles->count)));
    team_broadcast(report->team, particles->list, (size_t)particles->count * sizeof(Particle));
    return STATUS_OK;
}

/* Sends particles from one rank to another. */
static void pass_along(const Team *team, Particle *list, int64_t count, int from, int to)
{
    if (team->rank == from) {
        team_send(team, list, (size_t)count * sizeof *list, to);
    } else if (team->rank == to) {
        team_recv(team, list, (size_t)count * sizeof *list, from);
    }
}

Status particles_read_shares(Particles *particles, const char *path, bool must_be_apart,
                             Report *report)
{
    const Team *team = report->team;

    TRY(read_on_root(particles, path, report));
    TRY(team_agree(team, team->rank == 0 && must_be_apart ? particles_refuse_coincident(particles)
                                                          : STATUS_OK));
    particles->total = particles->count;
    particles->count = range_part(particles->total, team->size, team->rank).count;
    TRY(team_agree(team, particles_reserve(particles, particles->count)));
    for (int rank = 1; rank < team->size; rank++) {
        const Range share = range_part(particles->total, team->size, rank);
        pass_along(team, particles->list + (team->rank == 0 ? share.first : 0), share.count, 0,
                   rank);
    }
    particles->capacity = particles->count;
    particles->list =
        memory_resize(particles->list, (size_t)particles->count + 1, sizeof(Particle));
    return STATUS_OK;
}

double particles_dynamical_time(const Particles *particles)
{
    enum { SAMPLES = 1001 };
    const int count = (int)smaller(particles->count, SAMPLES);
    double centre[3] = {0}, mass = 0, radii[SAMPLES];

    for (const Particle *p = particles->list; p < particles->list + particles->count; p++) {
        mass += p->mass;
        for (int c = 0; c < 3; c++) {
            centre[c] += p->mass * p->position[c];
        }
    }
    for (int k = 0; k < count; k++) {
        const double *at = particles->list[k * particles->count / count].position;
        radii[k] = vector_length((double[]){at[0] - centre[0] / mass, at[1] - centre[1] / mass,
                                            at[2] - centre[2] / mass});
    }
    const double radius = mass > 0 ? statistics_estimate(radii, count).median : NAN;
    return radius * sqrt(radius / mass);
}

Status particles_choose_end(const Particles *particles, const char *path, double *t_end)
{
    const double start = particles->time;

    if (isnan(*t_end)) {
        *t_end = start + 1;
    } else if (*t_end == 0 && start > 0) {
        *t_end = start;
    }
    if (*t_end < start) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s is at t = %g, which is past t-end = %g; t-end is a time, not a duration",
                    path != NULL ? path : "the model", start, *t_end);
    }
    return STATUS_OK;
}

static bool names_hdf5(const char *path)
{
    return text_ends_with(path, ".h5") || text_ends_with(path, ".hdf5");
}

Status particles_check_snapshot(const Team *team, const char *path, const char *result,
                                bool overwrite)
{
    if (output_same_path(path, result)) {
        return FAIL(STATUS_BAD_INPUT, "snapshot and output both name %s; choose two names", path);
    }
    if (!names_hdf5(path) && !text_ends_with(path, ".txt")) {
        return FAIL(STATUS_BAD_INPUT, "a snapshot's name gives its format: end %s in .txt or .h5",
                    path);
    }
    return output_check(team, path, overwrite);
}

/* Rank 0 writes the shares in turn. */
static Status write_shares_as_table(const Particles *particles, const Team *team,
                                    const OutputFile *output)
{
    Particles guest = {0};
    Status status = team->rank == 0 ? table_append(particles, output) : STATUS_OK;

    if (team->rank == 0 && team->size > 1 && status == STATUS_OK) {
        status = particles_reserve(&guest, particles->count);
    }
    for (int rank = 1; rank < team->size && (status = team_agree(team, status)) == STATUS_OK;
         rank++) {
        guest.count = range_part(particles->total, team->size, rank).count;
        pass_along(team, team->rank == 0 ? guest.list : particles->list, guest.count, rank, 0);
        status = team->rank == 0 ? table_append(&guest, output) : STATUS_OK;
    }
    particles_destroy(&guest);
    return status;
}

static Status write_snapshot(const Particles *particles, const Team *team, const char *path,
                             bool overwrite)
{
    OutputFile output;
    Status status = STATUS_OK;

    TRY(output_begin_together(team, &output, path, overwrite));
    if (names_hdf5(path)) {
        status = gadget_write(particles, team, &output);
    } else if (particles->total > 0) {
        status = write_shares_as_table(particles, team, &output);
    } else if (team->rank == 0) {
        status = table_append(particles, &output);
    }
    return output_finish_together(team, &output, status);
}

Status particles_save_verified(const Particles *particles, const char *path, bool overwrite,
                               Report *report, bool *into_result)
{
    if (path == NULL) {
        return STATUS_OK;
    }
    const Status status = report_verified(report)
                              ? write_snapshot(particles, report->team, path, overwrite)
                              : STATUS_OK;
    if (status != STATUS_OK || !report_verified(report)) {
        report_note(
            report,
            "no snapshot was written; the final particles are in the result, under /fields");
        *into_result = true;
    }
    return status;
}
