/* The RI-MP2 energy, as CP2K computes it:
 *
 *   E = - sum over i, j, a, b of V (2 V - X) / D        V = B_i^T B_j, for each pair i <= j
 *
 * One GEMM gives the integrals of a block of pairs, and a kernel reduces them to energies. A
 * rank first does the pairs among its own orbitals. The orbitals of the next half of the ranks
 * then pass round a ring, a group at a time, and each group travels while the last one is
 * multiplied. */
#include "dense/method/correlation/correlation.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

double mp2_weight(int a)
{
    const double centred = random_uniforms(0, (uint64_t)a, 0).value[0] - 0.5;
    return centred + copysign(0.5, centred);
}

/* One pair's DGEMM is too small to fill a GPU. A block of integrals may take a twentieth of B, and
 * the two received groups an eighth. */
MemoryNeeds mp2_plan(Correlation *correlation, int64_t ranks)
{
    const Tensor *tensor = &correlation->tensor;
    const double max_own = (double)divide_up(tensor->occupied, ranks);
    const double fitting =
        fmin(sqrt(0.05 * tensor->auxiliary * max_own / tensor->virtuals), max_own / 16);
    const int group = correlation->mp2.group = correlation->tuned ? (int)fmax(fitting, 1) : 1;
    const int64_t side = (int64_t)group * tensor->virtuals;

    return (MemoryNeeds){
        .scratch = side * side,
        .bytes = (ranks > 1 ? 2.0 * group * (double)slab_elements(tensor) * sizeof(double) : 0) +
                 max_own * tensor->occupied * sizeof(PairSums)};
}

static size_t sums_bytes(const Correlation *correlation)
{
    return (size_t)(correlation->own.count * correlation->tensor.occupied) * sizeof(PairSums);
}

void mp2_create(Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;
    Communicator *comm = correlation->comm;
    Device *device = comm->device;
    Mp2 *mp2 = &correlation->mp2;
    const size_t group_bytes = (size_t)(mp2->group * slab_elements(tensor)) * sizeof(double);
    double *weights = memory_small((size_t)tensor->virtuals, sizeof *weights);

    for (int a = 0; a < tensor->virtuals; a++) {
        weights[a] = mp2_weight(a);
    }
    mp2->weights = device_upload(device, weights, tensor->virtuals, sizeof(double));
    free(weights);
    mp2->occupied_energies =
        device_upload(device, tensor->occupied_energies, tensor->occupied, sizeof(double));
    mp2->virtual_energies =
        device_upload(device, tensor->virtual_energies, tensor->virtuals, sizeof(double));
    mp2->sums = device_allocate(device, MEMORY_DEVICE, sums_bytes(correlation));
    mp2->result = device_allocate(device, MEMORY_PINNED, sums_bytes(correlation));
    if (comm->team->size > 1) {
        mp2->received[0] = device_allocate(device, MEMORY_DEVICE, group_bytes);
        mp2->received[1] = device_allocate(device, MEMORY_DEVICE, group_bytes);
        comm_reserve(comm, 2, group_bytes);
    }
}

double mp2_flops(const Correlation *correlation)
{
    const Tensor *tensor = &correlation->tensor;

    return tensor->occupied * (tensor->occupied + 1.0) * tensor->virtuals *
           (double)slab_elements(tensor);
}

static double *own_slab(const Correlation *correlation, int64_t orbital)
{
    return correlation->b.data +
           (orbital - correlation->own.first) * slab_elements(&correlation->tensor);
}

/* Every own orbital of `is` with every one of `js`, whose integrals are at `slabs`. */
static void do_block(const Correlation *correlation, Range is, Range js, double *slabs)
{
    const Tensor *tensor = &correlation->tensor;
    const Mp2 *mp2 = &correlation->mp2;
    Device *device = correlation->comm->device;
    const Matrix left = matrix_at(own_slab(correlation, is.first), tensor->auxiliary,
                                  is.count * tensor->virtuals, 1);
    const Matrix right = matrix_at(slabs, tensor->auxiliary, js.count * tensor->virtuals, 1);
    const PairBlock block = {
        .integrals = matrix_at(correlation->scratch, left.columns, right.columns, 1),
        .virtuals = tensor->virtuals,
        .count = {(int)is.count, (int)js.count},
        .occupied = {mp2->occupied_energies + is.first, mp2->occupied_energies + js.first},
        .virtual_energies = mp2->virtual_energies,
        .weights = mp2->weights,
        .sums = mp2->sums + (is.first - correlation->own.first) * tensor->occupied + js.first,
        .sums_stride = tensor->occupied};

    phase_begin(correlation->phases, "pair integrals");
    dense_gemm(device, 1, TRANSPOSE_A, left, right, 0, block.integrals);
    phase_end(correlation->phases,
              (Work){.flops = 2.0 * (double)(left.columns * right.columns) * tensor->auxiliary,
                     .bytes = 0,
                     .limit = LIMIT_DGEMM});
    phase_begin(correlation->phases, "pair energies");
    correlation->kernels->sum_pairs(device, &block);
    phase_end(
        correlation->phases,
        (Work){.flops = 0, .bytes = (double)matrix_bytes(block.integrals), .limit = LIMIT_FP64});
}

static Range group_in(const Mp2 *mp2, Range orbitals, int64_t index)
{
    const int64_t skipped = smaller(index * mp2->group, orbitals.count);
    return (Range){orbitals.first + skipped, smaller(mp2->group, orbitals.count - skipped)};
}

/* The orbitals that one rank pairs at one step. */
typedef struct {
    int shift; /* how many ranks further on the remote orbitals are */
    Range own, remote;
} RingStep;

static int steps_a_shift(const Correlation *correlation)
{
    return (int)divide_up(divide_up(correlation->tensor.occupied, correlation->comm->team->size),
                          correlation->mp2.group);
}

static RingStep ring_step_at(const Correlation *correlation, int rank, int step)
{
    const int ranks = correlation->comm->team->size, shift = step / steps_a_shift(correlation);
    const int other = (rank + shift) % ranks;
    Range own = range_part(correlation->tensor.occupied, ranks, rank);
    Range remote = range_part(correlation->tensor.occupied, ranks, other);

    /* Opposite ranks send to each other, so they divide the lower one's orbitals between them. */
    if (2 * shift == ranks && rank < other) {
        own.count /= 2;
    } else if (2 * shift == ranks) {
        remote = (Range){remote.first + remote.count / 2, remote.count - remote.count / 2};
    }
    return (RingStep){.shift = shift,
                      .own = own,
                      .remote =
                          group_in(&correlation->mp2, remote, step % steps_a_shift(correlation))};
}

static void multiply_ring_step(const Correlation *correlation, int step)
{
    const Mp2 *mp2 = &correlation->mp2;
    RingStep ring = ring_step_at(correlation, correlation->comm->team->rank, step);
    const int64_t end = ring.remote.first + ring.remote.count;
    double *slabs =
        ring.shift > 0 ? mp2->received[step % 2] : own_slab(correlation, ring.remote.first);

    if (ring.shift == 0) {
        ring.own.count = ring.remote.first - ring.own.first;
        for (int64_t i = ring.remote.first; i < end; i++) {
            do_block(correlation, (Range){i, 1}, (Range){i, end - i}, own_slab(correlation, i));
        }
    }
    for (int64_t k = 0; k < divide_up(ring.own.count, mp2->group) && ring.remote.count > 0; k++) {
        do_block(correlation, group_in(mp2, ring.own, k), ring.remote, slabs);
    }
}

/* Multiplies one step's orbitals, while the next step's travel. */
static void multiply_and_shift(const Correlation *correlation, int step)
{
    enum { TAG = 1 };
    const Mp2 *mp2 = &correlation->mp2;
    const Team *team = correlation->comm->team;
    const size_t slab_bytes = (size_t)slab_elements(&correlation->tensor) * sizeof(double);
    const RingStep coming = ring_step_at(correlation, team->rank, step + 1);
    const int destination = (team->rank - coming.shift + team->size) % team->size;
    const Range going = ring_step_at(correlation, destination, step + 1).remote;
    CommRequest *request = comm_isendrecv(
        correlation->comm,
        ONE_MESSAGE(own_slab(correlation, going.first), (size_t)going.count * slab_bytes,
                    destination, TAG),
        ONE_MESSAGE(mp2->received[(step + 1) % 2], (size_t)coming.remote.count * slab_bytes,
                    (team->rank + coming.shift) % team->size, TAG));

    multiply_ring_step(correlation, step);
    comm_start(correlation->comm);
    phase_begin(correlation->phases, "messages");
    comm_wait(request);
    phase_end(correlation->phases, NO_WORK);
}

Status mp2_run(Correlation *correlation)
{
    Mp2 *mp2 = &correlation->mp2;
    const Team *team = correlation->comm->team;
    Device *device = correlation->comm->device;
    const int occupied = correlation->tensor.occupied;
    const int steps = (team->size / 2 + 1) * steps_a_shift(correlation);
    double totals[2] = {0, 0};

    device_fill(device, mp2->sums, 0, sums_bytes(correlation));
    for (int step = 0; step < steps; step++) {
        if (step + 1 >= steps_a_shift(correlation) && step + 1 < steps) {
            multiply_and_shift(correlation, step);
        } else {
            multiply_ring_step(correlation, step);
        }
    }
    TRY(device_copy_now(device, mp2->result, mp2->sums, sums_bytes(correlation)));
    for (int64_t pair = 0; pair < correlation->own.count * occupied; pair++) {
        const int orders = correlation->own.first + pair / occupied == pair % occupied ? 1 : 2;
        totals[0] += orders * mp2->result[pair].direct;
        totals[1] += orders * mp2->result[pair].exchange;
    }
    team_allreduce(team, REDUCE_SUM, totals, COUNT_OF(totals));
    mp2->direct = totals[0];
    mp2->exchange = totals[1];
    return STATUS_OK;
}
