/* Device-wide algorithms, from CUB. Apart from portability.cuh because they are slow to compile. */
#pragma once

#include "gpu/portability.cuh"

#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

namespace gpu {

/* Lists, in rising order, the indices below `count` that `wanted` accepts. The scratch space needs
 * a few kilobytes and about a byte for every 50 items; with less, the device fails. */
template <class Predicate>
void select_indices(Device *device, int64_t count, Predicate wanted, int64_t *indices,
                    int64_t *index_count, void *scratch, size_t scratch_bytes)
{
    device_check_launch(device,
                        cub::DeviceSelect::If(scratch, scratch_bytes,
                                              thrust::counting_iterator<int64_t>(0), indices,
                                              index_count, count, wanted, stream(device)),
                        "selecting indices");
}

} // namespace gpu
