#include "sparse/tasks/tuning.h"

#include "base/json.h"
#include "base/memory.h"
#include "output/cache.h"

#include <stdlib.h>
#include <string.h>

static json_t *sizes_of(const Dimension *dimension)
{
    json_t *sizes = json_array();

    for (int k = 0; k < dimension->classes; k++) {
        json_array_append_new(sizes, json_integer(dimension->class_size[k]));
    }
    return sizes;
}

static json_t *key_for(const Job *job)
{
    const Algebra *algebra = &state_of(job)->algebra;
    const Machine *machine = job->machine;
    const Statistics *shapes = &algebra->statistics;

    return MAKE_OBJECT(
        {"model", text_to_json(machine->backend == BACKEND_GPU ? machine->gpu.name
                                                               : machine->placement.cpu)},
        {"variant", json_string(job->variant->name)}, {"m", sizes_of(shapes->m)},
        {"n", sizes_of(shapes->n)}, {"k", sizes_of(shapes->k)});
}

/* The least of a few, on the slowest rank. */
static double seconds_of(Product *product)
{
    enum { TRIALS = 3 };
    Algebra *algebra = product->algebra;
    double least = INFINITY;

    for (int trial = 0; trial < TRIALS; trial++) {
        device_synchronize(algebra->device, STREAM_COMPUTE);
        team_barrier(algebra->comm->team);
        const double start = wall_seconds();
        product_compute(product);
        device_synchronize(algebra->device, STREAM_COMPUTE);
        least = fmin(least, team_allreduce_max(algebra->comm->team, wall_seconds() - start));
    }
    return least;
}

/* Returns the entry to save. */
static json_t *measure_launches(Job *job, Multiplication sample)
{
    Algebra *algebra = &state_of(job)->algebra;
    const LaunchConfig *best = algebra->launch;
    Product product = product_prepare(algebra, sample);
    json_t *rows = json_array();
    double least = INFINITY;

    for (; algebra->launch->name != NULL; algebra->launch++) {
        const double seconds = seconds_of(&product);
        json_array_append_new(rows, MAKE_OBJECT({"launch", json_string(algebra->launch->name)},
                                                {"microseconds", json_real(round(1e6 * seconds))}));
        best = seconds < least ? algebra->launch : best;
        least = fmin(least, seconds);
    }
    product_discard(&product);
    algebra->launch = best;
    report_table(&job->report, "launches", json_incref(rows));
    return MAKE_OBJECT({"launch", json_string(best->name)},
                       {"date", json_string(units_now(ISO_8601).text)}, {"measured", rows},
                       {"for", key_for(job)});
}

/* Rank 0 reads it, so that all agree. */
static bool take_saved(Algebra *algebra, const char *path)
{
    const Team *team = algebra->comm->team;
    json_t *entry = team->rank == 0 ? json_load_file(path, 0, NULL) : NULL;
    char *name = memory_printf("%s", member_text(entry, "launch"));
    const LaunchConfig *launch = algebra->launch;

    team_broadcast_text(team, &name);
    while (launch->name != NULL && strcmp(launch->name, name) != 0) {
        launch++;
    }
    algebra->launch = launch->name != NULL ? launch : algebra->launch;
    json_decref(entry);
    free(name);
    return launch->name != NULL;
}

Status tuning_choose(Job *job, bool measure, Multiplication sample)
{
    Algebra *algebra = &state_of(job)->algebra;
    json_t *key = key_for(job);
    char *path = cache_path(job->common->limits_cache, "sparse-tuning", key);
    Status status = STATUS_OK;

    if (measure) {
        json_t *entry = measure_launches(job, sample);
        status = device_status(job->device);
        status = status == STATUS_OK && job->team->rank == 0 ? cache_store(path, entry) : status;
        report_note(&job->report, "launch '%s' was the fastest, and is saved in %s",
                    algebra->launch->name, path);
        json_decref(entry);
    } else if (take_saved(algebra, path)) {
        report_note(&job->report, "launch '%s', as tuned in %s", algebra->launch->name, path);
    }
    json_decref(key);
    free(path);
    return team_agree(job->team, status);
}
