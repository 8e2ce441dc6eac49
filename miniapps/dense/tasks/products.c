/* The tasks pdgemm and pdsyrk. */
#include "dense/tasks/product_plan.h"

#include "linalg/blacs.h"

#include <stdlib.h>

static Products *products_of(const Job *job)
{
    return &state_of(job)->products;
}

static Status plan_pdgemm(Job *job, Plan *plan)
{
    return products_plan(job, plan, false);
}

static Status plan_pdsyrk(Job *job, Plan *plan)
{
    return products_plan(job, plan, true);
}

/* The factors are copied only if they must move to a GPU. C always has a starting copy. */
static void allocate(Products *products, Device *device)
{
    const bool moves = products->resident && device_backend(device) == BACKEND_GPU;

    products->timed = products->on_host;
    for (int matrix = 0; matrix < MATRICES; matrix++) {
        Matrix *on_host = &operand(&products->on_host, matrix)->local;
        Matrix *timed = &operand(&products->timed, matrix)->local;
        if (!has_own_data(&products->on_host, matrix)) {
            on_host->data = products->on_host.factor[0].local.data;
            timed->data = products->timed.factor[0].local.data;
            continue;
        }
        timed->data = device_allocate(device, products->resident ? MEMORY_DEVICE : MEMORY_PINNED,
                                      matrix_bytes(*timed));
        on_host->data = moves || matrix == MATRIX_C
                            ? device_allocate(products->cpu, MEMORY_DEVICE, matrix_bytes(*on_host))
                            : timed->data;
    }
}

static void restore(Products *products, int matrix)
{
    const Matrix from = operand(&products->on_host, matrix)->local,
                 to = operand(&products->timed, matrix)->local;

    if (from.data != to.data && has_own_data(&products->on_host, matrix)) {
        device_write(products->pipeline.comm->device, to.data, from.data, matrix_bytes(from));
    }
}

static Status setup(Job *job)
{
    const DenseSettings *settings = job->settings;
    Products *products = products_of(job);
    const int *parts = products->on_host.grid.parts;

    products->handle = products->context = Csys2blacs_handle(job->team->all);
    Cblacs_gridinit(&products->context, "Row", parts[0], parts[1]);
    for (int matrix = 0; matrix < MATRICES; matrix++) {
        products->descriptor[matrix][DESCRIPTOR_CONTEXT] = products->context;
    }
    products->cpu = device_open_cpu();
    products->pipeline =
        (Pipeline){.worker = job->device,
                   .comm = products->resident ? comm_for_team(job->comm, job->team)
                                              : comm_create_on_cpu(job->team, products->cpu),
                   .budget = settings->device_memory,
                   .deepest_panel = settings->panel,
                   .tuned = variant_of(job)->method == METHOD_TUNED,
                   .phases = job->phases};
    allocate(products, job->device);
    TRY(device_status(products->cpu));
    TRY(device_status(job->device));
    products_generate(&products->on_host, (uint64_t)settings->seed);
    for (int k = 0; k < 2; k++) {
        const Matrix factor = products->on_host.factor[k].local;
        if (has_own_data(&products->on_host, k)) {
            perturb(job->common->perturb, factor.data,
                    factor.rows > 0 ? factor.stride * factor.columns : 0);
        }
    }
    restore(products, MATRIX_A);
    restore(products, MATRIX_B);
    TRY(baseline_create(products));
    return pipeline_prepare(&products->pipeline, &products->timed);
}

static Status reset(Job *job)
{
    restore(products_of(job), MATRIX_C);
    return STATUS_OK;
}

static Status run(Job *job, double *flops)
{
    Products *products = products_of(job);
    const Product *product = &products->timed;

    *flops = product_flops(product);
    if (variant_of(job)->method != METHOD_SCALAPACK) {
        return pipeline_run(&products->pipeline, product);
    }
    phase_begin(job->phases, "ScaLAPACK");
    products_call_scalapack(products, product, (Range){0, product->size[0]},
                            (Range){0, product->size[1]});
    phase_end(job->phases,
              (Work){.flops = *flops / job->team->size, .bytes = 0, .limit = LIMIT_DGEMM});
    return STATUS_OK;
}

static Status baseline(Job *job, double *flops)
{
    *flops = baseline_run(products_of(job));
    return STATUS_OK;
}

static Status checksum(Job *job, double *sum)
{
    const Products *products = products_of(job);
    const Matrix c = products->timed.c.local;

    *sum = device_absolute_sum(products->pipeline.comm->device, c.data, c.rows * c.columns);
    return device_status(job->device);
}

static Status corrupt(Job *job)
{
    const Matrix c = products_of(job)->timed.c.local;
    return job_corrupt(job, c.data + c.rows * c.columns / 2);
}

/* Kept by the CPU's device until that is closed. */
static Status fetch_result(Products *products, Matrix *found)
{
    *found = products->timed.c.local;
    if (device_backend(products->pipeline.comm->device) == BACKEND_GPU) {
        found->data = device_allocate(products->cpu, MEMORY_DEVICE, matrix_bytes(*found));
        TRY(device_status(products->cpu));
        TRY(device_copy_now(products->pipeline.worker, found->data, products->timed.c.local.data,
                            matrix_bytes(*found)));
    }
    return STATUS_OK;
}

static Status verify(Job *job)
{
    Matrix found;

    TRY(fetch_result(products_of(job), &found));
    products_check(&job->report, products_of(job), found);
    return STATUS_OK;
}

static void destroy(Job *job)
{
    Products *products = products_of(job);

    if (products->cpu != NULL) {
        pipeline_destroy(&products->pipeline);
        device_close(products->cpu);
        Cblacs_gridexit(products->context);
        Cfree_blacs_system_handle(products->handle);
    }
}

#define WORKLOAD(task, description)   \
    {                                 \
        .name = #task,                \
        .about = (description),       \
        .figure = "flops",            \
        .unit = "flop/s",             \
        .variants = product_variants, \
        .plan = plan_##task,          \
        .setup = setup,               \
        .reset = reset,               \
        .run = run,                   \
        .baseline = baseline,         \
        .checksum = checksum,         \
        .checksum_tolerance = 1e-13,  \
        .corrupt = corrupt,           \
        .verify = verify,             \
        .destroy = destroy,           \
    }

const Workload task_pdgemm =
    WORKLOAD(pdgemm, "C = alpha op(A) op(B) + beta C, on block-cyclic matrices");
const Workload task_pdsyrk = WORKLOAD(pdsyrk, "one triangle of C = alpha op(A) op(A)^T + beta C");
