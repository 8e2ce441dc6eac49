#include "fock/fock.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

Matrix new_matrix(Device *device, int64_t rows, int64_t columns)
{
    Matrix matrix = matrix_at(NULL, rows, columns, 1);

    matrix.data = device_allocate(device, MEMORY_DEVICE, matrix_bytes(matrix));
    device_fill(device, matrix.data, 0, matrix_bytes(matrix));
    return matrix;
}

static Status upload_expansion(Fock *fock)
{
    Device *device = fock->exchange->device;
    const Basis *basis = fock->basis;
    double *expansion =
        memory_large((size_t)basis->working * (size_t)basis->functions, sizeof *expansion);

    if (expansion == NULL) {
        return STATUS_CANNOT_RUN;
    }
    basis_expansion(basis, expansion);
    fock->expansion =
        matrix_at(device_upload(device, expansion, (int64_t)basis->working * basis->functions,
                                sizeof *expansion),
                  basis->working, basis->functions, 1);
    free(expansion);
    return device_status(device);
}

static Status create_sides(Fock *fock, const RootTables *roots)
{
    Pairs pairs = pairs_create(fock->basis, roots, fock->screen);
    Status status = STATUS_OK;

    fock->side = memory_small((size_t)hybrid_sides(fock->hybrid), sizeof(FockSide));
    for (int k = 0; k < hybrid_sides(fock->hybrid) && status == STATUS_OK; k++) {
        fock->side[k] = (FockSide){.hybrid = fock->hybrid, .index = k};
        status = side_create(&fock->side[k], fock->basis, &pairs, roots);
    }
    pairs_free(&pairs);
    return status;
}

Status fock_create(Fock *fock, const RootTables *roots)
{
    Device *device = fock->exchange->device;
    const int order = fock->basis->working;

    TRY(create_sides(fock, roots));
    fock_use_kernels(fock, fock->kernels);
    fock->density = matrix_at(fock->side[HOME].density, order, order, 1);
    fock->coulomb = matrix_at(fock->side[HOME].build.matrices.coulomb, order, order, 1);
    fock->exchange_matrix = matrix_at(fock->side[HOME].build.matrices.exchange, order, order, 1);
    fock->half = new_matrix(device, order, fock->basis->functions);
    for (int k = HOME + 1; k < hybrid_sides(fock->hybrid); k++) {
        fock->delivered[k] =
            device_allocate(device, MEMORY_DEVICE, 2 * matrix_bytes(fock->coulomb));
    }
    if (fock->exchange->team->size > 1) {
        fock->channel = channel_create(fock->exchange, 2 * matrix_bytes(fock->coulomb));
    }
    return upload_expansion(fock);
}

void fock_destroy(Fock *fock)
{
    channel_destroy(fock->channel);
    for (int k = 0; fock->side != NULL && k < hybrid_sides(fock->hybrid); k++) {
        side_destroy(&fock->side[k]);
    }
    free(fock->side);
}

void fock_use_kernels(Fock *fock, const void *const *kernels)
{
    fock->kernels = kernels;
    for (int k = 0; k < hybrid_sides(fock->hybrid); k++) {
        fock->side[k].kernels = kernels[device_backend(hybrid_device(fock->hybrid, k))];
    }
}

void fock_to_user(const Fock *fock, Matrix in, Matrix out)
{
    dense_multiply(fock->exchange->device, 1, AS_IT_IS, in, fock->expansion, 0, fock->half);
    dense_multiply(fock->exchange->device, 1, ADJOINT, fock->expansion, fock->half, 0, out);
}

static void load_density(Fock *fock, Matrix density)
{
    Device *device = fock->exchange->device;

    dense_multiply(device, 1, AS_IT_IS, fock->expansion, density, 0, fock->half);
    dense_multiply(device, 1, SECOND_ADJOINT, fock->half, fock->expansion, 0, fock->density);
}

static void build_on_side(void *context, int index, Range slices)
{
    Fock *fock = context;
    FockSide *side = &fock->side[index];
    const Team *team = fock->exchange->team;
    const size_t bytes = matrix_bytes(fock->density);

    if (index != HOME) {
        hybrid_fetch(fock->hybrid, index, side->density, fock->density.data, bytes);
    }
    side_build(side, (Deal){team->rank, team->size, (int)slices.first, (int)slices.count},
               fock->screen);
    if (index != HOME) {
        hybrid_deliver(fock->hybrid, index, fock->delivered[index], side->build.matrices.coulomb,
                       2 * bytes);
    }
}

Status fock_balance(Fock *fock, Matrix density)
{
    load_density(fock, density);
    return hybrid_balance(fock->hybrid, (Loop){SLICES, build_on_side, fock});
}

/* Leaves this rank's J and K at home. */
static Status build_on_all_sides(Fock *fock)
{
    Device *device = fock->exchange->device;
    const size_t bytes = 2 * matrix_bytes(fock->coulomb);

    for (int k = 0; k < hybrid_sides(fock->hybrid); k++) {
        fock->side[k].took_part = false;
    }
    TRY(hybrid_run(fock->hybrid, (Loop){SLICES, build_on_side, fock}));
    if (!fock->side[HOME].took_part) {
        device_fill(device, fock->coulomb.data, 0, bytes);
    }
    for (int k = HOME + 1; k < hybrid_sides(fock->hybrid); k++) {
        if (fock->side[k].took_part) {
            fock->side[HOME].kernels->add(device, fock->coulomb.data, fock->delivered[k],
                                          (int64_t)(bytes / sizeof(double)));
        }
    }
    return STATUS_OK;
}

/* A class takes as long as its slowest side, and its work is known only when it has run. */
static void record_class(Fock *fock, Phases *phases, int index)
{
    Tally *sum = &fock->tally[index];
    double seconds = 0;

    *sum = (Tally){0, 0};
    for (int k = 0; k < hybrid_sides(fock->hybrid); k++) {
        const FockSide *side = &fock->side[k];
        if (side->took_part) {
            const Tally own = side->tally[index];
            *sum = (Tally){sum->quartets + own.quartets, sum->primitives + own.primitives};
            seconds = fmax(seconds, side_class_seconds(side, index));
            hybrid_declare(fock->hybrid, k, (SideTally){(double)own.quartets});
        }
    }
    if (phases != NULL) {
        phase_add(phases, class_name(index), seconds, 1, class_work(index, *sum));
    }
}

static Status record_classes(Fock *fock, Phases *phases)
{
    const PairList *list = fock->side[HOME].list;

    for (int k = 0; k < hybrid_sides(fock->hybrid); k++) {
        TRY(side_read_tally(&fock->side[k]));
    }
    for (int bra = 0, index = 0; bra < KINDS; bra++) {
        for (int ket = 0; ket <= bra; ket++, index++) {
            if (list[bra].count > 0 && list[ket].count > 0) {
                record_class(fock, phases, index);
            }
        }
    }
    return STATUS_OK;
}

Status fock_build(Fock *fock, Phases *phases, Matrix density, Matrix coulomb, Matrix exchange)
{
    Device *device = fock->exchange->device;
    const Kernels *kernels = fock->side[HOME].kernels;

    load_density(fock, density);
    TRY(build_on_all_sides(fock));
    if (fock->channel != NULL) {
        channel_load(fock->channel, fock->coulomb.data, 2 * matrix_bytes(fock->coulomb));
        TRY(channel_sum(fock->channel));
    }
    kernels->add_transpose(device, fock->coulomb.data, fock->basis->working);
    kernels->add_transpose(device, fock->exchange_matrix.data, fock->basis->working);
    fock_to_user(fock, fock->coulomb, coulomb);
    fock_to_user(fock, fock->exchange_matrix, exchange);
    return record_classes(fock, phases);
}
