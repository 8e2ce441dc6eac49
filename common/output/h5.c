#include "output/h5.h"

#include "base/platform.h"
#include "input/opened.h"

#include <limits.h>

enum { METADATA_BYTES = 64 * 1024 };

void h5_start(void)
{
    /* After a failed close, as on a full disk, HDF5 1.10 crashes in its own exit handler. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

/* HDF5's identifiers and statuses are both negative on failure. */
static hid_t checked(H5File *file, hid_t result)
{
    file->failed = file->failed || result < 0;
    return result;
}

static bool all_is_well(H5File *file)
{
    file->failed =
        file->team != NULL ? !team_allreduce_and(file->team, !file->failed) : file->failed;
    return !file->failed;
}

/* A shared file takes its room on the disk before it writes there. Open MPI's collective writes do
 * not report a full disk, and HDF5 hangs if only one rank fails to write metadata. */
static bool reserve(H5File *file, int64_t first, int64_t bytes)
{
    if (file->team->rank == 0 && !file->failed && bytes > 0) {
        file->failed = !platform_reserve(file->output->temporary, first, bytes);
    }
    return all_is_well(file);
}

H5File h5_create_together(const Team *team, const OutputFile *output)
{
    H5File file = {.id = H5I_INVALID_HID, .output = output, .team = team};
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    checked(&file, H5Pset_fapl_mpio(access, team->all, MPI_INFO_NULL));
    checked(&file, H5Pset_meta_block_size(access, METADATA_BYTES));
    /* All metadata is at the head. Twice, since creating the file both writes to it and empties it.
     */
    if (reserve(&file, 0, METADATA_BYTES)) {
        const hid_t id = H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access);
        checked(&file, id);
        file.id = reserve(&file, 0, METADATA_BYTES) ? id : H5I_INVALID_HID;
    }
    H5Pclose(access);
    return file;
}

H5File h5_open_alone(const OutputFile *output, bool fresh)
{
    H5File file = {.output = output};
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    /* Nobody else knows the temporary name, and many parallel file systems have no locks. */
    checked(&file, H5Pset_file_locking(access, false, true));
    file.id =
        checked(&file, fresh ? H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                             : H5Fopen(output->temporary, H5F_ACC_RDWR, access));
    H5Pclose(access);
    return file;
}

Status h5_close(H5File *file)
{
    /* A shared file that has failed is left open, since closing could hang. It will be removed. */
    if (all_is_well(file) || file->team == NULL) {
        checked(file, H5Fclose(file->id));
    }
    if (file->failed) {
        return FAIL(STATUS_CANNOT_RUN, "cannot write %s; is its disk full, or over quota?",
                    file->output->path);
    }
    return STATUS_OK;
}

static hid_t with_parents(void)
{
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);

    H5Pset_create_intermediate_group(links, 1);
    return links;
}

void h5_group(H5File *file, const char *path)
{
    const hid_t links = with_parents();

    checked(file, H5Gclose(H5Gcreate2(file->id, path, links, H5P_DEFAULT, H5P_DEFAULT)));
    H5Pclose(links);
}

void h5_attribute(H5File *file, const char *object, const char *name, hid_t type, int count,
                  const void *values)
{
    const hsize_t length = (hsize_t)count;
    const hid_t space = count == 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &length, NULL);
    const hid_t attribute = H5Acreate_by_name(file->id, object, name, type, space, H5P_DEFAULT,
                                              H5P_DEFAULT, H5P_DEFAULT);

    checked(file, H5Awrite(attribute, type, values));
    H5Aclose(attribute);
    H5Sclose(space);
}

/* Of variable length, so that h5py gives a str. HDF5 cannot write those in parallel. */
static hid_t text_type(void)
{
    const hid_t type = H5Tcopy(H5T_C_S1);

    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

void h5_text_attribute(H5File *file, const char *object, const char *name, const char *text)
{
    const hid_t type = text_type();

    h5_attribute(file, object, name, type, 0, &text);
    H5Tclose(type);
}

static hid_t create_dataset(H5File *file, const char *path, hid_t type, hid_t space)
{
    const hid_t links = with_parents();
    const hid_t dataset = H5Dcreate2(file->id, path, type, space, links, H5P_DEFAULT, H5P_DEFAULT);

    H5Pclose(links);
    return checked(file, dataset);
}

void h5_text(H5File *file, const char *path, const char *text)
{
    const hid_t type = text_type();
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t dataset = create_dataset(file, path, type, space);

    checked(file, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &text));
    checked(file, H5Dclose(dataset));
    H5Sclose(space);
    H5Tclose(type);
}

static void write_block(H5File *file, hid_t dataset, hid_t type, const H5Block *block,
                        const void *data)
{
    const hid_t in_file = H5Dget_space(dataset);
    const hid_t in_memory = H5Screate_simple(block->dimensions, block->count, NULL);
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);

    if (H5Sget_simple_extent_npoints(in_memory) > 0) {
        checked(file, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, block->start, NULL, block->count,
                                          NULL));
    } else {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    }
    if (file->team != NULL) {
        checked(file, H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    }
    checked(file, H5Dwrite(dataset, type, in_memory, in_file, transfer, data));
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

void h5_array(H5File *file, const char *path, hid_t type, const H5Block *shape)
{
    const hid_t space = H5Screate_simple(shape->dimensions, shape->extent, NULL);
    const hid_t dataset = create_dataset(file, path, type, space);

    if (file->team != NULL) {
        reserve(file, (int64_t)H5Dget_offset(dataset), (int64_t)H5Dget_storage_size(dataset));
    }
    checked(file, H5Dclose(dataset));
    H5Sclose(space);
}

void h5_fill_array(H5File *file, const char *path, hid_t type, const H5Block *block,
                   const void *data)
{
    const hid_t dataset = checked(file, H5Dopen2(file->id, path, H5P_DEFAULT));
    int64_t slice_bytes = (int64_t)H5Tget_size(type);
    H5Block piece = *block;
    int cut = 0; /* the first dimension that can be divided */

    while (cut < block->dimensions - 1 && block->count[cut] == 1) {
        cut++;
    }
    for (int k = 0; k < block->dimensions; k++) {
        slice_bytes *= k == cut ? 1 : (int64_t)block->count[k];
    }
    /* MPI-IO counts in 32 bits, and every rank must make the same number of calls. */
    int64_t pieces = divide_up((int64_t)block->count[cut] * slice_bytes, MAX_MESSAGE_BYTES);
    if (file->team != NULL) {
        pieces = (int64_t)team_allreduce_max(file->team, (double)pieces);
    }
    for (int64_t k = 0; k < pieces && all_is_well(file); k++) {
        const Range part = range_part((int64_t)block->count[cut], pieces, k);
        piece.start[cut] = block->start[cut] + (hsize_t)part.first;
        piece.count[cut] = (hsize_t)part.count;
        write_block(file, dataset, type, &piece, (const char *)data + part.first * slice_bytes);
    }
    checked(file, H5Dclose(dataset));
}

void h5_table(H5File *file, const char *path, hid_t type, int64_t total_rows, int columns,
              Range rows, const void *data)
{
    const H5Block block = {.dimensions = columns == 0 ? 1 : 2,
                           .extent = {(hsize_t)total_rows, (hsize_t)columns},
                           .start = {(hsize_t)rows.first},
                           .count = {(hsize_t)rows.count, (hsize_t)columns}};

    h5_array(file, path, type, &block);
    h5_fill_array(file, path, type, &block, data);
}

hid_t h5_complex_type(void)
{
    const hid_t type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));

    H5Tinsert(type, "r", 0, H5T_NATIVE_DOUBLE);
    H5Tinsert(type, "i", sizeof(double), H5T_NATIVE_DOUBLE);
    return type;
}

hid_t h5_open_input_dataset(hid_t group, const char *name)
{
    const hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
    char path[PATH_MAX];

    if (dataset >= 0 && H5Fget_name(dataset, path, sizeof path) > 0) {
        input_remember(path);
    }
    return dataset;
}
