/* The ring of stages in shared memory through which operands reach the warps; staged.cu has the
 * scheme. A stage holds one step: a column of A's tile, and a row of B's. */
#pragma once

#include "gpu/tma.cuh"
#include "sparse/kernels/gpu/patch.cuh"

constexpr int consumers = 16; /* warps, as 4 x 4 */
constexpr int max_stages = 16;
constexpr int no_tile = -1;

struct alignas(16) StageHeader {
    uint64_t mask;                 /* 0 ends the stream */
    int finished;                  /* the tile of C that is complete before this step, or no_tile */
    int depth;                     /* in units */
    uint8_t across[MAX_TILE_SIDE]; /* units, of each block of B */
    gpu::MBarrier full;
    gpu::MBarrier empty;
};

template <int Units> struct Stages {
    static constexpr int side = Units <= 2 ? 8 : 4; /* as side_for() has it */
    static constexpr int slot_words = Units * Units * UNIT_WORDS;
    static constexpr int stage_bytes = 2 * side * slot_words * sizeof(double);
    static constexpr int header_bytes = (max_stages * sizeof(StageHeader) + 127) / 128 * 128;

    char *const memory = gpu::shared_memory<char>();
    const int count;
    int cursor = 0; /* twice the stage, plus the lap's parity: registers are short */

    __device__ explicit Stages(int count) : count(count)
    {
    }

    __device__ StageHeader &header(int stage) const
    {
        return reinterpret_cast<StageHeader *>(memory)[stage];
    }

    __device__ StageHeader &header() const
    {
        return header(cursor >> 1);
    }

    __device__ unsigned lap() const
    {
        return cursor & 1;
    }

    /* A's blocks, and then B's. */
    __device__ double *slot(int k) const
    {
        return reinterpret_cast<double *>(memory + header_bytes + (cursor >> 1) * stage_bytes) +
               k * slot_words;
    }

    __device__ void advance()
    {
        cursor = cursor + 2 < 2 * count ? cursor + 2 : lap() ^ 1;
    }
};

/* The producer warp, which fills the stages. In a round, each lane looks up one block of a few
 * steps. */
template <int Units> struct Producer {
    static constexpr int side = Stages<Units>::side;
    static constexpr int steps_a_round = gpu::warp_size / (2 * side);

    struct Lookup {
        uint64_t mask;
        Block block;
    };

    const Products &args;
    Stages<Units> &stages;
    const int lane = threadIdx.x % gpu::warp_size;
    const int slot = lane % (2 * side);
    int open_tile = no_tile;

    __device__ Lookup look_up(int64_t first_step) const
    {
        const int64_t step = first_step + lane / (2 * side);
        const TilePair pair = args.list.pair[step / side];
        const int k = (int)(step % side);

        return {args.list.mask[step],
                slot < side ? args.a.block[((int64_t)pair.a * side + slot) * side + k]
                            : args.b.block[((int64_t)pair.b * side + k) * side + slot - side]};
    }

    __device__ bool is_needed(uint64_t mask) const
    {
        constexpr uint64_t first_row = 0xff;
        constexpr uint64_t first_column = 0x0101010101010101;
        return (mask & (slot < side ? first_row << slot * MAX_TILE_SIDE
                                    : first_column << (slot - side))) != 0;
    }

    /* TMA takes a while over each request, so blocks that are neighbours in memory go in one. */
    __device__ void request_blocks(gpu::MBarrier &full, Block block, bool wanted)
    {
        constexpr int whole = Units * Units;
        const int units = wanted ? block_units(block) : 0;
        const unsigned next_start = units == whole ? block.start + whole : ~0U;
        const bool joins =
            gpu::shuffle_from(next_start, lane - 1) == block.start && units == whole && slot > side;
        const int joined = __ffs(~(gpu::ballot(joins) >> lane >> 1)) - 1;

        if (wanted && !joins) {
            const unsigned bytes = (units + joined * whole) * UNIT_WORDS * sizeof(double);
            full.expect_bytes(bytes);
            full.tma_load(stages.slot(slot), block_data(slot < side ? &args.a : &args.b, block),
                          bytes);
        }
    }

    /* The smallest blocks are not worth a TMA request each: the warp copies one with a single
     * cp.async. */
    __device__ void copy_blocks(gpu::MBarrier &full, Block block, bool wanted, int first_lane)
    {
        const unsigned needed = gpu::ballot(wanted) >> first_lane;

#pragma unroll
        for (int k = 0; k < 2 * side; k++) {
            const Block other = {.start = gpu::shuffle_from(block.start, first_lane + k)};
            if ((needed >> k & 1) != 0) {
                gpu::copy_async(reinterpret_cast<double2 *>(stages.slot(k)) + lane,
                                reinterpret_cast<const double2 *>(
                                    block_data(k < side ? &args.a : &args.b, other)) +
                                    lane);
            }
        }
        full.expect_async_copies();
    }

    /* With the blocks that the lanes from `first_lane` have looked up, and some product needs. */
    __device__ void fill(int tile, Lookup lookup, int first_lane)
    {
        StageHeader &header = stages.header();
        const bool in_charge = lane - slot == first_lane;

        header.empty.wait(stages.lap() ^ 1);
        if (Units == 1) {
            copy_blocks(header.full, lookup.block, in_charge && is_needed(lookup.mask), first_lane);
        } else {
            request_blocks(header.full, lookup.block, in_charge && is_needed(lookup.mask));
        }
        if (in_charge && slot >= side) {
            header.across[slot - side] = in_units(lookup.block.columns);
        }
        if (in_charge && slot == side + (__ffsll((long long)lookup.mask) - 1) % MAX_TILE_SIDE) {
            header.mask = lookup.mask;
            header.finished = tile != open_tile ? open_tile : no_tile;
            header.depth = in_units(lookup.block.rows);
        }
        header.full.arrive();
        open_tile = tile;
        stages.advance();
    }

    __device__ void take_batch(int64_t batch)
    {
        const int tile = (int)args.list.batch_tile[batch];
        const int64_t end = args.list.batch_start[batch + 1] * side;
        int64_t step = args.list.batch_start[batch] * side;

        for (Lookup next = look_up(step); step < end; step += steps_a_round) {
            const Lookup lookup = next;
            if (step + steps_a_round < end) {
                next = look_up(step + steps_a_round);
            }
            const unsigned busy = gpu::ballot(lookup.mask != 0);
#pragma unroll
            for (int k = 0; k < steps_a_round; k++) {
                if ((busy >> k * 2 * side & 1) != 0) {
                    fill(tile, lookup, k * 2 * side);
                }
            }
        }
    }

    /* Batches are taken in order, so the blocks at work at any time share operands in the L2 cache.
     */
    __device__ void run()
    {
        for (int64_t batch = blockIdx.x; batch < args.list.batches;) {
            const int64_t next = lane == 0 ? gridDim.x + gpu::atomic_add(args.counter, 1) : 0;
            take_batch(batch);
            batch = gpu::shuffle_from(next, 0);
        }
        StageHeader &header = stages.header();
        header.empty.wait(stages.lap() ^ 1);
        if (lane == 0) {
            header.mask = 0;
            header.finished = open_tile;
        }
        header.full.arrive();
    }
};
