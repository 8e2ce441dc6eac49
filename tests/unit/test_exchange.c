/* Device messages, direct and staged, whole and in pieces; on the back end that argv[1] names.
 * It links the device and parallel layers alone. */
#include "unit.h"

#include "parallel/machine.h"

#include <dlfcn.h>
#include <stdio.h>

enum { COUNT = 1001, SKIPPED = 77 };

static Machine machine;

/* ---- Stand-ins for MPI's own functions, which watch what it is asked */

static bool refuses_pool, refuses_device_sums;
static int queries;
static double *own_data[2];

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm group,
              MPI_Request *request)
{
    assert_false(refuses_pool && device_is_pooled(machine.device, data));
    return PMPI_Isend(data, count, type, rank, tag, group, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm group,
              MPI_Request *request)
{
    assert_false(refuses_pool && device_is_pooled(machine.device, data));
    return PMPI_Irecv(data, count, type, rank, tag, group, request);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm group)
{
    assert_false(refuses_device_sums && out == own_data[0]);
    return PMPI_Allreduce(in, out, count, type, operation, group);
}

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
/* As in an Open MPI 4 that was built with CUDA. */
int MPIX_Query_cuda_support(void)
{
    queries++;
    return 1;
}
#endif

static double element(int rank, int round, int k)
{
    return 1e6 * round + 1e4 * rank + k;
}

static void fill(double *data, int round)
{
    double host[COUNT];

    for (int k = 0; k < COUNT; k++) {
        host[k] = element(machine.team->rank, round, k);
    }
    assert_int_equal(device_copy_now(machine.device, data, host, sizeof host), STATUS_OK);
}

static void ring_then_sum(const Exchange *exchange, int round, int count, Channel *channels[2],
                          double *data[2])
{
    const Team *team = exchange->team;
    const int before = (team->rank + team->size - 1) % team->size;
    const size_t bytes = (size_t)count * sizeof(double);
    double received[COUNT];
    double summed[COUNT];

    fill(data[0], round);
    device_fill(machine.device, data[1], NAN_BYTE, sizeof received);
    channel_load(channels[0], data[0], bytes);
    assert_int_equal(channel_receive(channels[1], data[1], bytes, before, 0), STATUS_OK);
    assert_int_equal(channel_send(channels[0], (team->rank + 1) % team->size, 0), STATUS_OK);
    channel_finish(channels[1]);
    channel_finish(channels[0]);
    channel_load(channels[0], data[0], bytes);
    assert_int_equal(channel_sum(channels[0]), STATUS_OK);

    device_copy_now(machine.device, received, data[1], sizeof received);
    assert_int_equal(device_copy_now(machine.device, summed, data[0], sizeof summed), STATUS_OK);
    for (int k = 0; k < COUNT; k++) {
        const double sum =
            team->size * (element(0, round, k) + element(team->size - 1, round, k)) / 2;
        assert_true(k < count ? received[k] == element(before, round, k) : isnan(received[k]));
        assert_true(summed[k] == (k < count ? sum : element(team->rank, round, k)));
    }
}

static void messages_arrive_whole(void **state)
{
    const int counts[] = {COUNT, 0, 1, 30, 31, COUNT};

    for (int mode = 0; mode < 4; mode++) {
        Exchange exchange = exchange_make(machine.team, machine.device, mode % 2 == 0);
        exchange.piece_bytes = mode < 2 ? exchange.piece_bytes : 30 * (int64_t)sizeof(double);
        Channel *channels[2];
        double *data[2];
        for (int k = 0; k < 2; k++) {
            channels[k] = channel_create(&exchange, COUNT * sizeof(double));
            data[k] = device_allocate(machine.device, MEMORY_DEVICE, COUNT * sizeof(double));
        }
        for (int round = 0; round < COUNT_OF(counts); round++) {
            ring_then_sum(&exchange, round, counts[round], channels, data);
        }
        for (int k = 0; k < 2; k++) {
            channel_destroy(channels[k]);
            device_free(machine.device, data[k]);
        }
    }
    assert_int_equal(device_peak_bytes(machine.device), 2 * COUNT * sizeof(double));
    device_restart_peak(machine.device);
    assert_int_equal(device_peak_bytes(machine.device), 0);
}

static void mpi_gets_no_pointer_that_it_cannot_take(void **state)
{
    Exchange exchange = exchange_make(machine.team, machine.device, true);
    Channel *channels[2];

    exchange.direct_pool = exchange.direct_sums = false;
    refuses_pool = refuses_device_sums = true;
    for (int kind = 0; kind < 2; kind++) {
        for (int k = 0; k < 2; k++) {
            channels[k] = channel_create(&exchange, COUNT * sizeof(double));
            own_data[k] = device_allocate(machine.device, kind == 0 ? MEMORY_POOLED : MEMORY_DEVICE,
                                          COUNT * sizeof(double));
        }
        assert_int_equal(device_is_pooled(machine.device, own_data[1] + COUNT - 1), kind == 0);
        ring_then_sum(&exchange, kind, COUNT, channels, own_data);
        for (int k = 0; k < 2; k++) {
            channel_destroy(channels[k]);
            device_free(machine.device, own_data[k]);
        }
    }
    refuses_pool = refuses_device_sums = false;
}

static void open_mpi_4_is_asked_for_its_run_time_setting(void **state)
{
    bool *enabled = dlsym(dlopen(NULL, RTLD_LAZY), "opal_cuda_support");

    queries = 0;
    assert_false(exchange_make(machine.team, machine.device, false).direct);
    assert_int_equal(queries, 0);
    (void)exchange_mpi_takes_gpu_memory();
    if (queries == 0 || enabled == NULL) {
        skip();
        return;
    }
    const bool before = *enabled;
    for (int setting = 0; setting < 2; setting++) {
        *enabled = setting;
        const bool answer = exchange_mpi_takes_gpu_memory();
        *enabled = before;
        assert_int_equal(answer, setting);
    }
}

static void every_rank_learns_of_one_ranks_failure(void **state)
{
    const Team *team = machine.team;
    const bool last = team->rank == team->size - 1;

    assert_int_equal(team_agree(team, last ? FAIL(STATUS_BAD_INPUT, "only here") : STATUS_OK),
                     STATUS_BAD_INPUT);
    assert_contains(failure_message(), "only here");
}

/* Last, since it ruins the device. */
static void a_failure_is_kept_until_it_is_asked_for(void **state)
{
    assert_null(device_allocate(machine.device, MEMORY_DEVICE, (size_t)1 << 60));
    device_fill(machine.device, NULL, 0, 8);
    assert_int_equal(device_wait(machine.device), STATUS_CANNOT_RUN);
    assert_contains(failure_message(), "1.15 EB");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_arrive_whole),
        cmocka_unit_test(mpi_gets_no_pointer_that_it_cannot_take),
        cmocka_unit_test(open_mpi_4_is_asked_for_its_run_time_setting),
        cmocka_unit_test(every_rank_learns_of_one_ranks_failure),
        cmocka_unit_test(a_failure_is_kept_until_it_is_asked_for),
    };
    Team team = team_start(&argc, &argv);
    const BackendWish wish = argc > 1 && strcmp(argv[1], "gpu") == 0 ? WANT_GPU : WANT_CPU;
    int outcome = 1;

    machine = machine_survey(&team, (MachineWish){wish, 1});
    if (wish == WANT_GPU && gpu_is_absent(gpu_judge(&machine.gpu).state)) {
        printf("skipped: %s\n", gpu_judge(&machine.gpu).cause);
        outcome = SKIPPED;
    } else if (machine_open(&machine) == STATUS_OK) {
        outcome = cmocka_run_group_tests(tests, NULL, NULL);
    }
    machine_close(&machine);
    team_finish(&team);
    return outcome;
}
