/* Projectors. A thread reads an entry's values once for several bands, whose loads are then all in
 * flight together. */
#include "gpu/shared.cuh"

namespace {

template <int Words> constexpr int bands_a_thread = 8 / Words;

/* A warp for each site and group of bands. */
template <int Words>
__global__ void project_sites(GPU_PARAMETER Spheres spheres, GPU_PARAMETER Projection call)
{
    constexpr int bands = bands_a_thread<Words>;
    static_assert(bands * PROJECTORS_A_SITE * Words == gpu::warp_size);
    const int64_t warp = gpu::thread_in_grid() / gpu::warp_size;
    const int lane = threadIdx.x % gpu::warp_size;
    const int site = (int)(warp % spheres.sites);
    const int first_band = (int)(warp / spheres.sites) * bands;
    double sums[gpu::warp_size] = {};

    if (first_band >= call.bands) {
        return;
    }
    for (int64_t entry = spheres.site_start[site] + lane; entry < spheres.site_start[site + 1];
         entry += gpu::warp_size) {
        const Complex phase = conjugate(entry_phase(&spheres, entry, Words));
        const int64_t point = spheres.entry_point[entry];
#pragma unroll
        for (int b = 0; b < bands; b++) {
            const int64_t band = min(first_band + b, call.bands - 1);
            const Complex value =
                times(phase, load(call.in, band * spheres.points + point, Words), Words);
#pragma unroll
            for (int k = 0; k < PROJECTORS_A_SITE; k++) {
                const int place = b * PROJECTORS_A_SITE + k;
                store(sums, place, Words,
                      plus_scaled(load(sums, place, Words),
                                  spheres.value[k * spheres.entries + entry], value));
            }
        }
    }
    const double mine = gpu::warp_sums(sums);
    const Complex sum = {mine, gpu::shuffle_xor(mine, 1)};
    const int band = first_band + lane / (PROJECTORS_A_SITE * Words);
    if (band < call.bands && lane % Words == 0) {
        store_projection(&spheres, &call, band, site, lane / Words % PROJECTORS_A_SITE, sum, Words);
    }
}

/* A thread for each touched point and group of bands. */
template <int Words>
__global__ void add_at_points(GPU_PARAMETER Spheres spheres, int all_bands,
                              const double *__restrict__ weighted, double *__restrict__ out)
{
    constexpr int bands = bands_a_thread<Words>;
    const int64_t touched = gpu::thread_in_grid() % spheres.touched;
    const int64_t first_band = gpu::thread_in_grid() / spheres.touched * bands;
    /* A site's weights are then two wide loads. */
    weighted = static_cast<const double *>(__builtin_assume_aligned(weighted, 32));
    Complex sum[bands];

    if (first_band >= all_bands) {
        return;
    }
    const int64_t point =
        spheres.entry_point[spheres.touched_entry[spheres.touched_start[touched]]];
    const auto band = [&](int b) { return smaller(first_band + b, all_bands - 1); };
#pragma unroll
    for (int b = 0; b < bands; b++) {
        sum[b] = load(out, band(b) * spheres.points + point, Words);
    }
    for (int64_t t = spheres.touched_start[touched]; t < spheres.touched_start[touched + 1]; t++) {
        const int64_t entry = spheres.touched_entry[t];
#pragma unroll
        for (int b = 0; b < bands; b++) {
            sum[b] = plus_scaled(sum[b], 1,
                                 projectors_at(&spheres, entry, weighted, band(b),
                                               spheres.entry_site[entry], Words));
        }
    }
#pragma unroll
    for (int b = 0; b < bands; b++) {
        if (first_band + b < all_bands) {
            store(out, band(b) * spheres.points + point, Words, sum[b]);
        }
    }
}

int64_t band_groups(const Spheres *spheres, int bands)
{
    return divide_up(bands, spheres->words == 2 ? bands_a_thread<2> : bands_a_thread<1>);
}

} // namespace

void project_on_spheres(Device *device, const Spheres *spheres, const Projection *call)
{
    gpu::launch_each(device, "project", spheres->words == 2 ? project_sites<2> : project_sites<1>,
                     band_groups(spheres, call->bands) * spheres->sites * gpu::warp_size, *spheres,
                     *call);
}

void add_spheres(Device *device, const Spheres *spheres, int bands, const double *weighted,
                 double *out)
{
    gpu::launch_each(
        device, "add projectors", spheres->words == 2 ? add_at_points<2> : add_at_points<1>,
        band_groups(spheres, bands) * spheres->touched, *spheres, bands, weighted, out);
}
