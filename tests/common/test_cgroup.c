/* Limits from made-up trees of control groups. */
#include "unit.h"

#include "base/cgroup.h"
#include "base/memory.h"
#include "output/cache.h"

#include <stdio.h>
#include <stdlib.h>

static void put(const char *root, const char *name, const char *text)
{
    char *path = memory_printf("%s/%s", root, name);
    json_t *nothing = json_object();

    assert_int_equal(cache_store(path, nothing), STATUS_OK); /* which makes the folders */
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    json_decref(nothing);
    free(path);
}

static void a_limit_on_the_job_binds_its_tasks(void **state)
{
    put("v2", "proc/self/cgroup", "0::/slurm/job_7/step_0/task_1\n");
    put("v2", "sys/fs/cgroup/slurm/memory.max", "9000\n");
    put("v2", "sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
    put("v2", "sys/fs/cgroup/slurm/job_7/memory.stat", "anon 500\nfile 3000\nanon_thp 7\n");
    put("v2", "sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
    put("v2", "sys/fs/cgroup/slurm/job_7/step_0/task_1/memory.max", "max\n");
    put("v2", "sys/fs/cgroup/slurm/job_7/step_0/task_1/cpu.max", "max 100000\n");
    put("v2", "sys/fs/cgroup/slurm/job_8/memory.max", "10\n");
    assert_close(cgroup_free_memory("v2"), 3500);
    assert_close(cgroup_core_quota("v2"), 2.5);
}

static void version_1_has_a_tree_for_each_controller(void **state)
{
    put("v1", "proc/self/cgroup", "5:cpu,cpuacct:/job\n4:memory:/job/step\n1:name=systemd:/x\n");
    put("v1", "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "6000\n");
    put("v1", "sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 1000\n");
    put("v1", "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
    put("v1", "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    assert_close(cgroup_free_memory("v1"), 5000);
    assert_true(isinf(cgroup_core_quota("v1")));
}

static void a_container_has_its_limit_at_the_root(void **state)
{
    put("container", "proc/self/cgroup", "0::/\n");
    put("container", "sys/fs/cgroup/memory.max", "2000\n");
    assert_close(cgroup_free_memory("container"), 2000);
    assert_true(isinf(cgroup_free_memory("no-such-system")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_on_the_job_binds_its_tasks),
        cmocka_unit_test(version_1_has_a_tree_for_each_controller),
        cmocka_unit_test(a_container_has_its_limit_at_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
