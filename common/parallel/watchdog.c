#include "parallel/watchdog.h"

#include "parallel/transport.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* The lock guards all but the first two, which only the main thread touches. */
static struct {
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t stopped;
    const Team *team; /* NULL once it is to stop */
    int64_t limit;
    const Communicator *comm;
    bool waiting;
    int64_t ticks; /* seconds for which the latest operation has lasted */
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

/* Only the main thread may call MPI, so this exits, and the launcher then ends the other ranks. */
static void give_up(const char *trouble)
{
    fprintf(stderr,
            "error on rank %d (%s): the %s transport: %s; choose another with --transport\n",
            watch.team->rank, watch.team->host, watch.comm->transport->name, trouble);
    _exit(STATUS_CANNOT_RUN);
}

static void examine(const Communicator *comm)
{
    const bool in_background = !watch.waiting && comm->transport->background_error != NULL &&
                               device_is_busy(comm->device, STREAM_TRANSFER);
    const char *error = in_background ? comm->transport->background_error(comm) : NULL;
    char text[128];

    if (error != NULL) {
        give_up(error);
    }
    watch.ticks = watch.waiting || in_background ? watch.ticks + 1 : 0;
    if (watch.ticks > watch.limit) {
        snprintf(text, sizeof text, "an operation has not ended in %lld s (--transport-timeout)",
                 (long long)watch.limit);
        give_up(text);
    }
}

/* It counts its ticks, and does not read the clock, so that a job may be suspended for any time. */
static void *keep_watch(void *nothing)
{
    pthread_mutex_lock(&watch.lock);
    while (watch.team != NULL) {
        struct timespec next;
        timespec_get(&next, TIME_UTC);
        next.tv_sec++;
        if (pthread_cond_timedwait(&watch.stopped, &watch.lock, &next) != 0 && watch.team != NULL &&
            watch.comm != NULL) {
            examine(watch.comm);
        }
    }
    pthread_mutex_unlock(&watch.lock);
    return nothing;
}

void watchdog_start(const Team *team, int64_t seconds)
{
    watch.team = team;
    watch.limit = seconds;
    watch.started = pthread_create(&watch.thread, NULL, keep_watch, NULL) == 0;
}

void watchdog_stop(void)
{
    if (watch.started) {
        pthread_mutex_lock(&watch.lock);
        watch.team = NULL;
        pthread_cond_signal(&watch.stopped);
        pthread_mutex_unlock(&watch.lock);
        pthread_join(watch.thread, NULL);
        watch.started = false;
    }
}

void watchdog_begin_wait(const Communicator *comm)
{
    pthread_mutex_lock(&watch.lock);
    watch.comm = comm;
    watch.waiting = true;
    watch.ticks = 0;
    pthread_mutex_unlock(&watch.lock);
}

void watchdog_end_wait(void)
{
    pthread_mutex_lock(&watch.lock);
    watch.waiting = false;
    pthread_mutex_unlock(&watch.lock);
}

void watchdog_forget(const Communicator *comm)
{
    pthread_mutex_lock(&watch.lock);
    watch.comm = watch.comm == comm ? NULL : watch.comm;
    pthread_mutex_unlock(&watch.lock);
}
