/* A direct Fock build: the two-electron integrals are computed, contracted with the density, and
 * thrown away.
 *
 * The density is first expanded in Cartesian working functions. Each device then runs through
 * the classes of shell quartets for its share of the bras, and adds into its own J and K. Those
 * are summed over the devices, and by an allreduce over the ranks. Only unique quartets are
 * computed, so the transposes are added at the end. */
#include "eri/method/fock/fock.h"

#include "base/memory.h"
#include "eri/kernels/elementwise.h"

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
    Device *device = fock->comm->device;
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

static Status create_workers(Fock *fock, const RootTables *roots)
{
    Pairs pairs = pairs_create(fock->basis, roots, fock->screen);
    Status status = STATUS_OK;

    fock->worker = memory_small((size_t)hybrid_device_count(fock->hybrid), sizeof(FockWorker));
    for (int k = 0; k < hybrid_device_count(fock->hybrid) && status == STATUS_OK; k++) {
        fock->worker[k] = (FockWorker){.hybrid = fock->hybrid, .index = k};
        status = worker_create(&fock->worker[k], fock->basis, &pairs, roots);
    }
    pairs_free(&pairs);
    return status;
}

Status fock_create(Fock *fock, const RootTables *roots)
{
    Device *device = fock->comm->device;
    const int order = fock->basis->working;

    TRY(create_workers(fock, roots));
    fock_use_kernels(fock, fock->kernels);
    fock->density = matrix_at(fock->worker[PRIMARY].density, order, order, 1);
    fock->coulomb = matrix_at(fock->worker[PRIMARY].build.matrices.coulomb, order, order, 1);
    fock->exchange = matrix_at(fock->worker[PRIMARY].build.matrices.exchange, order, order, 1);
    fock->half = new_matrix(device, order, fock->basis->functions);
    for (int k = PRIMARY + 1; k < hybrid_device_count(fock->hybrid); k++) {
        for (int matrix = 0; matrix < 2; matrix++) {
            fock->delivered[k][matrix] =
                device_allocate(device, MEMORY_DEVICE, matrix_bytes(fock->coulomb));
        }
    }
    comm_reserve(fock->comm, 1, matrix_bytes(fock->coulomb));
    return upload_expansion(fock);
}

void fock_destroy(Fock *fock)
{
    for (int k = 0; fock->worker != NULL && k < hybrid_device_count(fock->hybrid); k++) {
        worker_destroy(&fock->worker[k]);
    }
    free(fock->worker);
}

void fock_use_kernels(Fock *fock, const void *const *kernels)
{
    fock->kernels = kernels;
    for (int k = 0; k < hybrid_device_count(fock->hybrid); k++) {
        fock->worker[k].kernels = kernels[device_backend(hybrid_device(fock->hybrid, k))];
    }
}

void fock_to_user(const Fock *fock, Matrix in, Matrix out)
{
    dense_gemm(fock->comm->device, 1, NO_TRANSPOSE, in, fock->expansion, 0, fock->half);
    dense_gemm(fock->comm->device, 1, TRANSPOSE_A, fock->expansion, fock->half, 0, out);
}

static void load_density(Fock *fock, Matrix density)
{
    Device *device = fock->comm->device;

    dense_gemm(device, 1, NO_TRANSPOSE, fock->expansion, density, 0, fock->half);
    dense_gemm(device, 1, TRANSPOSE_B, fock->half, fock->expansion, 0, fock->density);
}

static void build_on_device(void *context, int index, Range slices)
{
    Fock *fock = context;
    FockWorker *worker = &fock->worker[index];
    const Team *team = fock->comm->team;
    const size_t bytes = matrix_bytes(fock->density);

    if (index != PRIMARY) {
        hybrid_fetch(fock->hybrid, index, worker->density, fock->density.data, bytes);
    }
    worker_build(worker,
                 (BraShare){.rank = team->rank,
                            .ranks = team->size,
                            .first_slice = (int)slices.first,
                            .slices = (int)slices.count},
                 fock->screen);
    if (index != PRIMARY) {
        hybrid_deliver(fock->hybrid, index, fock->delivered[index][0],
                       worker->build.matrices.coulomb, bytes);
        hybrid_deliver(fock->hybrid, index, fock->delivered[index][1],
                       worker->build.matrices.exchange, bytes);
    }
}

Status fock_balance(Fock *fock, Matrix density)
{
    load_density(fock, density);
    return hybrid_balance(fock->hybrid,
                          (Loop){.count = SLICES, .body = build_on_device, .context = fock});
}

/* Leaves this rank's J and K on the primary device. */
static Status build_on_all_devices(Fock *fock)
{
    Device *device = fock->comm->device;
    const Matrix sums[2] = {fock->coulomb, fock->exchange};

    for (int k = 0; k < hybrid_device_count(fock->hybrid); k++) {
        fock->worker[k].took_part = false;
    }
    TRY(hybrid_run(fock->hybrid, (Loop){SLICES, build_on_device, fock}));
    for (int matrix = 0; matrix < 2; matrix++) {
        const Matrix sum = sums[matrix];
        if (!fock->worker[PRIMARY].took_part) {
            device_fill(device, sum.data, 0, matrix_bytes(sum));
        }
        for (int k = PRIMARY + 1; k < hybrid_device_count(fock->hybrid); k++) {
            if (fock->worker[k].took_part) {
                FOR_EACH(device, axpy, sum.rows * sum.columns,
                         &(AxpyArgs){.a = 1, .x = fock->delivered[k][matrix], .y = sum.data});
            }
        }
    }
    return STATUS_OK;
}

/* A class takes as long as its slowest device, and its work is known only when it has run. */
static void record_class(Fock *fock, Phases *phases, int index)
{
    Tally *sum = &fock->tally[index];
    double seconds = 0;

    *sum = (Tally){.quartets = 0, .primitives = 0};
    for (int k = 0; k < hybrid_device_count(fock->hybrid); k++) {
        const FockWorker *worker = &fock->worker[k];
        if (worker->took_part) {
            const Tally own = worker->tally[index];
            *sum = (Tally){.quartets = sum->quartets + own.quartets,
                           .primitives = sum->primitives + own.primitives};
            seconds = fmax(seconds, worker_class_seconds(worker, index));
            hybrid_declare(fock->hybrid, k, (DeviceTally){.work = (double)own.quartets});
        }
    }
    if (phases != NULL) {
        phase_add(phases, class_name(index), seconds, 1, class_work(index, *sum));
    }
}

static Status record_classes(Fock *fock, Phases *phases)
{
    const PairList *list = fock->worker[PRIMARY].list;

    for (int k = 0; k < hybrid_device_count(fock->hybrid); k++) {
        TRY(worker_read_tally(&fock->worker[k]));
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

/* From this rank's unique quartets to the whole matrix in the user's functions. Collective. */
static void complete_matrix(const Fock *fock, Matrix sum, Matrix out)
{
    comm_allreduce(fock->comm, sum.data, sum.rows * sum.columns);
    FOR_EACH_2D(fock->comm->device, symmetrise, sum.rows, sum.columns,
                &(SymmetriseArgs){.matrix = sum.data, .order = sum.rows});
    fock_to_user(fock, sum, out);
}

Status fock_build(Fock *fock, Phases *phases, Matrix density, Matrix coulomb, Matrix exchange)
{
    load_density(fock, density);
    TRY(build_on_all_devices(fock));
    complete_matrix(fock, fock->coulomb, coulomb);
    complete_matrix(fock, fock->exchange, exchange);
    return record_classes(fock, phases);
}
