/* A user's tensor, in HDF5. Every rank reads its own orbitals. */
#include "dense/input/tensor.h"

#include "base/memory.h"
#include "input/lines.h"
#include "output/h5.h"

#include <stdlib.h>
#include <strings.h>

static const double MAX_FILE_BYTES = 1e15;
static const double MAX_NUMBER = 1e6;

typedef struct {
    hid_t id;
    int rank;
    hsize_t extent[H5S_MAX_RANK];
    double count;
} Dataset;

/* Opens a dataset at the top of the file, whatever the letter case of its name. */
static hid_t open_by_name(hid_t file, const char *name)
{
    H5G_info_t top = {0};
    hid_t dataset = h5_open_input_dataset(file, name);

    H5Gget_info(file, &top);
    for (hsize_t k = 0; k < top.nlinks && dataset < 0; k++) {
        char found[32] = "";
        H5Lget_name_by_idx(file, ".", H5_INDEX_NAME, H5_ITER_INC, k, found, sizeof found,
                           H5P_DEFAULT);
        dataset = strcasecmp(found, name) == 0 ? h5_open_input_dataset(file, found) : dataset;
    }
    return dataset;
}

/* Closing the file closes the dataset. */
static Status open_dataset(const Tensor *tensor, const char *name, Dataset *dataset)
{
    *dataset = (Dataset){.id = open_by_name(tensor->file, name), .count = 1};
    if (dataset->id < 0) {
        return FAIL(STATUS_BAD_INPUT, "%s has no dataset %s; it needs B, eps_occ and eps_virt",
                    tensor->path, name);
    }
    const hid_t space = H5Dget_space(dataset->id), type = H5Dget_type(dataset->id);
    const H5T_class_t kind = H5Tget_class(type);
    dataset->rank = H5Sget_simple_extent_dims(space, dataset->extent, NULL);
    H5Sclose(space);
    H5Tclose(type);
    for (int k = 0; k < dataset->rank; k++) {
        dataset->count *= (double)dataset->extent[k];
    }
    return kind == H5T_FLOAT || kind == H5T_INTEGER
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "%s: %s must hold real numbers", tensor->path, name);
}

static Status check_numbers(const Tensor *tensor, const char *name, herr_t read,
                            const double *values, int64_t count)
{
    if (read < 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s: cannot read %s; is the file whole, and its compression one that HDF5 has?",
                    tensor->path, name);
    }
    for (int64_t k = 0; k < count; k++) {
        if (!(fabs(values[k]) <= MAX_NUMBER)) {
            return FAIL(STATUS_BAD_INPUT,
                        "%s: %s holds %g; numbers must be within %g, in atomic units", tensor->path,
                        name, values[k], MAX_NUMBER);
        }
    }
    return STATUS_OK;
}

/* A row or a column will do for a vector. */
static Status read_energies(const Tensor *tensor, const char *name, int most, int *count,
                            double **energies)
{
    Dataset dataset;

    TRY(open_dataset(tensor, name, &dataset));
    if (dataset.count < 1 || dataset.count > most) {
        return FAIL(STATUS_BAD_INPUT, "%s: %s has %.0f energies, and must have from 1 to %d",
                    tensor->path, name, dataset.count, most);
    }
    *count = (int)dataset.count;
    *energies = memory_small((size_t)*count, sizeof **energies);
    return check_numbers(
        tensor, name,
        H5Dread(dataset.id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, *energies), *energies,
        *count);
}

/* The lowest and the highest. */
static Spectrum range_of(const double *energies, int count)
{
    Spectrum range = {.lowest = INFINITY, .highest = -INFINITY};

    for (int k = 0; k < count; k++) {
        range = (Spectrum){.lowest = fmin(range.lowest, energies[k]),
                           .highest = fmax(range.highest, energies[k])};
    }
    return range;
}

Spectrum tensor_spectrum(const Tensor *tensor, double coupling)
{
    const Spectrum occupied = range_of(tensor->occupied_energies, tensor->occupied);
    const Spectrum virtuals = range_of(tensor->virtual_energies, tensor->virtuals);

    return (Spectrum){.lowest = virtuals.lowest - occupied.highest,
                      .highest = hypot(virtuals.highest - occupied.lowest, 2 * sqrt(coupling))};
}

static Status check_gap(const Tensor *tensor)
{
    return tensor_spectrum(tensor, 0).lowest >= 1e-8
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT,
                      "%s has no gap: eps_occ reaches %g, and eps_virt starts at %g", tensor->path,
                      range_of(tensor->occupied_energies, tensor->occupied).highest,
                      range_of(tensor->virtual_energies, tensor->virtuals).lowest);
}

static Status open_integrals(Tensor *tensor)
{
    const hsize_t occupied = (hsize_t)tensor->occupied, virtuals = (hsize_t)tensor->virtuals;
    Dataset b;

    TRY(open_dataset(tensor, "B", &b));
    if (!(b.rank == 3 && b.extent[1] == occupied && b.extent[2] == virtuals) &&
        !(b.rank == 2 && b.extent[1] == occupied * virtuals)) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s: B must be auxiliary x %d x %d, to go with eps_occ and eps_virt%s",
                    tensor->path, tensor->occupied, tensor->virtuals,
                    b.rank == 3 && b.extent[0] == virtuals && b.extent[1] == occupied
                        ? "; its axes are in reverse, as Fortran writes them"
                        : "");
    }
    if (b.extent[0] < 1 || b.extent[0] > MAX_AUXILIARY) {
        return FAIL(STATUS_BAD_INPUT, "%s: B must have from 1 to %d auxiliary functions",
                    tensor->path, MAX_AUXILIARY);
    }
    tensor->auxiliary = (int)b.extent[0];
    tensor->dataset = b.id;
    return STATUS_OK;
}

Status tensor_open(Tensor *tensor, const char *path)
{
    FILE *stream = NULL;
    int64_t bytes = 0;

    *tensor = (Tensor){.path = path};
    TRY(input_open(path, MAX_FILE_BYTES, &stream, &bytes));
    fclose(stream);

    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* many parallel file systems have no locks */
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    tensor->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (tensor->file < 0) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s is not a whole HDF5 file, or its writer still has it open", path);
    }
    TRY(read_energies(tensor, "eps_occ", MAX_OCCUPIED, &tensor->occupied,
                      &tensor->occupied_energies));
    TRY(read_energies(tensor, "eps_virt", MAX_VIRTUALS, &tensor->virtuals,
                      &tensor->virtual_energies));
    TRY(check_gap(tensor));
    return open_integrals(tensor);
}

void tensor_close(Tensor *tensor)
{
    if (tensor->file > 0) {
        H5Fclose(tensor->file);
    }
    free(tensor->occupied_energies);
    free(tensor->virtual_energies);
    free(tensor->hartley);
}

static herr_t read_orbital(const Tensor *tensor, int i, double *rows)
{
    const hsize_t auxiliary = (hsize_t)tensor->auxiliary, virtuals = (hsize_t)tensor->virtuals;
    const hid_t in_file = H5Dget_space(tensor->dataset);
    const int rank = H5Sget_simple_extent_ndims(in_file);
    const hsize_t count[3] = {auxiliary, rank == 2 ? virtuals : 1, virtuals};
    const hid_t in_memory = H5Screate_simple(rank, count, NULL);

    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, (hsize_t[]){0, (hsize_t)i * count[1], 0}, NULL,
                        count, NULL);
    const herr_t read =
        H5Dread(tensor->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, rows);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read;
}

Status tensor_slab(const Tensor *tensor, int i, double *slab)
{
    const int64_t auxiliary = tensor->auxiliary, virtuals = tensor->virtuals;

    if (tensor->path == NULL) {
        generated_slab(tensor, i, slab);
        return STATUS_OK;
    }
    double *rows = memory_large((size_t)(auxiliary * virtuals), sizeof *rows);
    if (rows == NULL) {
        return STATUS_CANNOT_RUN;
    }
    const Status status =
        check_numbers(tensor, "B", read_orbital(tensor, i, rows), rows, auxiliary * virtuals);
#pragma omp parallel for
    for (int64_t a = 0; a < virtuals; a++) {
        for (int64_t p = 0; p < auxiliary; p++) {
            slab[a * auxiliary + p] = rows[p * virtuals + a];
        }
    }
    free(rows);
    return status;
}
