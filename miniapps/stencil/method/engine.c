/* The operations that all solvers share: AXPBY and dot products over batches of bands, the
 * allreduce and the alltoallv. Each is timed as a phase, with the flops and bytes that it needs. */
#include "stencil/method/engine.h"

#include <math.h>

static int64_t product_words(int bands)
{
    return (int64_t)bands * (PRODUCT_PARTS + 1) * (int64_t)(sizeof(DotProducts) / sizeof(double));
}

double engine_bytes(int bands)
{
    return (double)(product_words(bands) + 2 * bands) * sizeof(double);
}

void engine_start(Engine *engine, const Communicator *comm, const Kernels *kernels, Phases *phases,
                  int bands)
{
    engine->phases = phases;
    engine->device = comm->device;
    engine->kernels = kernels;
    engine->workers = comm_for_team(comm, &engine->layout.workers);
    engine->same_bands = comm_for_team(comm, &engine->layout.same_bands);
    engine->same_box = comm_for_team(comm, &engine->layout.same_box);
    engine->products = (DotProducts *)engine_allocate(engine, product_words(bands));
    engine->factors = engine_allocate(engine, 2 * bands);
}

void engine_stop(Engine *engine)
{
    comm_destroy(engine->workers);
    comm_destroy(engine->same_bands);
    comm_destroy(engine->same_box);
    layout_leave(&engine->layout);
}

double *engine_allocate(Engine *engine, int64_t words)
{
    double *field = device_allocate(engine->device, MEMORY_DEVICE, (size_t)words * sizeof(double));

    engine_clear(engine, field, words);
    return field;
}

void engine_copy(Engine *engine, double *to, const double *from, int64_t words)
{
    device_copy(engine->device, STREAM_COMPUTE, to, from, (size_t)words * sizeof(double));
}

void engine_clear(Engine *engine, double *field, int64_t words)
{
    device_fill(engine->device, field, 0, (size_t)words * sizeof(double));
}

void engine_begin(Engine *engine, const char *name)
{
    if (engine->merging == 0) {
        phase_begin(engine->phases, name);
    }
}

void engine_end(Engine *engine, Work work)
{
    if (engine->merging == 0) {
        phase_end(engine->phases, work);
    } else if (work.limit != LIMIT_NONE) {
        engine->merged = (Work){.flops = engine->merged.flops + work.flops,
                                .bytes = engine->merged.bytes + work.bytes,
                                .limit = work.limit};
    }
}

void engine_begin_merged(Engine *engine, const char *name)
{
    engine_begin(engine, name);
    if (engine->merging++ == 0) {
        engine->merged = NO_WORK;
    }
}

void engine_end_merged(Engine *engine)
{
    if (--engine->merging == 0) {
        engine_end(engine, engine->merged);
    }
}

void engine_allreduce(Engine *engine, Communicator *comm, double *data, int64_t words)
{
    if (comm->team->size > 1 && words > 0) {
        engine_begin(engine, "sum over ranks");
        comm_allreduce(comm, data, words);
        engine_end(engine, (Work){.bytes = (double)words * sizeof(double), .limit = LIMIT_NONE});
    }
}

void engine_reserve_alltoallv(Engine *engine, int64_t words)
{
    for (int k = 0; k < 2; k++) {
        buffer_reserve(engine->device, MEMORY_DEVICE, &engine->transposed[k], words,
                       sizeof(double));
    }
    comm_reserve(engine->same_box, 2, (size_t)words * sizeof(double));
}

/* Copies the matrices into a buffer, one after another with no gaps, or out of it. */
static void repack(Engine *engine, const Matrix *matrices, double *buffer, bool packing)
{
    for (int rank = 0; rank < engine->same_box->team->size; rank++) {
        const Matrix each = matrices[rank];
        const Matrix packed = matrix_at(buffer, each.rows, each.columns, each.words);
        dense_copy(engine->device, packing ? packed : each, packing ? each : packed);
        buffer += each.rows * each.columns * each.words;
    }
}

void engine_alltoallv(Engine *engine, const Matrix *sent, const Matrix *received)
{
    const int ranks = engine->same_box->team->size;
    int64_t sent_bytes[ranks], received_bytes[ranks];
    double total = 0;

    for (int rank = 0; rank < ranks; rank++) {
        sent_bytes[rank] = (int64_t)matrix_bytes(sent[rank]);
        received_bytes[rank] = (int64_t)matrix_bytes(received[rank]);
        total += (double)sent_bytes[rank];
    }
    engine_begin(engine, "trade bands");
    repack(engine, sent, engine->transposed[0].data, true);
    comm_wait(comm_ialltoallv(engine->same_box, engine->transposed[0].data, sent_bytes,
                              engine->transposed[1].data, received_bytes));
    repack(engine, received, engine->transposed[1].data, false);
    engine_end(engine, (Work){.bytes = total, .limit = LIMIT_NONE});
}

void engine_axpby(Engine *engine, AxpbyArgs args)
{
    const double words = (double)args.words * args.bands;
    const int terms = args.y != NULL ? 2 : 1;

    engine_begin(engine, "combine");
    if (args.each != NULL) {
        engine_copy(engine, engine->factors, args.each, 2 * args.bands);
        args.each = engine->factors;
    }
    engine->kernels->common->axpby(engine->device, &args);
    engine_end(engine, memory_work((terms + 1) * words, (2 * terms - 1) * words));
}

void engine_dot_products(Engine *engine, const Box *box, int bands, const double *x,
                         const double *y, DotProducts *sums)
{
    const double words = (double)box_words(box) * bands * (x == y ? 1 : 2);

    engine_begin(engine, "dot products");
    engine->kernels->common->products(engine->device, box_words(box), bands, x, y,
                                      engine->products);
    engine_end(engine, memory_work(words, 2 * words));
    if (device_copy_now(engine->device, sums, engine->products, (size_t)bands * sizeof *sums) !=
        STATUS_OK) {
        for (int band = 0; band < bands; band++) {
            sums[band] = (DotProducts){.x = NAN, .xx = NAN, .xy = NAN, .yy = NAN};
        }
    }
    team_allreduce(&engine->layout.same_bands, REDUCE_SUM, (double *)sums,
                   bands * (int64_t)(sizeof *sums / sizeof(double)));
}
