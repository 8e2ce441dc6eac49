#include "particles/formats.h"

#include "base/platform.h"
#include "base/units.h"
#include "input/lines.h"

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

    TRY(input_open(path, MOST_PARTICLE_FILE_BYTES, &file, &bytes));
    if (H5Fis_hdf5(path) > 0) {
        status = gadget_read(particles, path, physical_units);
    } else if (fread(header, sizeof header, 1, file) == 1 && tipsy_recognises(header)) {
        status = tipsy_read(particles, path, file, bytes);
    } else {
        status = table_read(particles, path, physical_units);
    }
    fclose(file);
    return status == STATUS_OK ? validate(particles, path) : status;
}

Status particles_read(Particles *particles, const char *path, Report *report)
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
    TRY(team_agree(team, particles_reserve(particles, particles->count)));
    team_broadcast(team, particles->list, (size_t)particles->count * sizeof(Particle));
    return STATUS_OK;
}

static bool names_hdf5(const char *path)
{
    return text_ends_with(path, ".h5") || text_ends_with(path, ".hdf5");
}

Status particles_check_snapshot(const Team *team, const char *path, bool overwrite)
{
    if (!names_hdf5(path) && !text_ends_with(path, ".txt")) {
        return FAIL(STATUS_BAD_INPUT, "a snapshot's name gives its format: end %s in .txt or .h5",
                    path);
    }
    return output_check(team, path, overwrite);
}

Status particles_write_snapshot(const Particles *particles, const Team *team, const char *path,
                                bool overwrite)
{
    OutputFile output;
    Status status = STATUS_OK;

    TRY(output_begin_together(team, &output, path, overwrite));
    if (names_hdf5(path)) {
        status = gadget_write(particles, team, &output);
    } else if (team->rank == 0) {
        status = table_write(particles, &output);
    }
    return output_finish_together(team, &output, status);
}
