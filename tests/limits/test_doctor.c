/* The doctor's findings, and the choice of back end, from made-up answers of the device query. */
#include "unit.h"

#include "base/json.h"
#include "limits/method/diagnosis.h"

static RankFacts healthy(void)
{
    return (RankFacts){
        .host = "node1",
        .node_ranks = 1,
        .placement = {.binding = BOUND_BY_LAUNCHER,
                      .cpus = "0-7",
                      .node_cores = 8,
                      .core_share = 8,
                      .threads = 8},
        .gpu = {.api = API_CUDA,
                .architectures = "90",
                .device_file = true,
                .driver_version = 13000,
                .runtime_version = 13000,
                .count = 1,
                .name = "Card",
                .uuid = "GPU-a",
                .architecture = 90,
                .free_bytes = 79e9,
                .total_bytes = 80e9},
        .mpi_takes_gpu_memory = true,
    };
}

/* Exactly one finding is not "ok", and it is this one. */
static void expect(const RankFacts *ranks, int count, const char *topic, const char *level,
                   const char *cause, const char *fix)
{
    json_t *findings = doctor_diagnose(ranks, count, CHOOSE_AUTO);
    const json_t *finding = NULL;
    size_t index = 0;
    int troubles = 0;

    json_array_foreach (findings, index, finding) {
        if (strcmp(member_text(finding, "level"), "ok") != 0) {
            troubles++;
            assert_string_equal(member_text(finding, "topic"), topic);
            assert_string_equal(member_text(finding, "level"), level);
            assert_contains(member_text(finding, "finding"), cause);
            assert_contains(member_text(finding, "fix"), fix);
        }
    }
    assert_int_equal(troubles, topic != NULL);
    json_decref(findings);
}

/* `auto` takes the CPU after a warning, and stops at an error. */
static void expect_of_gpu(RankFacts facts, const char *topic, const char *level, const char *cause,
                          const char *fix)
{
    Backend backend = BACKEND_GPU;

    expect(&facts, 1, topic, level, cause, fix);
    if (strcmp(level, "warning") == 0) {
        assert_int_equal(machine_choose_backend(CHOOSE_AUTO, &facts.gpu, &backend), STATUS_OK);
        assert_int_equal(backend, BACKEND_CPU);
    } else {
        assert_int_equal(machine_choose_backend(CHOOSE_AUTO, &facts.gpu, &backend),
                         STATUS_CANNOT_RUN);
    }
    assert_int_equal(machine_choose_backend(CHOOSE_GPU, &facts.gpu, &backend), STATUS_CANNOT_RUN);
    assert_contains(failure_message(), cause);
}

static void a_healthy_machine_has_no_trouble(void **state)
{
    RankFacts facts = healthy();

    facts.gpu.runtime_version = 13020; /* a newer minor version runs */
    expect(&facts, 1, NULL, "", "", "");
}

static void absent_gpus(void **state)
{
    RankFacts facts = healthy();

    facts.gpu.count = 0;
    expect_of_gpu(facts, "device", "warning", "no GPU is visible", "CUDA_VISIBLE_DEVICES");
    facts.gpu.driver_version = 0;
    facts.gpu.device_file = false;
    expect_of_gpu(facts, "driver", "warning", "no NVIDIA driver", "GPU node");
    facts.gpu.api = API_NONE;
    expect_of_gpu(facts, "build", "warning", "no CUDA", "nvcc");
}

static void bad_drivers(void **state)
{
    RankFacts facts = healthy();

    strcpy(facts.gpu.count_error, "version mismatch");
    expect_of_gpu(facts, "driver", "error", "version mismatch", "reboot");
    facts.gpu.driver_version = 12040;
    expect_of_gpu(facts, "driver", "error", "supports CUDA 12.4, but this build uses CUDA 13.0",
                  "CUDA 12 toolkit");
    facts.gpu.driver_version = 0;
    expect_of_gpu(facts, "driver", "error", "libcuda cannot be loaded", "LD_LIBRARY_PATH");
}

static void failing_probes(void **state)
{
    RankFacts facts = healthy();

    strcpy(facts.gpu.probe_error, "busy or unavailable");
    expect_of_gpu(facts, "probe", "error", "busy or unavailable", "exclusive");
    facts.gpu.lacks_code = true;
    strcpy(facts.gpu.architecture_name, "80");
    expect_of_gpu(facts, "architecture", "error", "architecture 80, but this build is for 90",
                  "-DCMAKE_CUDA_ARCHITECTURES=80");
}

static void amd_cards(void **state)
{
    RankFacts facts = healthy();

    facts.gpu.api = API_HIP;
    facts.mpi_takes_gpu_memory = false;
    expect(&facts, 1, "mpi", "warning", "not ROCm-aware", "ROCm-aware MPI");
    facts.gpu.lacks_code = true;
    strcpy(facts.gpu.architecture_name, "gfx942");
    expect_of_gpu(facts, "architecture", "error", "gfx942", "-DASSAY_HIP_ARCHITECTURES=gfx942");
    facts.gpu.count = 0;
    expect_of_gpu(facts, "device", "warning", "no GPU is visible", "ROCR_VISIBLE_DEVICES");
    facts.gpu.driver_version = 0;
    expect_of_gpu(facts, "driver", "error", "/dev/kfd cannot be opened", "render");
    facts.gpu.device_file = false;
    expect_of_gpu(facts, "driver", "warning", "no AMD driver", "GPU node");
}

static void intel_cards(void **state)
{
    RankFacts facts = healthy();

    facts.gpu.api = API_SYCL;
    facts.gpu.warp_size = 32;
    facts.gpu.free_bytes = 8e9;
    expect(&facts, 1, "memory", "warning", "10%", "xpu-smi");
    facts.gpu.stand_in = true;
    expect(&facts, 1, "device", "warning", "standing in for a GPU", "ONEAPI_DEVICE_SELECTOR");
    facts.gpu.warp_size = 16;
    expect_of_gpu(facts, "device", "error", "sub-groups of 16", "ZE_AFFINITY_MASK");
    facts.gpu.lacks_fp64 = true;
    expect_of_gpu(facts, "device", "error", "no FP64", "ZE_AFFINITY_MASK");
    facts.gpu.driver_version = 0;
    expect_of_gpu(facts, "driver", "error", "Intel card", "sycl-ls");
    facts.gpu.device_file = false;
    expect_of_gpu(facts, "driver", "warning", "no Intel driver", "opencl:cpu");
}

static void troubles_around_the_gpu(void **state)
{
    RankFacts facts = healthy();

    facts.gpu.free_bytes = 8e9;
    expect(&facts, 1, "memory", "warning", "10% of the GPU's 80.0 GB", "other processes");
    facts = healthy();
    facts.mpi_takes_gpu_memory = false;
    expect(&facts, 1, "mpi", "warning", "not CUDA-aware", "CUDA-aware MPI");
    facts = healthy();
    strcpy(facts.hdf5_error, "no locks");
    expect(&facts, 1, "hdf5", "error", "no locks", "folder");
    facts = healthy();
    facts.placement.core_share = 1;
    expect(&facts, 1, "cores", "warning", "1 cores for its 8 threads", "OMP_NUM_THREADS");
    facts.placement.threads = 1;
    expect(&facts, 1, "cores", "warning", "bound to 1 of the node's 8", "--bind-to none");
}

/* Each rank sees its card as number 0, as under Slurm. */
static void ranks_are_told_apart_by_uuid(void **state)
{
    RankFacts ranks[3] = {healthy(), healthy(), healthy()};

    strcpy(ranks[1].gpu.uuid, "GPU-b");
    expect(ranks, 2, NULL, "", "", "");
    expect(ranks, 3, "sharing", "warning", "2 ranks share GPU-a", "one rank for each GPU");
    ranks[2].gpu.count = 0;
    ranks[2].gpu.uuid[0] = '\0';
    expect(ranks, 3, "device", "error", "no GPU is visible", "scheduler");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_machine_has_no_trouble),
        cmocka_unit_test(absent_gpus),
        cmocka_unit_test(bad_drivers),
        cmocka_unit_test(failing_probes),
        cmocka_unit_test(amd_cards),
        cmocka_unit_test(intel_cards),
        cmocka_unit_test(troubles_around_the_gpu),
        cmocka_unit_test(ranks_are_told_apart_by_uuid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
