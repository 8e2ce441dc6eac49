/* %CPU and %GPUCPU, on a made-up machine with CPUs 0 to 7 and two GPUs. */
#include "unit.h"

#include "eri/input/link0.h"

#include <stdlib.h>

static int count_cpus(const char *list)
{
    int count = 0;

    for (char *end = NULL; *list != '\0'; list = end + (*end == ','), count++) {
        if (strtol(list, &end, 10) > 7) {
            return 0;
        }
    }
    return count;
}

static MachineConfig config_from(const char *first, const char *second, MachineConfig options)
{
    static Link0 link0;

    link0 = (Link0){0};
    link0_take(&link0, first, (Hardware){.count_cpus = count_cpus, .gpus = 2});
    link0_take(&link0, second, (Hardware){.count_cpus = count_cpus, .gpus = 2});
    link0_apply(&link0, &options);
    return options;
}

static void they_set_cores_cards_and_a_balanced_share(void **state)
{
    const MachineConfig config =
        config_from("%Cpu = 0-4/2, 7", "%gpucpu=1,0=0,2", (MachineConfig){0});

    assert_string_equal(config.cpus, "0,2,4,7");
    assert_true(config.threads == 4 && config.gpus == 2 && config.gpu[0] == 1 &&
                config.gpu[1] == 0);
    assert_int_equal(config.share, SHARE_BALANCED);
    assert_int_equal(config_from("%CPU=0-1", "%GPUCPU=0-1=0-1", (MachineConfig){0}).share,
                     SHARE_UNSET);
}

static void options_have_the_last_word(void **state)
{
    const MachineConfig config = config_from("%CPU=0-7", "%GPUCPU=0-1=0-1",
                                             (MachineConfig){.threads = 3, .share = SHARE_FIXED});

    assert_true(config.threads == 3 && config.cpus == NULL && config.share == SHARE_FIXED);
    assert_int_equal(config_from("", "%GPUCPU=0=0", (MachineConfig){CHOOSE_CPU}).gpus, 0);
    assert_int_equal(config_from("", "%GPUCPU=0-1=0-1", (MachineConfig){.gpus = 1}).gpus, 1);
}

static void what_is_absent_or_garbled_has_no_effect(void **state)
{
    const char *const lines[] = {
        "%CPU=0-8",     "%CPU=3-1",    "%CPU=0-3/0",  "%CPU=",         "%CPU=0,x", "%CPUS=0",
        "%CPU=0-99999", "%GPUCPU=2=0", "%GPUCPU=0=9", "%GPUCPU=0,1=0", "%GPUCPU=0"};

    for (int k = 0; k < COUNT_OF(lines); k++) {
        const MachineConfig config = config_from(lines[k], "", (MachineConfig){0});
        assert_true(config.threads == 0 && config.gpus == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_set_cores_cards_and_a_balanced_share),
        cmocka_unit_test(options_have_the_last_word),
        cmocka_unit_test(what_is_absent_or_garbled_has_no_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
