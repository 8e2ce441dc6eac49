/* Device messages through every transport that can be had here, whole and in pieces; on the back
 * end that argv[1] names. It links the device and parallel layers alone. */
#include "unit.h"

#include "gpu/algorithms.h"
#include "parallel/machine.h"

#include <dlfcn.h>
#include <stdio.h>

enum { COUNT = 1001, SKIPPED = 77 };

static Machine machine;

/* ---- Stand-ins for MPI's own functions, which watch what it is asked */

static bool refuses_pool, refuses_device_sums;
static bool claims_cuda;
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
/* As in an Open MPI 4 that was built with CUDA, but only for the test that asks. */
int MPIX_Query_cuda_support(void)
{
    queries++;
    return claims_cuda;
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

static void ring_then_sum(Communicator *comm, int round, int count, double *data[2])
{
    const Team *team = comm->team;
    const int before = (team->rank + team->size - 1) % team->size;
    const size_t bytes = (size_t)count * sizeof(double);
    double received[COUNT];
    double summed[COUNT];

    fill(data[0], round);
    device_fill(machine.device, data[1], NAN_BYTE, sizeof received);
    comm_wait(comm_isendrecv(comm, ONE_MESSAGE(data[0], bytes, (team->rank + 1) % team->size, 0),
                             ONE_MESSAGE(data[1], bytes, before, 0)));
    comm_allreduce(comm, data[0], count);

    device_read(machine.device, received, data[1], sizeof received);
    assert_int_equal(device_copy_now(machine.device, summed, data[0], sizeof summed), STATUS_OK);
    for (int k = 0; k < COUNT; k++) {
        const double sum =
            team->size * (element(0, round, k) + element(team->size - 1, round, k)) / 2;
        assert_true(k < count ? received[k] == element(before, round, k) : isnan(received[k]));
        assert_true(summed[k] == (k < count ? sum : element(team->rank, round, k)));
    }
}

static Communicator *comm_through(TransportKind kind)
{
    Communicator *comm = NULL;

    assert_int_equal(comm_open(machine.team, machine.device, kind, false, &comm), STATUS_OK);
    return comm;
}

static TransportKind kinds[TRANSPORT_COUNT];
static int kind_count;

/* The CPU must have all but NCCL, and a GPU at least staging. */
static int list_transports(void **state)
{
    for (TransportKind kind = TRANSPORT_NCCL; kind < TRANSPORT_COUNT; kind++) {
        Communicator *comm = NULL;
        if (comm_open(machine.team, machine.device, kind, false, &comm) == STATUS_OK) {
            kinds[kind_count++] = kind;
        }
        print_message("%s\n", comm != NULL ? comm_transport_name(comm) : failure_message());
        comm_destroy(comm);
    }
    return kind_count < (machine.backend == BACKEND_CPU ? 3 : 1);
}

/* Each transport whole, and then each in pieces of 30 doubles. */
static Communicator *comm_in_mode(int mode)
{
    Communicator *comm = comm_through(kinds[mode % kind_count]);

    comm->piece_bytes = mode < kind_count ? comm->piece_bytes : 30 * (int64_t)sizeof(double);
    return comm;
}

static void messages_arrive_whole(void **state)
{
    const int counts[] = {1, 0, 30, 31, COUNT, 2, COUNT}; /* The staging buffers have to grow. */

    for (int mode = 0; mode < 2 * kind_count; mode++) {
        Communicator *comm = comm_in_mode(mode);
        device_restart_peak(machine.device);
        double *data[2];
        for (int k = 0; k < 2; k++) {
            data[k] = device_allocate(machine.device, MEMORY_DEVICE, COUNT * sizeof(double));
        }
        for (int round = 0; round < COUNT_OF(counts); round++) {
            ring_then_sum(comm, round, counts[round], data);
        }
        for (int k = 0; k < 2; k++) {
            device_free(machine.device, data[k]);
        }
        comm_destroy(comm);
    }
    assert_int_equal(device_peak_bytes(machine.device), 2 * COUNT * sizeof(double));
    device_restart_peak(machine.device);
    assert_int_equal(device_peak_bytes(machine.device), 0);
}

/* Some of the messages are empty. */
static int64_t length_between(int from, int to, int round)
{
    return (7 * from + 3 * to + round) % 5 * 17;
}

static void expect_from_each_rank(const double *received, const int64_t *bytes,
                                  const int64_t *sent_from, int round)
{
    double host[COUNT];
    int next = 0;

    device_read(machine.device, host, received, sizeof host);
    for (int rank = 0; rank < machine.team->size; rank++) {
        for (int k = 0; k < bytes[rank] / (int64_t)sizeof(double); k++) {
            assert_true(host[next++] == element(rank, round, (int)sent_from[rank] + k));
        }
    }
    assert_true(isnan(host[next]));
}

static void collectives_put_each_part_in_its_place(void **state)
{
    enum { MAX_RANKS = 8 };
    const Team *team = machine.team;
    double *sent = device_allocate(machine.device, MEMORY_DEVICE, COUNT * sizeof(double));
    double *received = device_allocate(machine.device, MEMORY_DEVICE, COUNT * sizeof(double));

    for (int round = 0; round < 4 * kind_count; round++) {
        Communicator *comm = comm_in_mode(round % (2 * kind_count));
        int64_t out[MAX_RANKS], in[MAX_RANKS], own[MAX_RANKS], sent_from[MAX_RANKS] = {0};
        double first = 0;

        for (int rank = 0; rank < team->size; rank++) {
            out[rank] = 8 * length_between(team->rank, rank, round);
            in[rank] = 8 * length_between(rank, team->rank, round);
            own[rank] = 8 * length_between(rank, 0, round);
            for (int lower = 0; lower < team->rank; lower++) {
                sent_from[rank] += length_between(rank, lower, round);
            }
        }
        fill(sent, round);
        device_fill(machine.device, received, NAN_BYTE, COUNT * sizeof(double));
        comm_wait(comm_ialltoallv(comm, sent, out, received, in));
        expect_from_each_rank(received, in, sent_from, round);

        device_fill(machine.device, received, NAN_BYTE, COUNT * sizeof(double));
        comm_allgatherv(comm, sent, received, own);
        expect_from_each_rank(received, own, (int64_t[MAX_RANKS]){0}, round);

        comm_broadcast(comm, sent, COUNT * sizeof(double));
        device_read(machine.device, &first, sent + COUNT - 1, sizeof first);
        assert_true(first == element(0, round, COUNT - 1));
        comm_destroy(comm);
    }
    device_free(machine.device, sent);
    device_free(machine.device, received);
}

/* As in a halo exchange on a periodic axis, two messages to one rank have their lists in opposite
 * orders. The requests then end in the opposite order too. */
static void tags_order_the_messages_of_a_request(void **state)
{
    const Team *team = machine.team;
    const int next = (team->rank + 1) % team->size,
              before = (team->rank + team->size - 1) % team->size;
    const Message out[] = {{.bytes = {0, 8}, .rank = next, .tag = 5},
                           {.bytes = {8, 16}, .rank = next, .tag = 2}};
    const Message in[] = {{.bytes = {0, 16}, .rank = before, .tag = 2},
                          {.bytes = {16, 8}, .rank = before, .tag = 5}};
    double *sent = device_allocate(machine.device, MEMORY_DEVICE, (COUNT + 6) * sizeof(double));

    for (int mode = 0; mode < kind_count; mode++) {
        Communicator *comm = comm_in_mode(mode);
        CommRequest *requests[2];
        double got[2][3];

        fill(sent, mode);
        for (int64_t k = 0; k < 2; k++) {
            requests[k] =
                comm_isendrecv(comm, (Messages){.data = sent + 10 * k, .list = out, .count = 2},
                               (Messages){.data = sent + COUNT + 3 * k, .list = in, .count = 2});
        }
        comm_wait(requests[1]);
        comm_wait(requests[0]);
        device_read(machine.device, got, sent + COUNT, sizeof got);
        for (int k = 0; k < 6; k++) {
            assert_true(got[k / 3][k % 3] == element(before, mode, k / 3 * 10 + (k + 1) % 3));
        }
        comm_destroy(comm);
    }
    device_free(machine.device, sent);
}

/* It fills several of IPC's segments, and many of staging's pieces, again and again. */
static void a_long_allreduce_reaches_every_element(void **state)
{
    enum { LENGTH = 9000001, ROUNDS = 4 };
    const int size = machine.team->size;
    double *host = test_malloc(LENGTH * sizeof(double));
    double *data = device_allocate(machine.device, MEMORY_DEVICE, LENGTH * sizeof(double));

    for (int mode = 0; mode < kind_count; mode++) {
        Communicator *comm = comm_in_mode(mode);
        int wrong = 0;
        for (int k = 0; k < LENGTH; k++) {
            host[k] = k + machine.team->rank;
        }
        device_write(machine.device, data, host, LENGTH * sizeof(double));
        for (int round = 0; round < ROUNDS; round++) {
            comm_allreduce(comm, data, LENGTH);
        }
        device_read(machine.device, host, data, LENGTH * sizeof(double));
        for (int k = 0; k < LENGTH; k++) {
            wrong += host[k] != (k + (size - 1) / 2.0) * pow(size, ROUNDS);
        }
        assert_int_equal(wrong, 0);
        comm_destroy(comm);
    }
    device_free(machine.device, data);
    test_free(host);
}

static void scan_sum_and_sort_agree_with_plain_loops(void **state)
{
    enum { LENGTH = 40001 };
    static int64_t items[LENGTH];
    static double terms[LENGTH];
    static uint64_t keys[LENGTH], wide[LENGTH];
    static uint32_t narrow[LENGTH];
    Device *device = machine.device;
    double total = 0;

    for (int k = 0; k < LENGTH; k++) {
        terms[k] = (double)(items[k] = k);
        wide[k] = narrow[k] = (uint32_t)k;
    }
    int64_t *scanned = device_upload(device, items, LENGTH, sizeof *items);
    double *summed = device_upload(device, terms, LENGTH, sizeof *terms);
    device_exclusive_scan(device, scanned, LENGTH);
    device_reduce_sum(device, summed + 1, LENGTH - 1, summed);
    device_read(device, items, scanned, sizeof items);
    device_read(device, &total, summed, sizeof total);
    assert_true(total == LENGTH * (LENGTH - 1.0) / 2);
    for (int64_t k = 0; k < LENGTH; k++) {
        assert_int_equal(items[k], k * (k - 1) / 2);
    }

    for (size_t size = 4; size <= 8; size += 4) {
        void *values = size == 4 ? (void *)narrow : wide;
        SortBuffers buffers = {.value_size = size};
        for (int k = 0; k < LENGTH; k++) {
            keys[k] = k * UINT64_C(7919) % 5003;
        }
        for (int k = 0; k < 2; k++) {
            buffers.keys[k] = device_upload(device, keys, LENGTH, sizeof *keys);
            buffers.values[k] = device_upload(device, values, LENGTH, size);
        }
        const int sorted = device_sort_pairs(device, LENGTH, 13, buffers);
        device_read(device, keys, buffers.keys[sorted], sizeof keys);
        device_read(device, values, buffers.values[sorted], LENGTH * size);
        for (int64_t k = 0, last = -1; k < LENGTH; k++) {
            const uint64_t origin = size == 4 ? narrow[k] : wide[k];
            const int64_t rank = (int64_t)(keys[k] * LENGTH + origin);
            assert_int_equal(keys[k], origin * 7919 % 5003);
            assert_true(rank > last); /* in order, and stable */
            last = rank;
        }
    }
}

static void mpi_gets_no_pointer_that_it_cannot_take(void **state)
{
    /* On a GPU that is the direct transport only where MPI is GPU-aware. */
    Communicator *comm =
        comm_through(kind_count > 1 && kinds[kind_count - 2] == TRANSPORT_MPI ? TRANSPORT_MPI
                                                                              : TRANSPORT_STAGED);

    comm->stages_pool = comm->stages_reductions = true;
    refuses_pool = refuses_device_sums = true;
    for (int kind = 0; kind < 2; kind++) {
        for (int k = 0; k < 2; k++) {
            own_data[k] = device_allocate(machine.device, kind == 0 ? MEMORY_POOLED : MEMORY_DEVICE,
                                          COUNT * sizeof(double));
        }
        assert_int_equal(device_is_pooled(machine.device, own_data[1] + COUNT - 1), kind == 0);
        ring_then_sum(comm, kind, COUNT, own_data);
        for (int k = 0; k < 2; k++) {
            device_free(machine.device, own_data[k]);
        }
    }
    refuses_pool = refuses_device_sums = false;
    comm_destroy(comm);
}

static void open_mpi_4_is_asked_for_its_run_time_setting(void **state)
{
    bool *enabled = dlsym(dlopen(NULL, RTLD_LAZY), "opal_cuda_support");

    queries = 0;
    claims_cuda = true;
    Communicator *staged = comm_through(TRANSPORT_STAGED);
    assert_string_equal(comm_transport_name(staged), "staged");
    comm_destroy(staged);
    assert_int_equal(queries, 0);
    (void)comm_mpi_is_gpu_aware();
    if (queries == 0 || enabled == NULL) {
        skip();
        return;
    }
    const bool before = *enabled;
    for (int setting = 0; setting < 2; setting++) {
        *enabled = setting;
        const bool answer = comm_mpi_is_gpu_aware();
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
        cmocka_unit_test(collectives_put_each_part_in_its_place),
        cmocka_unit_test(tags_order_the_messages_of_a_request),
        cmocka_unit_test(a_long_allreduce_reaches_every_element),
        cmocka_unit_test(scan_sum_and_sort_agree_with_plain_loops),
        cmocka_unit_test(mpi_gets_no_pointer_that_it_cannot_take),
        cmocka_unit_test(open_mpi_4_is_asked_for_its_run_time_setting),
        cmocka_unit_test(every_rank_learns_of_one_ranks_failure),
        cmocka_unit_test(a_failure_is_kept_until_it_is_asked_for),
    };
    Team team = team_start(&argc, &argv);
    const BackendChoice config = argc > 1 && strcmp(argv[1], "gpu") == 0 ? CHOOSE_GPU : CHOOSE_CPU;
    int outcome = 1;

    machine = machine_survey(&team, (MachineConfig){.backend = config, .threads = 1});
    if (config == CHOOSE_GPU && gpu_is_absent(gpu_judge(&machine.gpu).state)) {
        printf("skipped: %s\n", gpu_judge(&machine.gpu).cause);
        outcome = SKIPPED;
    } else if (machine_open(&machine) == STATUS_OK) {
        outcome = cmocka_run_group_tests(tests, list_transports, NULL);
    }
    machine_close(&machine);
    team_finish(&team);
    return outcome;
}
