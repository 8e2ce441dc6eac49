#include "solvers/engine.h"

#include <math.h>

static Mailbox mailbox_for(const Job *job, const Team *team)
{
    Mailbox mailbox = {.exchange = job->machine->exchange};

    mailbox.exchange.team = team;
    return mailbox;
}

static int64_t product_words(int bands)
{
    return (int64_t)bands * (PRODUCT_PARTS + 1) * (int64_t)(sizeof(Products) / sizeof(double));
}

double engine_bytes(int bands)
{
    return (double)(product_words(bands) + 2 * bands) * sizeof(double);
}

void engine_start(Engine *engine, Job *job, int bands)
{
    engine->job = job;
    engine->device = job->device;
    engine->kernels = job->variant->kernels;
    engine->workers = mailbox_for(job, &engine->layout.workers);
    engine->same_bands = mailbox_for(job, &engine->layout.same_bands);
    engine->same_box = mailbox_for(job, &engine->layout.same_box);
    engine->products = (Products *)engine_allocate(engine, product_words(bands));
    engine->factors = engine_allocate(engine, 2 * bands);
}

void engine_stop(Engine *engine)
{
    Mailbox *mailboxes[] = {&engine->workers, &engine->same_bands, &engine->same_box};

    for (int k = 0; k < COUNT_OF(mailboxes); k++) {
        channel_destroy(mailboxes[k]->out);
        channel_destroy(mailboxes[k]->in);
        channel_destroy(mailboxes[k]->summing);
    }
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

bool engine_check(Engine *engine, Status status)
{
    return job_abort_if_alone(engine->job, status) == STATUS_OK;
}

void engine_begin(Engine *engine, const char *name)
{
    if (engine->merging == 0) {
        phase_begin(engine->job->phases, name);
    }
}

void engine_end(Engine *engine, Work work)
{
    if (engine->merging == 0) {
        phase_end(engine->job->phases, work);
    } else if (work.limit != LIMIT_NONE) {
        engine->merged = (Work){engine->merged.flops + work.flops,
                                engine->merged.bytes + work.bytes, work.limit};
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

static void renew_channel(Engine *engine, const Mailbox *mailbox, Channel **channel, int64_t words)
{
    device_wait(engine->device);
    channel_destroy(*channel);
    *channel = channel_create(&mailbox->exchange, (size_t)words * sizeof(double));
    engine_check(engine, device_status(engine->device));
}

void mailbox_reserve(Engine *engine, Mailbox *mailbox, int64_t words)
{
    if (words > mailbox->words || mailbox->out == NULL) {
        mailbox->words = words;
        device_wait(engine->device);
        device_free(engine->device, mailbox->outgoing);
        mailbox->outgoing = engine_allocate(engine, 2 * round_up(words, 2));
        renew_channel(engine, mailbox, &mailbox->out, words);
        renew_channel(engine, mailbox, &mailbox->in, words);
        mailbox->incoming = mailbox->outgoing + round_up(words, 2);
    }
}

void engine_sum(Engine *engine, Mailbox *team, double *data, int64_t words)
{
    if (team->exchange.team->size == 1 || words == 0) {
        return;
    }
    if (words > team->summed_words) {
        team->summed_words = words;
        renew_channel(engine, team, &team->summing, words);
    }
    engine_begin(engine, "sum over ranks");
    channel_load(team->summing, data, (size_t)words * sizeof(double));
    engine_check(engine, channel_sum(team->summing));
    engine_end(engine, (Work){0, (double)words * sizeof(double), LIMIT_NONE});
}

/* One after another, with no gaps. Returns the bytes of all. */
static size_t lay_out_parcels(const Matrix *matrices, int count, Parcel *parcels)
{
    int64_t bytes = 0;

    for (int rank = 0; rank < count; rank++) {
        parcels[rank] = (Parcel){{bytes, (int64_t)matrix_bytes(matrices[rank])}, rank};
        bytes += parcels[rank].bytes.count;
    }
    return (size_t)bytes;
}

static Matrix packed(double *buffer, Parcel parcel, Matrix like)
{
    return matrix_at(buffer + parcel.bytes.first / (int64_t)sizeof(double), like.rows, like.columns,
                     like.words);
}

void engine_trade(Engine *engine, Mailbox *team, const Matrix *given, const Matrix *taken)
{
    const int ranks = team->exchange.team->size;
    Parcel out[ranks];
    Parcel in[ranks];
    const size_t out_bytes = lay_out_parcels(given, ranks, out);
    const size_t in_bytes = lay_out_parcels(taken, ranks, in);

    engine_begin(engine, "trade bands");
    for (int rank = 0; rank < ranks; rank++) {
        dense_copy(engine->device, packed(team->outgoing, out[rank], given[rank]), given[rank]);
    }
    channel_load(team->out, team->outgoing, out_bytes);
    engine_check(engine, channel_receive_parcels(team->in, team->incoming, in_bytes, in, ranks));
    engine_check(engine, channel_send_parcels(team->out, out, ranks));
    channel_finish(team->in);
    channel_finish(team->out);
    for (int rank = 0; rank < ranks; rank++) {
        dense_copy(engine->device, taken[rank], packed(team->incoming, in[rank], taken[rank]));
    }
    engine_end(engine, (Work){0, (double)out_bytes, LIMIT_NONE});
}

void engine_combine(Engine *engine, Combination combination)
{
    const double words = (double)combination.words * combination.bands;
    const int terms = combination.y != NULL ? 2 : 1;

    engine_begin(engine, "combine");
    if (combination.each != NULL) {
        engine_copy(engine, engine->factors, combination.each, 2 * combination.bands);
        combination.each = engine->factors;
    }
    engine->kernels->basics->combine(engine->device, &combination);
    engine_end(engine, memory_work((terms + 1) * words, (2 * terms - 1) * words));
}

void engine_products(Engine *engine, const Box *box, int bands, const double *x, const double *y,
                     Products *sums)
{
    const double words = (double)box_words(box) * bands * (x == y ? 1 : 2);

    engine_begin(engine, "dot products");
    engine->kernels->basics->products(engine->device, box_words(box), bands, x, y,
                                      engine->products);
    engine_end(engine, memory_work(words, 2 * words));
    if (!engine_check(engine, device_copy_now(engine->device, sums, engine->products,
                                              (size_t)bands * sizeof *sums))) {
        for (int band = 0; band < bands; band++) {
            sums[band] = (Products){NAN, NAN, NAN, NAN};
        }
    }
    team_sum_each(&engine->layout.same_bands, (double *)sums,
                  bands * (int64_t)(sizeof *sums / sizeof(double)));
}
