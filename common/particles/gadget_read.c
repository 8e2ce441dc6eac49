/* Gadget-style HDF5: a Header group of attributes, and a group PartTypeN for each kind of particle.
 */
#include "particles/formats.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TYPES = 16 };

typedef struct {
    const char *path;
    hid_t file;
    Particles *particles;
    double mass_table[MAX_TYPES];
} Snapshot;

/* Leaves `values` alone, and returns false, unless there is an attribute of at most `most` numbers.
 */
static bool read_attribute(hid_t file, const char *group, const char *name, double *values,
                           int most)
{
    const hid_t attribute = H5Aopen_by_name(file, group, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool read =
        count > 0 && count <= most && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;

    H5Sclose(space);
    H5Aclose(attribute);
    return read;
}

static bool names_units(hid_t file)
{
    static const char *const places[][2] = {
        {"Header", "UnitLength_in_cm"},        {"Header", "UnitLength_In_CGS"},
        {"Units", "UnitLength_in_cm"},         {"Parameters", "UnitLength_in_cm"},
        {"Units", "Unit length in cgs (U_L)"},
    };
    bool found = false;

    for (int k = 0; k < COUNT_OF(places); k++) {
        double centimetres = 1;
        read_attribute(file, places[k][0], places[k][1], &centimetres, 1);
        found = found || centimetres != 1;
    }
    return found;
}

/* The rows of a dataset with `columns` (1 for a vector); -1 if it is absent or has another shape.
 */
static int64_t count_rows(hid_t group, const char *name, int columns)
{
    hsize_t extent[H5S_MAX_RANK] = {0, 1};
    const hid_t dataset = h5_open_input_dataset(group, name);
    const hid_t space = H5Dget_space(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);

    H5Sclose(space);
    H5Dclose(dataset);
    return (rank == 1 || rank == 2) && extent[1] == (hsize_t)columns ? (int64_t)extent[0] : -1;
}

/* A dataset, into the member at `offset` of the next `count` particles. Its words are 8 bytes. */
static Status read_member(const Snapshot *snapshot, hid_t group, const char *name, hid_t type,
                          int columns, size_t offset, int64_t count)
{
    const size_t row_bytes = (size_t)columns * 8;

    if (count_rows(group, name, columns) != count) {
        return FAIL(STATUS_BAD_INPUT, "%s is missing, or is not %lld by %d", name, (long long)count,
                    columns);
    }
    char *rows = memory_large((size_t)count, row_bytes);
    if (rows == NULL) {
        return STATUS_CANNOT_RUN;
    }
    const hid_t dataset = h5_open_input_dataset(group, name);
    const bool read = H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0;
    H5Dclose(dataset);

    Particle *next = snapshot->particles->list + snapshot->particles->count;
    for (size_t i = 0; i < (size_t)count; i++) {
        memcpy((char *)&next[i] + offset, rows + i * row_bytes, row_bytes);
    }
    free(rows);
    return read ? STATUS_OK : FAIL(STATUS_BAD_INPUT, "%s cannot be read as numbers", name);
}

/* Dialects differ in their plurals. */
static const char *name_in(hid_t group, const char *usual, const char *other)
{
    return H5Lexists(group, other, H5P_DEFAULT) > 0 ? other : usual;
}

static Status read_type(const Snapshot *snapshot, hid_t group, double common_mass)
{
    Particles *particles = snapshot->particles;
    const int64_t count = count_rows(group, "Coordinates", 3);
    const char *masses = name_in(group, "Masses", "Mass");
    const hid_t real = H5T_NATIVE_DOUBLE;

    if (count < 0 || count > MAX_PARTICLES_IN_FILE - particles->count) {
        return FAIL(STATUS_BAD_INPUT,
                    "Coordinates must be N by 3, for at most %lld particles in all",
                    (long long)MAX_PARTICLES_IN_FILE);
    }
    TRY(particles_reserve(particles, particles->count + count));
    for (int64_t i = particles->count; i < particles->count + count; i++) {
        particles->list[i] = (Particle){.mass = common_mass, .id = i + 1};
    }
    TRY(read_member(snapshot, group, "Coordinates", real, 3, offsetof(Particle, position), count));
    TRY(read_member(snapshot, group, name_in(group, "Velocities", "Velocity"), real, 3,
                    offsetof(Particle, velocity), count));
    if (common_mass == 0 || H5Lexists(group, masses, H5P_DEFAULT) > 0) {
        TRY(read_member(snapshot, group, masses, real, 1, offsetof(Particle, mass), count));
    }
    if (H5Lexists(group, "ParticleIDs", H5P_DEFAULT) > 0) {
        TRY(read_member(snapshot, group, "ParticleIDs", H5T_NATIVE_INT64, 1, offsetof(Particle, id),
                        count));
    }
    particles->count += count;
    return STATUS_OK;
}

static Status read_snapshot(Snapshot *snapshot)
{
    double files = 1;

    read_attribute(snapshot->file, "Header", "Time", &snapshot->particles->time, 1);
    read_attribute(snapshot->file, "Header", "MassTable", snapshot->mass_table, MAX_TYPES);
    read_attribute(snapshot->file, "Header", "NumFilesPerSnapshot", &files, 1);
    if (files > 1) {
        return FAIL(STATUS_BAD_INPUT, "%s is one of %g files of a snapshot; merge them into one",
                    snapshot->path, files);
    }
    for (int type = 0; type < MAX_TYPES; type++) {
        char name[32];
        H5G_info_t about = {0};
        snprintf(name, sizeof name, "PartType%d", type);
        const hid_t group = H5Gopen2(snapshot->file, name, H5P_DEFAULT);
        const bool has_data = H5Gget_info(group, &about) >= 0 && about.nlinks > 0;
        const Status status =
            has_data ? read_type(snapshot, group, snapshot->mass_table[type]) : STATUS_OK;
        H5Gclose(group);
        if (status != STATUS_OK) {
            return FAIL(status, "%s: %s: %s", snapshot->path, name, failure_message());
        }
    }
    if (snapshot->particles->count == 0) {
        return FAIL(
            STATUS_BAD_INPUT,
            "%s is HDF5, but not a Gadget-style snapshot: it has no PartType group with particles",
            snapshot->path);
    }
    return STATUS_OK;
}

Status gadget_read(Particles *particles, const char *path, bool *physical_units)
{
    Snapshot snapshot = {
        .path = path, .file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), .particles = particles};

    if (snapshot.file < 0) {
        return FAIL(STATUS_BAD_INPUT, "cannot open %s as HDF5: it is cut short, damaged or in use",
                    path);
    }
    const Status status = read_snapshot(&snapshot);
    *physical_units = names_units(snapshot.file);
    H5Fclose(snapshot.file);
    return status;
}
