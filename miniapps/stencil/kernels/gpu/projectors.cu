/* Projectors. Both kernels are bound by the latency of gathering the bands, which a sphere cuts
 * into short runs. So a thread reads an entry's values once for several bands, whose loads are then
 * all in flight together. */
#include "gpu/tensor.cuh"
#include "stencil/kernels/gpu/shared.cuh"

namespace {

constexpr int tile = 8;

/* A warp has two tiles of rows: 16 real bands, or the real and imaginary parts of 8. */
template <int Words> constexpr int bands_a_warp = 2 * tile / Words;

/* This lane's element of each of the two tiles, at one entry. */
template <int Words>
__device__ double2 gather(const Spheres &spheres, const Projection &args, int band, int64_t entry)
{
    const int64_t point = spheres.entry_point[entry];
    const auto at = [&](int b) {
        return load(args.in, min(b, args.bands - 1) * spheres.points + point, Words);
    };

    if constexpr (Words == 2) {
        const Complex value = times(conjugate(spheres.phase[entry]), at(band), Words);
        return {value.re, value.im};
    } else {
        return {at(band).re, at(band + tile).re};
    }
}

/* A site's projections are a matrix product, bands by entries times entries by projectors. A warp
 * makes it for a group of bands in tensor-core tiles, which need few registers for their sums and
 * no reduction over the lanes. The lanes of a quad take neighbouring entries. */
template <int Words, int Projectors>
__global__ void project_sites(GPU_PARAMETER Spheres spheres, GPU_PARAMETER Projection args)
{
    constexpr int projector_tiles = (Projectors + tile - 1) / tile;
    constexpr int steps = 4; /* tiles of entries whose loads are issued together */
    const int64_t warp = gpu::thread_in_grid() / gpu::warp_size;
    const int row = threadIdx.x % gpu::warp_size / 4, quad_lane = threadIdx.x % 4;
    const int site = (int)(warp % spheres.sites);
    const int first_band = (int)(warp / spheres.sites) * bands_a_warp<Words>;
    double2 sums[projector_tiles][2] = {};

    if (first_band >= args.bands) {
        return;
    }
    const int64_t end = spheres.site_start[site + 1];
    for (int64_t first = spheres.site_start[site]; first < end; first += steps * tile) {
        double2 bands[2 * steps];
#pragma unroll
        for (int s = 0; s < 2 * steps; s++) {
            bands[s] = gather<Words>(spheres, args, first_band + row,
                                     smaller(first + 4 * s + quad_lane, end - 1));
        }
#pragma unroll
        for (int s = 0; s < 2 * steps; s += 2) {
#pragma unroll
            for (int r = 0; r < projector_tiles; r++) {
                const int k = r * tile + row;
                const auto value = [&](int64_t entry) {
                    return k < Projectors && entry < end
                               ? spheres.value[k * spheres.entries + entry]
                               : 0;
                };
                const int64_t entry = first + 4 * s + quad_lane;
                gpu::mma_16x8(sums[r][0], sums[r][1], {bands[s].x, bands[s + 1].x},
                              {bands[s].y, bands[s + 1].y}, {value(entry), value(entry + 4)});
            }
        }
    }
#pragma unroll
    for (int column = 0; column < 2 * projector_tiles; column++) {
        const double2(&sum)[2] = sums[column / 2];
        const Complex both =
            column % 2 == 0 ? complex_of(sum[0].x, sum[1].x) : complex_of(sum[0].y, sum[1].y);
        const int k = column / 2 * tile + 2 * quad_lane + column % 2;
        const int band = first_band + row;
        if (k < Projectors && band < args.bands) {
            store_projection(&spheres, &args, band, site, k, both, Words);
        }
        if (Words == 1 && k < Projectors && band + tile < args.bands) {
            store_projection(&spheres, &args, band + tile, site, k, complex_of(both.im, 0), Words);
        }
    }
}

template <int Words> constexpr int bands_a_thread = 8 / Words;

/* A thread for each touched point and group of bands. */
template <int Words, int Projectors>
__global__ void add_at_points(GPU_PARAMETER Spheres spheres, int all_bands,
                              const double *__restrict__ weighted, double *__restrict__ out)
{
    constexpr int bands = bands_a_thread<Words>;
    const int64_t touched = gpu::thread_in_grid() % spheres.touched;
    const int64_t first_band = gpu::thread_in_grid() / spheres.touched * bands;
    /* With an even number of them, a site's weights are then read in pairs. */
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
            const int64_t first =
                (band(b) * spheres.sites + spheres.entry_site[entry]) * Projectors;
            Complex term = {0, 0};
#pragma unroll
            for (int k = 0; k < Projectors; k++) {
                term = plus_scaled(term, spheres.value[k * spheres.entries + entry],
                                   load(weighted, first + k, Words));
            }
            sum[b] =
                plus_scaled(sum[b], 1, times(entry_phase(&spheres, entry, Words), term, Words));
        }
    }
#pragma unroll
    for (int b = 0; b < bands; b++) {
        if (first_band + b < all_bands) {
            store(out, band(b) * spheres.points + point, Words, sum[b]);
        }
    }
}

/* Calls `action` with the words of a number and the projectors of a site, as constants. */
template <class Action> void with_constants(const Spheres *spheres, Action action)
{
    gpu::with_constant<1, 2>(spheres->words, [&](auto words) {
        gpu::with_constant<4, 13, MAX_PROJECTORS>(
            spheres->projectors, [&](auto projectors) { action(words, projectors); });
    });
}

} // namespace

void project_on_spheres(Device *device, const Spheres *spheres, const Projection *args)
{
    with_constants(spheres, [&](auto words, auto projectors) {
        constexpr int Words = decltype(words)::value;
        const int64_t warps = divide_up(args->bands, bands_a_warp<Words>) * spheres->sites;
        gpu::launch_each(device, "project", (project_sites<Words, decltype(projectors)::value>),
                         warps * gpu::warp_size, *spheres, *args);
    });
}

void add_spheres(Device *device, const Spheres *spheres, int bands, const double *weighted,
                 double *out)
{
    with_constants(spheres, [&](auto words, auto projectors) {
        constexpr int Words = decltype(words)::value;
        gpu::launch_each(device, "add projectors",
                         (add_at_points<Words, decltype(projectors)::value>),
                         divide_up(bands, bands_a_thread<Words>) * spheres->touched, *spheres,
                         bands, weighted, out);
    });
}
