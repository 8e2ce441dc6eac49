#include "nbody/kernels/elementwise.h"

void predict_sources(Device *device, const Cluster *cluster, Block block)
{
    const StepArgs args = {.cluster = *cluster, .block = block};
    const int64_t count = cluster->sources.count;

    if (cluster->order == 4 && !cluster->mixed) {
        FOR_EACH(device, predict_4_double, count, &args);
    } else if (cluster->order == 4) {
        FOR_EACH(device, predict_4_mixed, count, &args);
    } else if (!cluster->mixed) {
        FOR_EACH(device, predict_6_double, count, &args);
    } else {
        FOR_EACH(device, predict_6_mixed, count, &args);
    }
}

void update_sinks(Device *device, const Cluster *cluster, Block block, Update update)
{
    const StepArgs args = {.cluster = *cluster, .block = block, .update = update};

    if (cluster->order == 4) {
        FOR_EACH(device, update_4, block.count, &args);
    } else {
        FOR_EACH(device, update_6, block.count, &args);
    }
}
