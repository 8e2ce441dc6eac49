#include "dense/tasks/product_plan.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static Status choose_grid(DenseSettings *settings, int ranks, int rank, Processes *grid)
{
    NumberList *config = &settings->grid;

    if (config->count == 0) {
        int parts[2] = {0, 0};
        team_dims_create(ranks, parts);
        *config = (NumberList){.count = 2, .value = {parts[1], parts[0]}};
    }
    if (config->count != 2 || config->value[0] * config->value[1] != ranks) {
        return FAIL(STATUS_BAD_INPUT,
                    "process-grid needs two numbers whose product is the %d rank%s", ranks,
                    ranks == 1 ? "" : "s");
    }
    const int columns = (int)config->value[1];
    *grid = (Processes){.parts = {(int)config->value[0], columns},
                        .place = {rank / columns, rank % columns}};
    return STATUS_OK;
}

/* One number stands for all. */
static Status whole_numbers(const char *name, NumberList *list, int count, const char *meaning)
{
    for (int k = 1; k < count && list->count == 1; k++) {
        list->value[k] = list->value[0];
    }
    list->count = list->count == 1 ? count : list->count;
    for (int k = 0; k < count; k++) {
        if (list->count != count || list->value[k] != floor(list->value[k])) {
            return FAIL(STATUS_BAD_INPUT, "%s needs whole numbers: %s", name, meaning);
        }
    }
    return STATUS_OK;
}

static void describe_matrices(Products *products, const NumberList *blocks)
{
    Product *product = &products->on_host;
    Argument arguments[MATRICES];

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        const int like = has_own_data(product, matrix) ? matrix : MATRIX_A;
        int extent[2] = {(int)product->size[0], (int)product->size[1]};
        if (like != MATRIX_C) {
            extent[outer_axis(product, like)] = (int)product->size[like];
            extent[!outer_axis(product, like)] = (int)product->size[2];
        }
        const int block[2] = {(int)blocks->value[0], (int)blocks->value[1]};
        const Cyclic rows = {.first_block = block[0],
                             .block = block[0],
                             .source = 0,
                             .processes = product->grid.parts[0]};
        const int stride = (int)larger(cyclic_before(&rows, product->grid.place[0], extent[0]), 1);
        memcpy(products->descriptor[matrix],
               (int[]){1, 0, extent[0], extent[1], block[0], block[1], 0, 0, stride},
               sizeof products->descriptor[matrix]);
        arguments[matrix] = (Argument){
            .data = NULL, .row = 1, .column = 1, .descriptor = products->descriptor[matrix]};
    }
    (void)product_describe(product, arguments[MATRIX_A], arguments[MATRIX_B], arguments[MATRIX_C]);
}

/* An even share of the product, or as much of one as fits. */
static double plan_baseline(Products *products, double budget)
{
    enum { LONGEST = 16384 };
    const Product *product = &products->on_host;
    int64_t *size = products->baseline.size;

    products->baseline.borrowed =
        products->resident && product->grid.parts[0] * product->grid.parts[1] == 1;
    for (int c = 0; c < 3; c++) {
        size[c] =
            products->baseline.borrowed
                ? product->size[c]
                : smaller(divide_up(product->size[c], c < 2 ? product->grid.parts[c] : 1), LONGEST);
    }
    while (!products->baseline.borrowed) {
        const double bytes =
            (double)(size[0] * size[1] + (size[0] + size[1]) * size[2]) * sizeof(double);
        if (bytes <= budget) {
            return bytes;
        }
        const int longest = size[2] >= larger(size[0], size[1]) ? 2 : size[1] > size[0];
        size[longest] = divide_up(size[longest], 2);
    }
    return 0;
}

static void estimate(Job *job, Plan *plan, Products *products)
{
    DenseSettings *settings = job->settings;
    const Machine *machine = job->machine;
    Product *product = &products->on_host;
    double matrices = 0;

    for (int matrix = 0; matrix < MATRICES; matrix++) {
        const Matrix *local = &operand(product, matrix)->local;
        matrices += has_own_data(product, matrix)
                        ? (double)local->rows * (double)local->columns * sizeof(double)
                        : 0;
    }
    /* The bare library's operands may take as much again. */
    if (isnan(settings->device_memory)) {
        const bool known = machine->backend == BACKEND_GPU && machine->gpu.free_bytes > 0;
        const double spare =
            machine->gpu.free_bytes / machine->sharers - (products->resident ? matrices : 0);
        settings->device_memory =
            floor(-team_allreduce_max(job->team, known ? -0.4 * fmax(spare, 1e9)
                                                 : machine->backend == BACKEND_GPU ? -32e9
                                                                                   : -1e9));
    }
    const Tiling tiling =
        pipeline_tiling(product, products->resident, settings->device_memory, settings->panel);
    const double c =
        (double)product->c.local.rows * (double)product->c.local.columns * sizeof(double);
    plan->device_bytes = (products->resident ? matrices : 0) + tiling.bytes +
                         plan_baseline(products, settings->device_memory);
    plan->host_bytes = matrices + 2 * c + tiling.bytes;
    snprintf(
        plan->decomposition, PLAN_TEXT,
        "%d x %d processes, blocks of %.0f x %.0f; tiles of %lld x %lld, panels up to %lld deep",
        product->grid.parts[0], product->grid.parts[1], settings->blocks.value[0],
        settings->blocks.value[1], (long long)tiling.extent[0], (long long)tiling.extent[1],
        (long long)tiling.depth);
}

Status products_plan(Job *job, Plan *plan, bool symmetric)
{
    DenseSettings *settings = job->settings;
    Products *products = &state_of(job)->products;
    Product *product = &products->on_host;
    const double *size = settings->size.value;

    TRY(whole_numbers("size", &settings->size, symmetric ? 2 : 3, symmetric ? "n,k" : "m,n,k"));
    TRY(whole_numbers("blocks", &settings->blocks, 2, "rows,columns"));
    TRY(settings->grid.count > 1 ? whole_numbers("process-grid", &settings->grid, 2, "rows,columns")
                                 : STATUS_OK);
    if (symmetric && settings->transpose > 1) {
        return FAIL(STATUS_BAD_INPUT, "pdsyrk has no B; transpose must be none or a");
    }
    *product = (Product){
        .size = {(int64_t)size[0], (int64_t)size[!symmetric], (int64_t)size[2 - symmetric]},
        .alpha = settings->alpha,
        .beta = settings->beta,
        .transposed = {settings->transpose & 1,
                       symmetric ? !settings->transpose : settings->transpose >> 1},
        .shape = !symmetric                ? SHAPE_FULL
                 : settings->triangle == 0 ? SHAPE_UPPER
                                           : SHAPE_LOWER};
    TRY(choose_grid(settings, (int)plan->ranks, job->common->dry_run ? 0 : job->team->rank,
                    &product->grid));
    products->resident = settings->resident;
    describe_matrices(products, &settings->blocks);
    estimate(job, plan, products);
    snprintf(plan->problem, PLAN_TEXT, "%s: %lld x %lld, with %lld terms; the matrices %s",
             symmetric ? "pdsyrk" : "pdgemm", (long long)product->size[0],
             (long long)product->size[1], (long long)product->size[2],
             products->resident ? "stay on the device" : "are in pinned host memory");
    snprintf(plan->work, PLAN_TEXT, "%.3g flop", product_flops(product));
    return STATUS_OK;
}
