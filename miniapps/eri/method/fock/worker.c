/* One device's part of a build. Quartets are grouped in classes by their four angular momenta,
 * since each class has a kernel of its own. The classes run one after another, with an event
 * between them, so that each gets its own time and flop count. */
#include "eri/method/fock/worker.h"

#include "base/memory.h"
#include "eri/kernels/elementwise.h"
#include "eri/kernels/rys.h"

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
    return (Momenta){
        .a = KIND_MOMENTA[bra][0], .b = KIND_MOMENTA[bra][1], .c = ket[0], .d = ket[1]};
}

const char *class_name(int index)
{
    static char names[CLASSES][8];
    const Momenta l = momenta_of_class(index);

    snprintf(names[index], sizeof names[index], "(%c%c|%c%c)", "spdf"[l.a], "spdf"[l.b],
             "spdf"[l.c], "spdf"[l.d]);
    return names[index];
}

/* At each root, a multiplication and an FMA for an integral, and an FMA for an entry of each of the
 * three tables; then six FMAs for an integral. The roots themselves are not counted. */
Work class_work(int index, Tally tally)
{
    const Momenta l = momenta_of_class(index);
    const double table = (l.a + 1) * (l.b + 1) * (l.c + 1) * (l.d + 1);
    const double flops =
        (double)tally.primitives * roots_of(l) * (3.0 * integrals_of(l) + 6 * table) +
        12.0 * (double)tally.quartets * integrals_of(l);
    return (Work){.flops = flops, .bytes = 0, .limit = LIMIT_FP64};
}

static Device *device_of(const FockWorker *worker)
{
    return hybrid_device(worker->hybrid, worker->index);
}

static size_t square_bytes(const Matrices *matrices)
{
    return (size_t)matrices->functions * (size_t)matrices->functions * sizeof(double);
}

static void upload_pairs(FockWorker *worker, const Pairs *pairs)
{
    Device *device = device_of(worker);
    const ShellPair *pair = device_upload(device, pairs->pair, pairs->start[KINDS], sizeof *pair);
    const PairBound *bound =
        device_upload(device, pairs->bound, pairs->start[KINDS], sizeof *bound);

    for (int kind = 0; kind < KINDS; kind++) {
        const int start = pairs->start[kind];
        int64_t length = 0;
        Quarter *interleaved = pairs_interleave(pairs, kind, &length);
        worker->list[kind] =
            (PairList){.pair = pair + start,
                       .bound = bound + start,
                       .interleaved = device_upload(device, interleaved, length, sizeof(Quarter)),
                       .count = pairs->start[kind + 1] - start,
                       .l = {KIND_MOMENTA[kind][0], KIND_MOMENTA[kind][1]}};
        free(interleaved);
    }
    worker->build.primitives =
        device_upload(device, pairs->primitive, pairs->primitives, sizeof(Primitive));
}

static RootTables upload_roots(Device *device, const RootTables *roots, int highest_l)
{
    RootTables copy = *roots;

    for (int count = 1; count <= 2 * highest_l + 1; count++) {
        copy.near[count] =
            device_upload(device, roots->near[count], root_table_length(count), sizeof(Root));
    }
    copy.anchors = device_upload(device, roots->anchors, FEW_ROOTS * ANCHORS, sizeof(Anchor));
    return copy;
}

static const int *upload_shell_starts(Device *device, const Basis *basis)
{
    int *start = memory_small((size_t)basis->shells + 1, sizeof *start);

    for (const Shell *shell = basis->shell; shell < basis->shell + basis->shells; shell++) {
        start[shell->place + 1] = shell->first + COMPONENTS(shell->l);
    }
    const int *copy = device_upload(device, start, basis->shells + 1, sizeof *start);
    free(start);
    return copy;
}

Status worker_create(FockWorker *worker, const Basis *basis, const Pairs *pairs,
                     const RootTables *roots)
{
    Device *device = device_of(worker);
    Matrices *matrices = &worker->build.matrices;

    *matrices = (Matrices){.functions = basis->working,
                           .shells = basis->shells,
                           .shell_start = upload_shell_starts(device, basis)};
    matrices->density = worker->density =
        hybrid_allocate(worker->hybrid, worker->index, square_bytes(matrices));
    matrices->coulomb = hybrid_allocate(worker->hybrid, worker->index, square_bytes(matrices));
    matrices->exchange = hybrid_allocate(worker->hybrid, worker->index, square_bytes(matrices));
    matrices->largest = device_allocate(
        device, MEMORY_DEVICE, (size_t)basis->shells * (size_t)basis->shells * sizeof(float));
    worker->build.tally = device_allocate(device, MEMORY_DEVICE, sizeof worker->tally);
    worker->build.roots = upload_roots(device, roots, basis->highest_l);
    upload_pairs(worker, pairs);
    for (int k = 0; k <= CLASSES; k++) {
        worker->event[k] = device_event_create(device, true);
    }
    return hybrid_status(worker->hybrid);
}

void worker_destroy(FockWorker *worker)
{
    for (int k = 0; k <= CLASSES && worker->event[k] != NULL; k++) {
        device_event_destroy(device_of(worker), worker->event[k]);
    }
}

void worker_build(FockWorker *worker, BraShare share, double screen)
{
    Device *device = device_of(worker);
    ClassBuild build = worker->build;

    build.screen = screen;
    worker->took_part = true;
    FOR_EACH_2D(device, bound_density, build.matrices.shells, build.matrices.shells,
                &build.matrices);
    device_fill(device, build.matrices.coulomb, 0, square_bytes(&build.matrices));
    device_fill(device, build.matrices.exchange, 0, square_bytes(&build.matrices));
    device_fill(device, build.tally, 0, sizeof worker->tally);
    device_event_record(device, worker->event[0], STREAM_COMPUTE);
    for (int bra = 0, index = 0; bra < KINDS; bra++) {
        for (int ket = 0; ket <= bra; ket++, index++, build.tally++) {
            const Momenta l = momenta_of_class(index);
            const bool swapped = IS_SWAPPED(l.a, l.b, l.c, l.d);
            build.bra = worker->list[swapped ? ket : bra];
            build.ket = worker->list[swapped ? bra : ket];
            build.higher_kind = bra;
            build.lower_kind = ket;
            /* Each class starts on another rank, so that none always has the heaviest bra. */
            build.share = share;
            build.share.rank = (share.rank + index) % share.ranks;
            if (build.bra.count > 0 && build.ket.count > 0) {
                worker->kernels->add_class(device, &build);
            }
            device_event_record(device, worker->event[index + 1], STREAM_COMPUTE);
        }
    }
}

Status worker_read_tally(FockWorker *worker)
{
    return device_copy_now(device_of(worker), worker->tally, worker->build.tally,
                           sizeof worker->tally);
}

double worker_class_seconds(const FockWorker *worker, int index)
{
    return device_event_seconds(device_of(worker), worker->event[index], worker->event[index + 1]);
}
