#include "force_loop.h"

double force_pairs(const Cluster *cluster, int64_t sinks)
{
    const double others = (double)(cluster->massive - 1) / (double)larger(cluster->massive, 1);

    return (double)sinks * (double)cluster->sources.count * others;
}

/* The conventional counts (Nitadori and Makino 2008), in which a square root and a division weigh
 * about 10 each. */
Work force_work(const Cluster *cluster, int64_t sinks)
{
    return (Work){.flops = force_pairs(cluster, sinks) * (cluster->order == 4 ? 60 : 97),
                  .limit = cluster->mixed ? LIMIT_FP32 : LIMIT_FP64};
}

Status force_loop_create(ForceLoop *loop, Hybrid *hybrid, const Cluster *home,
                         const void *const kernels[2])
{
    loop->hybrid = hybrid;
    loop->home = home;
    for (int side = 0; side < hybrid_sides(hybrid); side++) {
        loop->kernels[side] = kernels[device_backend(hybrid_device(hybrid, side))];
        if (side != HOME) {
            loop->copy[side] = *home;
            TRY(storage_allocate(&loop->copy[side], hybrid, side));
        }
    }
    return STATUS_OK;
}

typedef struct {
    ForceLoop *loop;
    Block block;
    int64_t first; /* the place in the block of the loop's index 0 */
} Call;

static void sum_away_from_home(const ForceLoop *loop, int side, Block block, Range part)
{
    Device *device = hybrid_device(loop->hybrid, side);
    const Cluster *copy = &loop->copy[side];
    const int words = force_words(copy->order);

    storage_fetch(copy, loop->hybrid, side, loop->home, part);
    loop->kernels[side]->predict(device, copy, block);
    loop->kernels[side]->forces(device, copy, block, part);
    hybrid_deliver(loop->hybrid, side, loop->home->forces + part.first * words,
                   copy->forces + part.first * words,
                   (size_t)(part.count * words) * sizeof(double));
}

static void sum_on_side(void *context, int side, Range indices)
{
    const Call *call = context;
    const ForceLoop *loop = call->loop;
    const Range part = {call->first + indices.first, indices.count};

    if (side == HOME) {
        loop->kernels[HOME]->forces(hybrid_device(loop->hybrid, HOME), loop->home, call->block,
                                    part);
    } else {
        sum_away_from_home(loop, side, call->block, part);
    }
    hybrid_declare(loop->hybrid, side, (SideTally){force_pairs(loop->home, part.count)});
}

Status force_loop_run(ForceLoop *loop, Block block, Range part)
{
    return hybrid_run(loop->hybrid,
                      (Loop){part.count, sum_on_side, &(Call){loop, block, part.first}});
}

Status force_loop_balance(ForceLoop *loop, Block block)
{
    return hybrid_balance(loop->hybrid, (Loop){block.count, sum_on_side, &(Call){loop, block, 0}});
}
