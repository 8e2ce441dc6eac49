/* A made-up node: two sockets of three cores with two CPUs each, and a card on the second. */
#include "unit.h"

#include "parallel/affinity.h"

static void assert_share(const char *bus_id, int parts, int part, const char *expected)
{
    hwloc_topology_t topology = NULL;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    char text[64];

    hwloc_topology_init(&topology);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    assert_int_equal(hwloc_topology_set_xml(topology, "common/data/two-sockets.xml"), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    affinity_share(topology, affinity_of_gpu(topology, bus_id), parts, part, cpus);
    hwloc_bitmap_list_snprintf(text, sizeof text, cpus);
    assert_string_equal(text, expected);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}

static void ranks_divide_the_whole_cores_of_their_cards_socket(void **state)
{
    assert_share("0000:C1:00.0", 1, 0, "6-11");
    assert_share("0000:C1:00.0", 2, 0, "6-9");
    assert_share("0000:C1:00.0", 2, 1, "10-11");
    assert_share("0000:C1:00.0", 4, 3, "6-11");
}

static void an_unknown_card_is_near_every_core(void **state)
{
    assert_share("0000:01:00.0", 2, 0, "0-5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_divide_the_whole_cores_of_their_cards_socket),
        cmocka_unit_test(an_unknown_card_is_near_every_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
