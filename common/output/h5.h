/* Writing HDF5. The first failure marks the file, and h5_close() reports it. */
#pragma once

#include "base/inline.h"
#include "output/file.h"

#include <hdf5.h>

BEGIN_C_DECLARATIONS

typedef struct {
    hid_t id;
    const OutputFile *output;
    const Team *team; /* NULL if one rank has the file */
    bool failed;
} H5File;

/* Once, before MPI starts. */
void h5_start(void);

/* For all ranks to write at once. Collective, as is every call on the file that it gives. */
H5File h5_create_together(const Team *team, const OutputFile *output);

/* For this rank alone: a new file, or one that has been written together and closed. */
H5File h5_open_alone(const OutputFile *output, bool fresh);

Status h5_close(H5File *file);

/* Paths are absolute, and the groups above them are made as needed. */
void h5_group(H5File *file, const char *path);

/* A count of 0 makes a scalar. */
void h5_attribute(H5File *file, const char *object, const char *name, hid_t type, int count,
                  const void *values);
void h5_text_attribute(H5File *file, const char *object, const char *name, const char *text);

void h5_text(H5File *file, const char *path, const char *text);

/* A table of `total_rows`, of which this rank has `rows` in `data`. No columns makes a vector. */
void h5_table(H5File *file, const char *path, hid_t type, int64_t total_rows, int columns,
              Range rows, const void *data);

/* A part of an array of up to four dimensions. */
typedef struct {
    int dimensions;
    hsize_t extent[4]; /* of the whole */
    hsize_t start[4];
    hsize_t count[4];
} H5Block;

/* An array with nothing in it yet; and this rank's `block` of it, which may be empty. */
void h5_array(H5File *file, const char *path, hid_t type, const H5Block *shape);
void h5_fill_array(H5File *file, const char *path, hid_t type, const H5Block *block,
                   const void *data);

/* Two doubles, as h5py names them. To be closed. */
hid_t h5_complex_type(void);

/* H5Dopen2() for a dataset of an input. It may be a link into a further file, which is then an
 * input too. */
hid_t h5_open_input_dataset(hid_t group, const char *name);

END_C_DECLARATIONS
