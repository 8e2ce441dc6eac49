/* The three-index integrals B(P, i, a), and the orbital energies: from a file, or generated. */
#pragma once

#include "base/inline.h"
#include "base/status.h"
#include "dense/input/quadrature.h"
#include "dense/kernels/kernels.h"

#include <hdf5.h>

enum { MAX_AUXILIARY = 200000, MAX_OCCUPIED = 10000, MAX_VIRTUALS = 100000 };

typedef struct {
    int auxiliary, occupied, virtuals;
    double *occupied_energies, *virtual_energies;

    const char *path; /* NULL if it is generated */
    hid_t file, dataset;

    /* B(P, i, a) = amplitude(i, a) H(P, mode(i, a)), where H is the orthogonal Hartley matrix. */
    uint64_t seed;
    double *hartley; /* by P mode, modulo `auxiliary` */
} Tensor;

/* These read or make all but B itself. Close the tensor even after a failure. */
Status tensor_open(Tensor *tensor, const char *path);
void tensor_generate(Tensor *tensor, int auxiliary, int occupied, int virtuals, uint64_t seed);
void tensor_close(Tensor *tensor);

/* B(P, i, a) for one i, in host memory, with P fastest. */
Status tensor_slab(const Tensor *tensor, int i, double *slab);

/* From the least gap to the highest RPA excitation that there can be, for a `coupling` that is the
 * sum of gap(ia) B(P, i, a)^2. The squared excitations are the eigenvalues of D^2 + 4 D^1/2 B^T B
 * D^1/2. */
Spectrum tensor_spectrum(const Tensor *tensor, double coupling);

/* ---- For a generated tensor alone */

void generated_slab(const Tensor *tensor, int i, double *slab);

/* ln det(I + Q) - Tr Q. Q has H for its eigenvectors, so this needs no matrix. */
double generated_rpa_integrand(const Tensor *tensor, double frequency);

/* The direct and the exchange sum. (ia|jb) is zero unless the two modes are the same. */
PairSums generated_pair(const Tensor *tensor, int i, int j);
