/* Snapshots in Gadget-style HDF5, with every particle as type 1, so that the order is kept. */
#include "particles/formats.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { TYPES = 6, OUR_TYPE = 1 };

static int64_t total_of(const Particles *particles)
{
    return particles->total > 0 ? particles->total : particles->count;
}

Status particles_write_group(const Particles *particles, H5File *file, const char *group)
{
    const struct {
        const char *name;
        hid_t type; /* of 8 bytes */
        int columns;
        size_t offset;
    } members[] = {
        {"Masses", H5T_NATIVE_DOUBLE, 0, offsetof(Particle, mass)},
        {"Coordinates", H5T_NATIVE_DOUBLE, 3, offsetof(Particle, position)},
        {"Velocities", H5T_NATIVE_DOUBLE, 3, offsetof(Particle, velocity)},
        {"ParticleIDs", H5T_NATIVE_INT64, 0, offsetof(Particle, id)},
    };
    const Range share = range_part(total_of(particles), file->team->size, file->team->rank);
    const Particle *list = particles->list + (particles->total > 0 ? 0 : share.first);
    char *rows = memory_large((size_t)share.count, 3 * sizeof(double));
    const Status status = team_agree(file->team, rows != NULL ? STATUS_OK : STATUS_CANNOT_RUN);

    for (int k = 0; k < COUNT_OF(members) && status == STATUS_OK && rows != NULL; k++) {
        const size_t row_bytes = 8 * (size_t)larger(members[k].columns, 1);
        char *path = memory_printf("%s/%s", group, members[k].name);
        for (int64_t i = 0; i < share.count; i++) {
            memcpy(rows + (size_t)i * row_bytes, (const char *)&list[i] + members[k].offset,
                   row_bytes);
        }
        h5_table(file, path, members[k].type, total_of(particles), members[k].columns, share, rows);
        free(path);
    }
    free(rows);
    return status;
}

static void write_header(const Particles *particles, H5File *file)
{
    const struct {
        const char *name;
        double value;
    } reals[] = {
        {"Time", particles->time},
        {"Redshift", 0},
        {"BoxSize", 0},
        {"HubbleParam", 1},
    };
    const uint32_t counts[TYPES] = {[OUR_TYPE] = (uint32_t)total_of(particles)};
    const uint32_t high_words[TYPES] = {[OUR_TYPE] = (uint32_t)(total_of(particles) >> 32)};
    const double no_common_masses[TYPES] = {0};
    const int one = 1;

    h5_group(file, "/Header");
    for (int k = 0; k < COUNT_OF(reals); k++) {
        h5_attribute(file, "/Header", reals[k].name, H5T_NATIVE_DOUBLE, 0, &reals[k].value);
    }
    h5_attribute(file, "/Header", "NumPart_ThisFile", H5T_NATIVE_UINT32, TYPES, counts);
    h5_attribute(file, "/Header", "NumPart_Total", H5T_NATIVE_UINT32, TYPES, counts);
    h5_attribute(file, "/Header", "NumPart_Total_HighWord", H5T_NATIVE_UINT32, TYPES, high_words);
    h5_attribute(file, "/Header", "MassTable", H5T_NATIVE_DOUBLE, TYPES, no_common_masses);
    h5_attribute(file, "/Header", "NumFilesPerSnapshot", H5T_NATIVE_INT, 0, &one);
    h5_attribute(file, "/Header", "Flag_DoublePrecision", H5T_NATIVE_INT, 0, &one);
}

Status gadget_write(const Particles *particles, const Team *team, const OutputFile *output)
{
    H5File file = h5_create_together(team, output);

    write_header(particles, &file);
    const Status status = particles_write_group(particles, &file, "/PartType1");
    TRY(h5_close(&file));
    return status;
}
