/* The starting density, as a superposition of atomic densities. Each kind of atom gets a small
 * SCF of its own on this rank's CPU, with its levels filled evenly so that it stays spherical. */
#include "eri/method/scf/scf.h"

#include "base/memory.h"

#include <stdlib.h>

static const double SMEARING = 0.01;
static const double TOLERANCE = 1e-4;
enum { MAX_ITERATIONS = 20 };

/* An atom's shells, within the molecule's. */
static Range shells_of(const Basis *basis, int first)
{
    Range range = {first, 1};

    while (first + range.count < basis->shells &&
           basis->shell[first + range.count].atom == basis->shell[first].atom) {
        range.count++;
    }
    return range;
}

static bool same_shells(const Basis *basis, Range a, Range b)
{
    bool same = a.count == b.count;

    for (int k = 0; k < a.count && same; k++) {
        const Shell *x = &basis->shell[a.first + k];
        const Shell *y = &basis->shell[b.first + k];
        same = x->l == y->l && x->primitives == y->primitives;
        for (int p = 0; p < x->primitives && same; p++) {
            same = x->exponent[p] == y->exponent[p] && x->coefficient[p] == y->coefficient[p];
        }
    }
    return same;
}

/* Copies its density to the diagonal of `all` for every atom like it, and marks those as done. */
static void spread(const Molecule *molecule, const Basis *basis, Range own, Matrix density,
                   Device *cpu, Matrix all, bool *done)
{
    const int element = molecule->atom[basis->shell[own.first].atom].element;

    for (Range other = own; other.first < basis->shells; other.first += other.count) {
        other = shells_of(basis, (int)other.first);
        const Shell *shell = &basis->shell[other.first];
        if (molecule->atom[shell->atom].element == element && same_shells(basis, own, other)) {
            const Range functions = {shell->user_first, density.rows};
            dense_copy(cpu, matrix_rows(matrix_columns(all, functions), functions), density);
            done[shell->atom] = true;
        }
    }
}

static Status add_atom(const Scf *whole, const Molecule *molecule, const RootTables *roots,
                       const Team *alone, Range shells, Matrix all, bool *done)
{
    const int atom = whole->fock.basis->shell[shells.first].atom;
    Device *cpu = device_open_cpu();
    Communicator *comm = comm_create_on_cpu(alone, cpu);
    Hybrid *hybrid = hybrid_create((HybridConfig){.cpu = cpu});
    const void *const kernels[2] = {[BACKEND_CPU] = &kernels_cpu_tuned};
    Basis basis = basis_create(molecule, atom);
    Scf scf = {.fock = {.comm = comm,
                        .hybrid = hybrid,
                        .kernels = kernels,
                        .basis = &basis,
                        .screen = 1e-10},
               .atoms = &molecule->atom[atom],
               .atom_count = 1,
               .electrons = molecule->atom[atom].element,
               .smearing = SMEARING};
    Progress silent = progress_start(false);
    Status status = scf_create(&scf, roots);

    status = status == STATUS_OK ? scf_iterate(&scf, TOLERANCE, MAX_ITERATIONS, &silent) : status;
    if (status == STATUS_OK) {
        spread(molecule, whole->fock.basis, shells, scf.density, cpu, all, done);
    }
    scf_destroy(&scf);
    basis_free(&basis);
    hybrid_destroy(hybrid);
    comm_destroy(comm);
    device_close(cpu);
    return status;
}

Status guess_from_atoms(Scf *scf, const Molecule *molecule, const RootTables *roots)
{
    const Team *team = scf->fock.comm->team;
    const Basis *basis = scf->fock.basis;
    Team alone = team_split(team, team->rank, 0);
    Matrix all = scf->density;
    bool *done = memory_small((size_t)molecule->atoms, sizeof *done);

    all.data = memory_large(matrix_bytes(all), 1);
    Status status = all.data != NULL ? STATUS_OK : STATUS_CANNOT_RUN;
    for (int shell = 0; shell < basis->shells && status == STATUS_OK; shell++) {
        if (!done[basis->shell[shell].atom]) {
            status = add_atom(scf, molecule, roots, &alone, shells_of(basis, shell), all, done);
        }
    }
    status = team_agree(team, status);
    if (status == STATUS_OK) {
        team_broadcast(team, all.data, matrix_bytes(all));
        status =
            device_copy_now(scf->fock.comm->device, scf->density.data, all.data, matrix_bytes(all));
    }
    free(all.data);
    free(done);
    team_free(&alone);
    return status;
}
