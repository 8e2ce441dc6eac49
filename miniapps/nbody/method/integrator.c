/* The Hermite integrator with block time steps (Makino and Aarseth, 1992), as in phi-GRAPE.
 *
 * Each particle has its own step, a power of two, so that many fall due together as a block. A
 * step predicts all particles to the block's time, sums the forces on the block's particles,
 * corrects them, and chooses their next steps. Every rank holds all particles and sums over its
 * share of the sources, so one allreduce completes the forces. */
#include "nbody/method/integrator.h"

#include "base/memory.h"

#include <stdlib.h>

/* A block with this many pairs on each rank takes long enough to hide its messages behind. */
static const double PIPELINED_PAIRS = 1 << 27;
enum { PIPELINE_PARTS = 4 };

/* The pairs that a GPU sums in the time of a step's launches and allreduce, which is about 0.1 ms;
 * or 0.5 ms, where ranks take turns on one. */
enum { REPEATED_PAIRS = 1 << 25, REPEATED_PAIRS_ON_ONE_GPU = 1 << 28 };

static Work predict_work(const Cluster *cluster)
{
    const double read = 1 + 8 * (1 + 3 * cluster->order);
    const double written = (cluster->mixed ? 4 : 8) * point_words(cluster->order, cluster->mixed);

    return (Work){.bytes = (read + written) * (double)cluster->sources.count};
}

/* ---- One block step */

static Status sum_part(Integrator *it, Block block, Range part, CommRequest **request)
{
    const Cluster *cluster = &it->cluster;
    const int words = force_words(cluster->order);

    phase_begin(it->phases, "forces");
    TRY(force_loop_run(&it->forces, block, part));
    phase_end(it->phases, force_work(cluster, part.count));
    *request = comm_iallreduce(it->comm, cluster->forces + part.first * words, part.count * words);
    return STATUS_OK;
}

static void reduce_part(Integrator *it, Range part, CommRequest *request)
{
    phase_begin(it->phases, "reduce");
    comm_wait(request);
    phase_end(it->phases, (Work){.bytes = 8.0 * force_words(it->cluster.order) * (double)part.count,
                                 .limit = LIMIT_NONE});
}

/* Each rank sums over its own sources. The allreduce of one part overlaps the sum of the next. */
static Status forces_on_block(Integrator *it, Block block)
{
    const double pairs = (double)block.count * (double)it->cluster.massive / it->team->size;
    const bool pipelined = it->team->size > 1 && pairs >= PIPELINED_PAIRS;
    const int64_t parts = pipelined ? smaller(PIPELINE_PARTS, block.count) : 1;
    CommRequest *requests[2] = {NULL, NULL};

    TRY(sum_part(it, block, range_part(block.count, parts, 0), &requests[0]));
    for (int64_t k = 0; k < parts && it->team->size > 1; k++) {
        if (k + 1 < parts) {
            TRY(sum_part(it, block, range_part(block.count, parts, k + 1), &requests[(k + 1) % 2]));
        }
        reduce_part(it, range_part(block.count, parts, k), requests[k % 2]);
    }
    return device_status(it->device);
}

static void select_and_predict(Integrator *it, Block block)
{
    phase_begin(it->phases, "select");
    it->kernels->select(it->device, &it->cluster, block);
    phase_end(it->phases, NO_WORK);

    phase_begin(it->phases, "predict");
    predict_sources(it->device, &it->cluster, block);
    phase_end(it->phases, predict_work(&it->cluster));
}

static Status evaluate_block(Integrator *it, Block block)
{
    select_and_predict(it, block);
    return forces_on_block(it, block);
}

static Status read_schedule(Integrator *it)
{
    return device_copy_now(it->device, it->schedule, it->cluster.schedule, sizeof(Schedule));
}

static Status update_block(Integrator *it, Block block, Update update)
{
    phase_begin(it->phases, "correct");
    update_sinks(it->device, &it->cluster, block, update);
    phase_end(it->phases, NO_WORK);
    return read_schedule(it);
}

/* Advance the particles that are due next by one Hermite step. */
static Status advance_block(Integrator *it, Block block)
{
    TRY(evaluate_block(it, block));
    TRY(update_block(it, block, UPDATE_CORRECT));
    it->now = block.time;
    it->blocks++;
    it->steps += block.count;
    return STATUS_OK;
}

/* The same, for as long as the blocks stay small, with no help from the host. Every rank takes
 * these steps whole, over all the sources, since an allreduce would cost more than it saves. */
static Status advance_small_blocks(Integrator *it, int64_t stop)
{
    const PersistentRun *persistent = &it->schedule->persistent;
    Cluster whole = it->cluster;

    whole.sources = (Range){0, whole.massive};
    phase_begin(it->phases, "small blocks");
    it->kernels->run_small_blocks(it->device, &whole, it->now, stop);
    TRY(read_schedule(it));

    const Work work = force_work(&it->cluster, persistent->steps);
    phase_add(it->phases, "select", 1e-9 * (double)persistent->select_nanoseconds,
              persistent->blocks, NO_WORK);
    phase_add(it->phases, "predict and forces", 1e-9 * (double)persistent->force_nanoseconds,
              persistent->blocks, work);
    phase_add(it->phases, "correct", 1e-9 * (double)persistent->correct_nanoseconds,
              persistent->blocks, NO_WORK);
    phase_end(it->phases, work);
    hybrid_declare(it->forces.hybrid, PRIMARY,
                   (DeviceTally){.work = force_pairs(&it->cluster, persistent->steps),
                                 .seconds = 1e-9 * (double)persistent->force_nanoseconds});
    it->now = persistent->now;
    it->blocks += persistent->blocks;
    it->steps += persistent->steps;
    return STATUS_OK;
}

Status integrator_advance(Integrator *it, int64_t stop)
{
    const Block block = schedule_next_block(it->schedule, it->now);

    if (block.count <= it->cluster.small_block) {
        return advance_small_blocks(it, stop);
    }
    return advance_block(it, block);
}

/* ---- The start */

static Block everyone(const Integrator *it)
{
    return (Block){.count = it->cluster.count};
}

Status integrator_balance(Integrator *it)
{
    select_and_predict(it, everyone(it));
    return force_loop_balance(&it->forces, everyone(it));
}

Status integrator_evaluate(Integrator *it)
{
    it->evaluations++;
    return evaluate_block(it, everyone(it));
}

Status integrator_start(Integrator *it)
{
    /* Snap depends on the accelerations, so the sixth order takes two passes. */
    for (int pass = 1; pass < it->cluster.order / 2 && it->schedule->fault == 0; pass++) {
        TRY(integrator_evaluate(it));
        TRY(update_block(it, everyone(it), UPDATE_BEGIN));
    }
    return STATUS_OK;
}

Status integrator_load(Integrator *it, const Body *bodies)
{
    it->now = it->blocks = it->steps = it->evaluations = 0;
    TRY(storage_upload(&it->cluster, it->device, bodies));
    return read_schedule(it);
}

double integrator_pairs(const Integrator *it)
{
    const double massive = (double)it->cluster.massive;
    const double sinks = (double)it->steps + (double)it->evaluations * (double)it->cluster.count;
    const double massive_sinks =
        (double)(it->steps - it->schedule->massless_steps) + (double)it->evaluations * massive;

    return sinks * massive - massive_sinks;
}

static bool is_same_on_all_ranks(const Team *team, double value)
{
    return team_allreduce_min(team, value) == team_allreduce_max(team, value);
}

/* The most sinks that the device steps on its own. The ranks' copies must stay the same to the bit,
 * and the order of a sum depends on the size of the GPU. Collective. */
static int64_t largest_small_block(const Integrator *it)
{
    const bool is_able = it->kernels->run_small_blocks != NULL &&
                         device_can_sync_grid(it->device) &&
                         !hybrid_insists_on_cpu(it->forces.hybrid);
    const int64_t pairs = it->comm->shares_gpus ? REPEATED_PAIRS_ON_ONE_GPU : REPEATED_PAIRS;

    if (!team_allreduce_and(it->team, is_able) ||
        !is_same_on_all_ranks(it->team, device_processors(it->device))) {
        return 0;
    }
    return it->team->size == 1 ? it->cluster.small_block
                               : smaller(it->cluster.small_block, pairs / it->cluster.count);
}

static Status plan_small_blocks(Integrator *it)
{
    const size_t count = (size_t)it->cluster.small_block + 1;
    Tiling *tilings = memory_small(count, sizeof *tilings);

    it->kernels->plan_small_blocks(it->device, &it->cluster, tilings);
    const Status status =
        device_copy_now(it->device, it->cluster.tilings, tilings, count * sizeof *tilings);
    free(tilings);
    return status;
}

Status integrator_create(Integrator *it, Communicator *comm, Hybrid *hybrid,
                         const void *const kernels[2], Phases *phases)
{
    const size_t force_bytes =
        (size_t)(it->cluster.count * force_words(it->cluster.order)) * sizeof(double);

    it->team = comm->team;
    it->device = comm->device;
    it->kernels = kernels[device_backend(it->device)];
    it->phases = phases;
    it->schedule = device_allocate(it->device, MEMORY_PINNED, sizeof(Schedule));
    it->comm = comm;
    comm_reserve(comm, 2, force_bytes);
    TRY(storage_allocate(&it->cluster, hybrid, PRIMARY));
    TRY(force_loop_create(&it->forces, hybrid, &it->cluster, kernels));
    it->cluster.small_block = largest_small_block(it);
    return it->cluster.small_block > 0 ? plan_small_blocks(it) : STATUS_OK;
}
