/* The force sum as a hybrid loop over a block's sinks. The primary device works in place. Each
 * other device fetches the particles, predicts its own copy of the sources, sums its part, and
 * delivers the forces. */
#include "nbody/method/force_loop.h"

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

Status force_loop_create(ForceLoop *loop, Hybrid *hybrid, const Cluster *primary,
                         const void *const kernels[2])
{
    loop->hybrid = hybrid;
    loop->primary = primary;
    for (int index = 0; index < hybrid_device_count(hybrid); index++) {
        loop->kernels[index] = kernels[device_backend(hybrid_device(hybrid, index))];
        if (index != PRIMARY) {
            loop->copy[index] = *primary;
            TRY(storage_allocate(&loop->copy[index], hybrid, index));
        }
    }
    return STATUS_OK;
}

typedef struct {
    ForceLoop *loop;
    Block block;
    int64_t first; /* the place in the block of the loop's index 0 */
} Call;

static void sum_on_helper(const ForceLoop *loop, int index, Block block, Range part)
{
    Device *device = hybrid_device(loop->hybrid, index);
    const Cluster *copy = &loop->copy[index];
    const int words = force_words(copy->order);

    storage_fetch(copy, loop->hybrid, index, loop->primary, part);
    predict_sources(device, copy, block);
    loop->kernels[index]->forces(device, copy, block, part);
    hybrid_deliver(loop->hybrid, index, loop->primary->forces + part.first * words,
                   copy->forces + part.first * words,
                   (size_t)(part.count * words) * sizeof(double));
}

static void sum_on_device(void *context, int index, Range indices)
{
    const Call *call = context;
    const ForceLoop *loop = call->loop;
    const Range part = {call->first + indices.first, indices.count};

    if (index == PRIMARY) {
        loop->kernels[PRIMARY]->forces(hybrid_device(loop->hybrid, PRIMARY), loop->primary,
                                       call->block, part);
    } else {
        sum_on_helper(loop, index, call->block, part);
    }
    hybrid_declare(loop->hybrid, index,
                   (DeviceTally){.work = force_pairs(loop->primary, part.count)});
}

Status force_loop_run(ForceLoop *loop, Block block, Range part)
{
    return hybrid_run(loop->hybrid, (Loop){.count = part.count,
                                           .body = sum_on_device,
                                           .context = &(Call){
                                               .loop = loop, .block = block, .first = part.first}});
}

Status force_loop_balance(ForceLoop *loop, Block block)
{
    return hybrid_balance(loop->hybrid,
                          (Loop){.count = block.count,
                                 .body = sum_on_device,
                                 .context = &(Call){.loop = loop, .block = block, .first = 0}});
}
