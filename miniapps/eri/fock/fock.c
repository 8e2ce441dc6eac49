#include "fock/fock.h"

#include "base/memory.h"
#include "fock/pairs.h"
#include "integrals/rys.h"

#include <stdlib.h>

static const int KIND_MOMENTA[KINDS][2] = {{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 1},
                                           {2, 2}, {3, 0}, {3, 1}, {3, 2}, {3, 3}};

static Momenta momenta_of_class(int index)
{
    int bra = 0;

    while (triangle_index(bra + 1, 0) <= index) {
        bra++;
    }
    const int *ket = KIND_MOMENTA[index - triangle_index(bra, 0)];
    return (Momenta){KIND_MOMENTA[bra][0], KIND_MOMENTA[bra][1], ket[0], ket[1]};
}

const char *class_name(int index)
{
    static char names[CLASSES][8];
    const Momenta l = momenta_of_class(index);

    snprintf(names[index], sizeof names[index], "(%c%c|%c%c)", "spdf"[l.a], "spdf"[l.b],
             "spdf"[l.c], "spdf"[l.d]);
    return names[index];
}

Matrix new_matrix(Device *device, int64_t rows, int64_t columns)
{
    Matrix matrix = matrix_at(NULL, rows, columns, 1);

    matrix.data = device_allocate(device, MEMORY_DEVICE, matrix_bytes(matrix));
    device_fill(device, matrix.data, 0, matrix_bytes(matrix));
    return matrix;
}

static void upload_pairs(Fock *fock, const RootTables *roots)
{
    Device *device = fock->exchange->device;
    Pairs pairs = pairs_create(fock->basis, roots, fock->screen);
    const ShellPair *pair = device_upload(device, pairs.pair, pairs.start[KINDS], sizeof *pair);
    const PairBound *bound = device_upload(device, pairs.bound, pairs.start[KINDS], sizeof *bound);

    for (int kind = 0; kind < KINDS; kind++) {
        const int start = pairs.start[kind];
        int64_t length = 0;
        Quarter *interleaved = pairs_interleave(&pairs, kind, &length);
        fock->list[kind] = (PairList){pair + start,
                                      bound + start,
                                      device_upload(device, interleaved, length, sizeof(Quarter)),
                                      pairs.start[kind + 1] - start,
                                      {KIND_MOMENTA[kind][0], KIND_MOMENTA[kind][1]}};
        free(interleaved);
    }
    fock->build.primitives =
        device_upload(device, pairs.primitive, pairs.primitives, sizeof(Primitive));
    fock->build.roots = *roots;
    for (int count = 1; count <= 2 * fock->basis->highest_l + 1; count++) {
        fock->build.roots.near[count] =
            device_upload(device, roots->near[count], root_table_length(count), sizeof(Root));
    }
    fock->build.roots.anchors =
        device_upload(device, roots->anchors, FEW_ROOTS * ANCHORS, sizeof(Anchor));
    pairs_free(&pairs);
}

static Status upload_basis(Fock *fock)
{
    Device *device = fock->exchange->device;
    const Basis *basis = fock->basis;
    int *start = memory_small((size_t)basis->shells + 1, sizeof *start);
    double *expansion =
        memory_large((size_t)basis->working * (size_t)basis->functions, sizeof *expansion);

    for (const Shell *shell = basis->shell; shell < basis->shell + basis->shells; shell++) {
        start[shell->place + 1] = shell->first + COMPONENTS(shell->l);
    }
    fock->build.matrices.shell_start =
        device_upload(device, start, basis->shells + 1, sizeof *start);
    free(start);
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

Status fock_create(Fock *fock, const RootTables *roots)
{
    Device *device = fock->exchange->device;
    const Team *team = fock->exchange->team;
    const int order = fock->basis->working;
    const int shells = fock->basis->shells;
    const Matrix both =
        new_matrix(device, order, 2 * (int64_t)order); /* so that one reduction sums J and K */

    fock->half = new_matrix(device, order, fock->basis->functions);
    fock->density = new_matrix(device, order, order);
    fock->coulomb = matrix_columns(both, (Range){0, order});
    fock->exchange_matrix = matrix_columns(both, (Range){order, order});
    fock->channel = team->size > 1 ? channel_create(fock->exchange, matrix_bytes(both)) : NULL;
    fock->build = (ClassBuild){
        .matrices = {order, shells, NULL, fock->density.data,
                     device_allocate(device, MEMORY_DEVICE,
                                     (size_t)shells * (size_t)shells * sizeof(float)),
                     fock->coulomb.data, fock->exchange_matrix.data},
        .screen = fock->screen,
        .rank = team->rank,
        .ranks = team->size,
        .tally = device_allocate(device, MEMORY_DEVICE, sizeof fock->tally),
    };
    for (int k = 0; k <= CLASSES; k++) {
        fock->event[k] = device_event_create(device, true);
    }
    upload_pairs(fock, roots);
    return upload_basis(fock);
}

void fock_destroy(Fock *fock)
{
    channel_destroy(fock->channel);
    for (int k = 0; k <= CLASSES && fock->event[k] != NULL; k++) {
        device_event_destroy(fock->exchange->device, fock->event[k]);
    }
}

void fock_to_user(const Fock *fock, Matrix in, Matrix out)
{
    dense_multiply(fock->exchange->device, 1, AS_IT_IS, in, fock->expansion, 0, fock->half);
    dense_multiply(fock->exchange->device, 1, ADJOINT, fock->expansion, fock->half, 0, out);
}

static void queue_classes(Fock *fock)
{
    Device *device = fock->exchange->device;

    device_event_record(device, fock->event[0], STREAM_COMPUTE);
    for (int bra = 0, index = 0; bra < KINDS; bra++) {
        for (int ket = 0; ket <= bra; ket++, index++) {
            ClassBuild build = fock->build;
            build.bra = fock->list[bra];
            build.ket = fock->list[ket];
            build.tally += index;
            /* Each class starts on another rank, so that none always has the heaviest bra. */
            build.rank = (build.rank + index) % build.ranks;
            if (build.bra.count > 0 && build.ket.count > 0) {
                fock->kernels->add_class(device, &build);
            }
            device_event_record(device, fock->event[index + 1], STREAM_COMPUTE);
        }
    }
}

/* At each root, a multiplication and an FMA for an integral, and an FMA for an entry of each of the
 * three tables; then six FMAs for an integral. The roots themselves are not counted. */
static Work work_of(int index, Tally tally)
{
    const Momenta l = momenta_of_class(index);
    const double table = (l.a + 1) * (l.b + 1) * (l.c + 1) * (l.d + 1);
    const double flops =
        (double)tally.primitives * roots_of(l) * (3.0 * integrals_of(l) + 6 * table) +
        12.0 * (double)tally.quartets * integrals_of(l);
    return (Work){flops, 0, LIMIT_FP64};
}

/* A class's work is known only when it has run. */
static Status record_classes(Fock *fock, Phases *phases)
{
    Device *device = fock->exchange->device;

    TRY(device_copy_now(device, fock->tally, fock->build.tally, sizeof fock->tally));
    for (int bra = 0, index = 0; bra < KINDS; bra++) {
        for (int ket = 0; ket <= bra; ket++, index++) {
            if (phases != NULL && fock->list[bra].count > 0 && fock->list[ket].count > 0) {
                phase_add(phases, class_name(index),
                          device_event_seconds(device, fock->event[index], fock->event[index + 1]),
                          1, work_of(index, fock->tally[index]));
            }
        }
    }
    return STATUS_OK;
}

Status fock_build(Fock *fock, Phases *phases, Matrix density, Matrix coulomb, Matrix exchange)
{
    Device *device = fock->exchange->device;

    dense_multiply(device, 1, AS_IT_IS, fock->expansion, density, 0, fock->half);
    dense_multiply(device, 1, SECOND_ADJOINT, fock->half, fock->expansion, 0, fock->density);
    fock->kernels->measure_density(device, &fock->build.matrices);
    device_fill(device, fock->coulomb.data, 0, 2 * matrix_bytes(fock->coulomb));
    device_fill(device, fock->build.tally, 0, sizeof fock->tally);
    queue_classes(fock);
    if (fock->channel != NULL) {
        channel_load(fock->channel, fock->coulomb.data, 2 * matrix_bytes(fock->coulomb));
        TRY(channel_sum(fock->channel));
    }
    fock->kernels->add_transpose(device, fock->coulomb.data, fock->basis->working);
    fock->kernels->add_transpose(device, fock->exchange_matrix.data, fock->basis->working);
    fock_to_user(fock, fock->coulomb, coulomb);
    fock_to_user(fock, fock->exchange_matrix, exchange);
    return record_classes(fock, phases);
}
