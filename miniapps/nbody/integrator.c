#include "integrator.h"

#include "base/memory.h"

#include <stdlib.h>

/* A block with this many pairs on each rank takes long enough to hide its messages behind. */
static const double PIPELINED_PAIRS = 1 << 27;
enum { PIPELINE_PARTS = 4 };

static Work predict_work(const Cluster *cluster)
{
    const double read = 1 + 8 * (1 + 3 * cluster->order);
    const double written = (cluster->mixed ? 4 : 8) * point_words(cluster->order, cluster->mixed);

    return (Work){.bytes = (read + written) * (double)cluster->sources.count};
}

/* ---- One block step */

static Status sum_part(Integrator *it, Block block, Range part, Channel *channel)
{
    const Cluster *cluster = &it->cluster;
    const int words = force_words(cluster->order);

    phase_begin(it->phases, "forces");
    TRY(force_loop_run(&it->forces, block, part));
    phase_end(it->phases, force_work(cluster, part.count));
    if (channel != NULL) {
        channel_load(channel, cluster->forces + part.first * words,
                     (size_t)(part.count * words) * sizeof(double));
    }
    return STATUS_OK;
}

static Status reduce_part(Integrator *it, Range part, Channel *channel)
{
    TRY(channel_wait(channel));
    phase_begin_on_host(it->phases, "reduce");
    TRY(channel_sum(channel));
    phase_end(it->phases, (Work){.bytes = 8.0 * force_words(it->cluster.order) * (double)part.count,
                                 .limit = LIMIT_NONE});
    return STATUS_OK;
}

/* Each rank sums over its own sources, and the ranks add up one part while summing the next. */
static Status forces_on_block(Integrator *it, Block block)
{
    const double pairs = (double)block.count * (double)it->cluster.massive / it->team->size;
    const bool pipelined = it->team->size > 1 && pairs >= PIPELINED_PAIRS;
    const int64_t parts = pipelined ? smaller(PIPELINE_PARTS, block.count) : 1;

    TRY(sum_part(it, block, range_part(block.count, parts, 0), it->channels[0]));
    for (int64_t k = 0; k < parts && it->team->size > 1; k++) {
        if (k + 1 < parts) {
            TRY(sum_part(it, block, range_part(block.count, parts, k + 1),
                         it->channels[(k + 1) % 2]));
        }
        TRY(reduce_part(it, range_part(block.count, parts, k), it->channels[k % 2]));
    }
    return STATUS_OK;
}

static void select_and_predict(Integrator *it, Block block)
{
    phase_begin(it->phases, "select");
    it->kernels->select(it->device, &it->cluster, block);
    phase_end(it->phases, NO_WORK);

    phase_begin(it->phases, "predict");
    it->kernels->predict(it->device, &it->cluster, block);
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
    it->kernels->update(it->device, &it->cluster, block, update);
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

/* The same, for as long as the blocks stay small, with no help from the host. */
static Status advance_small_blocks(Integrator *it, int64_t stop)
{
    const Stint *stint = &it->schedule->stint;

    phase_begin(it->phases, "small blocks");
    it->kernels->run_small_blocks(it->device, &it->cluster, it->now, stop);
    TRY(read_schedule(it));

    const Work work = force_work(&it->cluster, stint->steps);
    phase_add(it->phases, "select", 1e-9 * (double)stint->select_nanoseconds, stint->blocks,
              NO_WORK);
    phase_add(it->phases, "predict and forces", 1e-9 * (double)stint->force_nanoseconds,
              stint->blocks, work);
    phase_add(it->phases, "correct", 1e-9 * (double)stint->correct_nanoseconds, stint->blocks,
              NO_WORK);
    phase_end(it->phases, work);
    hybrid_declare(it->forces.hybrid, HOME,
                   (SideTally){force_pairs(&it->cluster, stint->steps),
                               1e-9 * (double)stint->force_nanoseconds});
    it->now = stint->now;
    it->blocks += stint->blocks;
    it->steps += stint->steps;
    return STATUS_OK;
}

static bool steps_on_its_own(const Integrator *it)
{
    return it->kernels->run_small_blocks != NULL && it->team->size == 1 &&
           device_can_sync_grid(it->device) && !hybrid_insists_on_cpu(it->forces.hybrid);
}

Status integrator_advance(Integrator *it, int64_t stop)
{
    const Block block = schedule_next_block(it->schedule, it->now);

    if (steps_on_its_own(it) && block.count <= it->cluster.small_block) {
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

Status integrator_create(Integrator *it, const Exchange *exchange, Hybrid *hybrid,
                         const void *const kernels[2], Phases *phases)
{
    const size_t force_bytes =
        (size_t)(it->cluster.count * force_words(it->cluster.order)) * sizeof(double);

    it->team = exchange->team;
    it->device = exchange->device;
    it->kernels = kernels[device_backend(it->device)];
    it->phases = phases;
    it->schedule = device_allocate(it->device, MEMORY_PINNED, sizeof(Schedule));
    for (int k = 0; k < 2 && it->team->size > 1; k++) {
        it->channels[k] = channel_create(exchange, force_bytes);
    }
    TRY(storage_allocate(&it->cluster, hybrid, HOME));
    TRY(force_loop_create(&it->forces, hybrid, &it->cluster, kernels));
    return steps_on_its_own(it) ? plan_small_blocks(it) : STATUS_OK;
}

void integrator_destroy(Integrator *it)
{
    channel_destroy(it->channels[0]);
    channel_destroy(it->channels[1]);
}
