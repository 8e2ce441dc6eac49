#include "eri/input/core_shells.h"

#include "base/memory.h"
#include "gpu/dense.h"

#include <math.h>
#include <stdlib.h>

/* Of the energy of one electron on the bare nucleus, -Z^2 / 2. The best single Gaussian reaches
 * 0.85 of it, and STO-3G 0.98; the common valence sets stay under 0.6. */
static const double MIN_SHARE = 0.84;

/* <a| T - Z / r - energy |b>, for two s shells on the nucleus. */
static double shifted_hamiltonian(const Shell *a, const Shell *b, double charge, double energy)
{
    double sum = 0;

    for (int i = 0; i < a->primitives; i++) {
        for (int j = 0; j < b->primitives; j++) {
            const double p = a->exponent[i] + b->exponent[j];
            const double kinetic = 3 * a->exponent[i] * b->exponent[j] / p;
            sum += a->coefficient[i] * b->coefficient[j] * pow(M_PI / p, 1.5) *
                   (kinetic - 2 * charge * sqrt(p / M_PI) - energy);
        }
    }
    return sum;
}

/* No mixture of the shells gets below an energy if H - energy S is positive definite. */
static bool can_hold_core(Device *cpu, const Shell *const *shells, int count, double charge)
{
    const double energy = -MIN_SHARE * charge * charge / 2;
    double *matrix = memory_small((size_t)count * (size_t)count + 1, sizeof *matrix);

    for (int64_t k = 0; k < (int64_t)count * count; k++) {
        /* The small term keeps linearly dependent shells from deciding. */
        matrix[k] = shifted_hamiltonian(shells[k / count], shells[k % count], charge, energy) -
                    1e-9 * energy * (k / count == k % count);
    }
    const bool stays_above = count == 0 || dense_cholesky(cpu, matrix_at(matrix, count, count, 1));
    free(matrix);
    return !stays_above;
}

Status basis_check_core_shells(const Basis *basis, const Molecule *molecule, const char *path)
{
    const Shell **shells = memory_small((size_t)basis->shells, sizeof(const Shell *));
    const Shell *next = basis->shell;
    Device *cpu = device_open_cpu();
    Status status = STATUS_OK;

    for (int k = 0; k < molecule->atoms && status == STATUS_OK; k++) {
        const Atom *atom = &molecule->atom[k];
        int count = 0;
        for (; next < basis->shell + basis->shells && next->atom == k; next++) {
            shells[count] = next;
            count += next->l == 0;
        }
        if (atom->element > 2 && !can_hold_core(cpu, shells, count, atom->element)) {
            status =
                FAIL(STATUS_BAD_INPUT,
                     "%s:%lld: the basis has no function for the 1s core of this %s atom, so it "
                     "is a valence basis for a core potential; those are not supported, so use "
                     "an all-electron basis",
                     path, (long long)atom->line, element_symbol(atom->element));
        }
    }
    device_close(cpu);
    free((void *)shells);
    return status;
}
