#include "fock/side.h"

#include "base/memory.h"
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

/* At each root, a multiplication and an FMA for an integral, and an FMA for an entry of each of the
 * three tables; then six FMAs for an integral. The roots themselves are not counted. */
Work class_work(int index, Tally tally)
{
    const Momenta l = momenta_of_class(index);
    const double table = (l.a + 1) * (l.b + 1) * (l.c + 1) * (l.d + 1);
    const double flops =
        (double)tally.primitives * roots_of(l) * (3.0 * integrals_of(l) + 6 * table) +
        12.0 * (double)tally.quartets * integrals_of(l);
    return (Work){flops, 0, LIMIT_FP64};
}

static Device *device_of(const FockSide *side)
{
    return hybrid_device(side->hybrid, side->index);
}

static size_t square_bytes(const Matrices *matrices)
{
    return (size_t)matrices->functions * (size_t)matrices->functions * sizeof(double);
}

static void upload_pairs(FockSide *side, const Pairs *pairs)
{
    Device *device = device_of(side);
    const ShellPair *pair = device_upload(device, pairs->pair, pairs->start[KINDS], sizeof *pair);
    const PairBound *bound =
        device_upload(device, pairs->bound, pairs->start[KINDS], sizeof *bound);

    for (int kind = 0; kind < KINDS; kind++) {
        const int start = pairs->start[kind];
        int64_t length = 0;
        Quarter *interleaved = pairs_interleave(pairs, kind, &length);
        side->list[kind] = (PairList){pair + start,
                                      bound + start,
                                      device_upload(device, interleaved, length, sizeof(Quarter)),
                                      pairs->start[kind + 1] - start,
                                      {KIND_MOMENTA[kind][0], KIND_MOMENTA[kind][1]}};
        free(interleaved);
    }
    side->build.primitives =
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

Status side_create(FockSide *side, const Basis *basis, const Pairs *pairs, const RootTables *roots)
{
    Device *device = device_of(side);
    Matrices *matrices = &side->build.matrices;

    *matrices = (Matrices){basis->working, basis->shells, upload_shell_starts(device, basis)};
    matrices->density = side->density =
        hybrid_allocate(side->hybrid, side->index, square_bytes(matrices));
    matrices->coulomb = hybrid_allocate(side->hybrid, side->index, 2 * square_bytes(matrices));
    matrices->largest = device_allocate(
        device, MEMORY_DEVICE, (size_t)basis->shells * (size_t)basis->shells * sizeof(float));
    side->build.tally = device_allocate(device, MEMORY_DEVICE, sizeof side->tally);
    side->build.roots = upload_roots(device, roots, basis->highest_l);
    upload_pairs(side, pairs);
    for (int k = 0; k <= CLASSES; k++) {
        side->event[k] = device_event_create(device, true);
    }
    TRY(hybrid_status(side->hybrid));
    matrices->exchange = matrices->coulomb + (int64_t)basis->working * basis->working;
    return STATUS_OK;
}

void side_destroy(FockSide *side)
{
    for (int k = 0; k <= CLASSES && side->event[k] != NULL; k++) {
        device_event_destroy(device_of(side), side->event[k]);
    }
}

void side_build(FockSide *side, Deal deal, double screen)
{
    Device *device = device_of(side);
    ClassBuild build = side->build;

    build.screen = screen;
    side->took_part = true;
    side->kernels->measure_density(device, &build.matrices);
    device_fill(device, build.matrices.coulomb, 0, 2 * square_bytes(&build.matrices));
    device_fill(device, build.tally, 0, sizeof side->tally);
    device_event_record(device, side->event[0], STREAM_COMPUTE);
    for (int bra = 0, index = 0; bra < KINDS; bra++) {
        for (int ket = 0; ket <= bra; ket++, index++, build.tally++) {
            const Momenta l = momenta_of_class(index);
            const bool turned = IS_TURNED(l.a, l.b, l.c, l.d);
            build.bra = side->list[turned ? ket : bra];
            build.ket = side->list[turned ? bra : ket];
            build.higher_kind = bra;
            build.lower_kind = ket;
            /* Each class starts on another rank, so that none always has the heaviest bra. */
            build.deal = deal;
            build.deal.rank = (deal.rank + index) % deal.ranks;
            if (build.bra.count > 0 && build.ket.count > 0) {
                side->kernels->add_class(device, &build);
            }
            device_event_record(device, side->event[index + 1], STREAM_COMPUTE);
        }
    }
}

Status side_read_tally(FockSide *side)
{
    return device_copy_now(device_of(side), side->tally, side->build.tally, sizeof side->tally);
}

double side_class_seconds(const FockSide *side, int index)
{
    return device_event_seconds(device_of(side), side->event[index], side->event[index + 1]);
}
