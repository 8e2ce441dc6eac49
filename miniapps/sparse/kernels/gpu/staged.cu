/* The tuned block products, for blocks up to 32: a persistent, warp-specialised kernel fed by
 * TMA.
 *
 * A thread block stays on its multiprocessor, and takes one tile of C after another. One
 * producer warp has TMA bring each step's blocks into a ring of stages in shared memory, several
 * steps ahead. Sixteen consumer warps multiply them with FP64 tensor-core instructions, and keep
 * C in their registers. Every block that is fetched thus serves up to `side` products.
 *
 * Each stage has a full and an empty mbarrier, and nothing synchronises the whole thread block.
 * So a warp with nothing to do in a step goes on to the next, and one tile's stores overlap the
 * next one's loads. The tensor cores bound it, and small blocks waste much of their work on
 * padding. */
#include "sparse/kernels/gpu/stages.cuh"

namespace {

template <int Units, bool Uniform> struct Consumer {
    static constexpr int side = Stages<Units>::side;
    static constexpr int slot_words = Stages<Units>::slot_words;
    static constexpr int own = side / 4; /* it has own x own blocks, four apart */

    const Products &args;
    Stages<Units> &stages;
    /* Warps take the four tensor cores in turn. This gives each core a block of every row and
     * column. */
    const int row = threadIdx.x / gpu::warp_size / 4;
    const int column = (threadIdx.x / gpu::warp_size + row) % 4;
    /* In bytes, from a stage's start: this lane's element of the warp's first A and first B. */
    const int left_start =
        gpu::kept_in_a_register((row * slot_words + LanePlaces().in_row) * sizeof(double));
    const int right_start = gpu::kept_in_a_register(
        ((side + column) * slot_words + LanePlaces().in_column[0]) * sizeof(double));
    const int shift = gpu::kept_in_a_register(row * MAX_TILE_SIDE + column);
    Patch<Units> patch[own][own] = {};

    template <class T> __device__ T read(int start, int block, int unit) const
    {
        return *reinterpret_cast<const T *>(
            reinterpret_cast<const char *>(stages.slot(4 * block) + unit * UNIT_WORDS) + start);
    }

    __device__ int depth(const StageHeader &header) const
    {
        return Uniform ? Units : header.depth;
    }

    /* A smaller block is read past its end, though not past its slot. Those sums are not stored. */
    __device__ double2 left(const StageHeader &header, int i, int k, int unit) const
    {
        return read<double2>(left_start, i, unit * depth(header) + k);
    }

    __device__ void load_right(const StageHeader &header, int j, int k,
                               double2 (&right)[Units]) const
    {
        constexpr int row_below = PAD * sizeof(double); /* see word_in_unit() */
        const int across = Uniform ? Units : header.across[shift % MAX_TILE_SIDE + 4 * j];

#pragma unroll
        for (int unit = 0; unit < Units; unit++) {
            right[unit] = {read<double>(right_start, j, k * across + unit),
                           read<double>(right_start ^ row_below, j, k * across + unit)};
        }
    }

    /* Its loop is not unrolled where the compiler would then run out of registers. */
    __device__ void multiply_one(const StageHeader &header, int i, int j)
    {
#pragma unroll Units == 4 ? 1 : Units
        for (int k = 0; k < Units && k < depth(header); k++) {
            double2 right[Units];
            load_right(header, j, k, right);
            patch[i][j].add([&](int unit) { return left(header, i, k, unit); }, right);
        }
    }

    /* The usual case for small blocks. Each operand is loaded once, for two products. */
    __device__ void multiply_four(const StageHeader &header)
    {
#pragma unroll 1
        for (int k = 0; k < depth(header); k++) {
            double2 right[2][Units];
            load_right(header, 0, k, right[0]);
            load_right(header, 1, k, right[1]);
#pragma unroll
            for (int n = 0; n < 2 * Units; n++) {
                const int i = n / Units;
                const int unit = n % Units;
                const double2 a = left(header, i, k, unit);
                auto &first = patch[i][0].sum[unit];
                auto &second = patch[i][1].sum[unit];
                if constexpr (Units == 1) {
                    /* The wide instruction needs more registers than two blocks leave. */
                    gpu::mma_8x8(first[0], right[0][0], a);
                    gpu::mma_8x8(second[0], right[1][0], a);
                } else {
                    gpu::mma_16x8(first[0], first[1], right[0][0], right[0][1], a);
                    gpu::mma_16x8(second[0], second[1], right[1][0], right[1][1], a);
                }
            }
        }
    }

    __device__ void multiply(const StageHeader &header)
    {
        /* Bits 0 and 4 of each are the warp's products in one of its rows. */
        const uint64_t mask = header.mask;
        const unsigned in_row[2] = {(unsigned)mask >> shift, (unsigned)(mask >> 32) >> shift};

        if constexpr (own == 2) {
            if ((in_row[0] & in_row[1] & 0x11) == 0x11) {
                multiply_four(header);
                return;
            }
        }
#pragma unroll
        for (int n = 0; n < own * own; n++) {
            if ((in_row[n / own] >> n % own * 4 & 1) != 0) {
                multiply_one(header, n / own, n % own);
            }
        }
    }

    /* Lane n sees to the slot of patch n, so that the patches wait for memory together. */
    __device__ void store(int tile)
    {
        const int lane = threadIdx.x % gpu::warp_size;
        const int mine = lane % (own * own);
        const int64_t slot =
            ((int64_t)tile * side + shift / MAX_TILE_SIDE + mine / own * 4) * side +
            shift % MAX_TILE_SIDE + mine % own * 4;
        const Block block = args.c.block[slot];
        double squares = 0;

#pragma unroll
        for (int n = 0; n < own * own; n++) {
            const Block other = {gpu::shuffle_from(block.start, n),
                                 (uint16_t)gpu::shuffle_from<int>(block.rows, n),
                                 (uint16_t)gpu::shuffle_from<int>(block.columns, n)};
            const double sum =
                gpu::warp_sum(patch[n / own][n % own].store(args, LanePlaces(), other, 0, 0));
            squares = n == mine ? sum : squares;
        }
        if (lane == mine) {
            args.c.norm[slot] = sqrt(squares);
        }
    }

    __device__ void run()
    {
        for (;; stages.advance()) {
            StageHeader &header = stages.header();
            header.full.wait(stages.lap());
            if (header.finished != no_tile) {
                store(header.finished);
            }
            if (header.mask == 0) {
                return;
            }
            multiply(header);
            header.empty.arrive();
        }
    }
};

constexpr int threads = (consumers + 1) * gpu::warp_size;

template <int Units, bool Uniform>
__global__ __launch_bounds__(threads,
                             Units == 1 ? 2 : 1) void multiply_staged(GPU_PARAMETER Products args,
                                                                      int stage_count)
{
    Stages<Units> stages(stage_count);

    if (threadIdx.x < stage_count) {
        stages.header(threadIdx.x).full.init(gpu::warp_size);
        stages.header(threadIdx.x).empty.init(consumers * gpu::warp_size);
    }
    __syncthreads();
    if (threadIdx.x / gpu::warp_size == consumers) {
        Producer<Units>{.args = args, .stages = stages}.run();
    } else {
        Consumer<Units, Uniform>{.args = args, .stages = stages}.run();
    }
}

enum { BY_WARPS, BY_FMA, STAGED };

template <int Units> int stages_that_fit(const Device *device, int resident)
{
    constexpr int kept_by_the_card = 1024;
    const int room = (device_shared_bytes(device) + kept_by_the_card) / resident - kept_by_the_card;
    return (room - Stages<Units>::header_bytes) / Stages<Units>::stage_bytes;
}

bool products(Device *device, const Products *args, const LaunchConfig *launch)
{
    if (launch->kernel != STAGED) {
        return (launch->kernel == BY_FMA ? products_by_fma : products_by_warps)(device, args,
                                                                                launch);
    }
    device_fill(device, args->counter, 0, sizeof *args->counter);
    with_units(args->longest, [&](auto units) {
        using Ring = Stages<units()>;
        const int stages =
            (int)smaller(launch->depth, stages_that_fit<units()>(device, launch->resident));
        gpu::with_constant<0, 1>(args->uniform, [&](auto uniform) {
            gpu::launch_with_shared(
                device, "products", (multiply_staged<decltype(units)::value, uniform() == 1>),
                smaller(args->list.batches, device_processors(device) * launch->resident), threads,
                Ring::header_bytes + stages * Ring::stage_bytes, *args, stages);
        });
    });
    return true;
}

const LaunchConfig *launches(Device *device, int longest)
{
    static const LaunchConfig by_warps[] = {{.name = "through the caches", .kernel = BY_WARPS}, {}};
    static const LaunchConfig by_fma[] = {
        {.name = "FMA, k split in 2", .kernel = BY_FMA, .depth = 2},
        {.name = "FMA, k split in 4", .kernel = BY_FMA, .depth = 4},
        {.name = "FMA, k not split", .kernel = BY_FMA, .depth = 1},
        {}};
    static const LaunchConfig small[] = {
        {.name = "12 stages, 2 blocks", .kernel = STAGED, .depth = 12, .resident = 2},
        {.name = "6 stages, 2 blocks", .kernel = STAGED, .depth = 6, .resident = 2},
        {.name = "16 stages", .kernel = STAGED, .depth = 16, .resident = 1},
        by_warps[0],
        {}};
    static const LaunchConfig large[] = {
        {.name = "all stages", .kernel = STAGED, .depth = max_stages, .resident = 1},
        {.name = "4 stages", .kernel = STAGED, .depth = 4, .resident = 1},
        {.name = "2 stages", .kernel = STAGED, .depth = 2, .resident = 1},
        by_warps[0],
        {}};
    const int architecture = gpu::architecture_of(device, multiply_staged<1, true>);
    int stages = 0;

    if (architecture < gpu::tensor_architecture) {
        return by_fma;
    }
    with_units(longest, [&](auto units) {
        stages = stages_that_fit<units()>(device, units() == 1 ? 2 : 1);
    });
    if (in_units(longest) > max_units || stages < 2 || architecture < gpu::tma_architecture) {
        return by_warps;
    }
    return in_units(longest) == 1 ? small : large;
}

} // namespace

HOST_TABLE(Kernels, kernels_gpu_tuned) = {.products = products, .launches = launches};
