/* Counts the block products by their shape, m x n x k, as DBCSR's statistics do. Only useful
 * flops are counted, and not those on padding. */
#include "sparse/method/multiply/statistics.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void statistics_start(Statistics *statistics, const Dimension *m, const Dimension *n,
                      const Dimension *k)
{
    statistics_destroy(statistics);
    *statistics = (Statistics){.m = m, .n = n, .k = k};
    statistics->products = memory_small((size_t)statistics_shapes(statistics), sizeof(double));
}

void statistics_destroy(Statistics *statistics)
{
    free(statistics->products);
}

typedef struct {
    int m, n, k;
} Shape;

static Shape shape_at(const Statistics *statistics, int index)
{
    const int rest = index / statistics->k->classes;
    return (Shape){.m = statistics->m->class_size[rest / statistics->n->classes],
                   .n = statistics->n->class_size[rest % statistics->n->classes],
                   .k = statistics->k->class_size[index % statistics->k->classes]};
}

static double flops_of(Shape shape, double products)
{
    return 2.0 * shape.m * shape.n * shape.k * products;
}

double statistics_flops(const Statistics *statistics, const double *products)
{
    double flops = 0;

    for (int index = 0; index < statistics_shapes(statistics); index++) {
        flops += flops_of(shape_at(statistics, index), products[index]);
    }
    return flops;
}

/* Every shape runs on the run's own back end, so the shares are all or nothing. Returns the
 * products. */
static double report_shapes(const Statistics *statistics, Backend backend, Report *report)
{
    const int shapes = statistics_shapes(statistics);
    double *products = memory_small((size_t)shapes, sizeof *products);
    json_t *rows = json_array();
    double total = 0;

    memcpy(products, statistics->products, (size_t)shapes * sizeof *products);
    team_allreduce(report->team, REDUCE_SUM, products, shapes);
    for (int index = 0; index < shapes; index++) {
        const Shape shape = shape_at(statistics, index);
        total += products[index];
        if (products[index] > 0) {
            json_array_append_new(
                rows,
                MAKE_OBJECT({"m x n x k", json_sprintf("%d x %d x %d", shape.m, shape.n, shape.k)},
                            {"flops", json_real(flops_of(shape, products[index]))},
                            {"products", json_real(products[index])},
                            {"cpu_percent", json_real(backend == BACKEND_CPU ? 100 : 0)},
                            {"gpu_percent", json_real(backend == BACKEND_GPU ? 100 : 0)}));
        }
    }
    report_table(report, "shapes", rows);
    free(products);
    return total;
}

void statistics_report(const Statistics *statistics, Backend backend, Report *report)
{
    const Team *team = report->team;
    const double products = report_shapes(statistics, backend, report);
    const double max_flops = team_allreduce_max(team, statistics->flops);
    const double busiest =
        -team_allreduce_max(team, statistics->flops == max_flops ? -team->rank : -team->size);

    report_value(report, "multiplications", statistics->multiplications);
    report_value(report, "flops", team_allreduce_sum(team, statistics->flops));
    report_value(report, "marketing_flops",
                 2 * statistics->multiplications * (double)dimension_length(statistics->m) *
                     (double)dimension_length(statistics->n) *
                     (double)dimension_length(statistics->k));
    report_value(report, "products", products);
    report_value(report, "filtered_products",
                 team_allreduce_sum(team, statistics->candidates) - products);
    report_value(report, "batches", team_allreduce_sum(team, statistics->batches));
    report_value(report, "busiest_rank", fabs(busiest));
    report_value(report, "busiest_rank_flops", max_flops);
    report_value(report, "bytes_sent", team_allreduce_sum(team, statistics->bytes_sent));
    report_unit(report, "flops", "flop");
    report_unit(report, "marketing_flops", "flop");
    report_unit(report, "busiest_rank_flops", "flop");
    report_unit(report, "bytes_sent", "B");
}
