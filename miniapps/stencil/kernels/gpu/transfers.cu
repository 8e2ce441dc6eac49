/* Linear restriction and interpolation. The fine grid is eight ninths of the traffic, so a thread
 * reads or writes it sixteen bytes at a time; the coarse grid comes through the caches. */
#include "stencil/kernels/gpu/shared.cuh"

namespace {

/* A neighbour along one axis. One that is another rank's, or beyond a wall, has a factor of zero.
 */
struct Reached {
    int index;
    Complex factor;
};

template <int Words> __device__ Reached reach(const Axis &axis, int index)
{
    const Place place = locate(&axis, index, 0, Words);
    return place.side == SIDE_OWN ? Reached{.index = place.index, .factor = place.phase}
                                  : Reached{};
}

__device__ Complex load_pair(const double *field)
{
    const double2 pair = *reinterpret_cast<const double2 *>(field);
    return {pair.x, pair.y};
}

template <int Words> __device__ Complex load_point(const double *field, int64_t point)
{
    return Words == 2 ? load_pair(field + 2 * point) : Complex{field[point], 0};
}

__device__ Complex one_two_one(Complex before, Complex middle, Complex after)
{
    return plus_scaled(plus_scaled(before, 1, after), 2, middle);
}

__device__ Complex halfway(Complex a, Complex b)
{
    return {0.5 * (a.re + b.re), 0.5 * (a.im + b.im)};
}

/* ---- Restriction: a thread takes some coarse points along x, and reuses each odd plane. */

constexpr int restrict_span = 8;

template <int Words> __device__ Complex restrict_row(const double *row, int z, Reached left)
{
    const Complex before = times(left.factor, load_point<Words>(row, left.index), Words);

    if (Words == 2) {
        return one_two_one(before, load_point<2>(row, z), load_point<2>(row, z + 1));
    }
    const Complex pair = load_pair(row + z);
    return {before.re + pair.im + 2 * pair.re, 0};
}

template <int Words>
__global__ void restrict_columns(GPU_PARAMETER Box from, GPU_PARAMETER Box to, int bands,
                                 const double *__restrict__ in, double *__restrict__ out,
                                 Region columns)
{
    Point point = point_of(columns, gpu::thread_in_grid());

    if (point.band >= bands) {
        return;
    }
    const int y = 2 * point.at[1];
    const int z = 2 * point.at[2];
    const Reached below = reach<Words>(from.axis[1], y - 1);
    const Reached left = reach<Words>(from.axis[2], z - 1);
    const auto plane = [&](int x) {
        const auto row = [&](int j) {
            return restrict_row<Words>(in + box_index(&from, point.band, x, j, 0) * Words, z, left);
        };
        return one_two_one(times(below.factor, row(below.index), Words), row(y), row(y + 1));
    };
    const int end = min((point.at[0] + 1) * restrict_span, to.axis[0].count);
    point.at[0] *= restrict_span;
    const Reached behind = reach<Words>(from.axis[0], 2 * point.at[0] - 1);
    Complex odd = times(behind.factor, plane(behind.index), Words);

#pragma unroll 2
    for (; point.at[0] < end; point.at[0]++) {
        const Complex before = odd;
        const Complex even = plane(2 * point.at[0]);
        odd = plane(2 * point.at[0] + 1);
        store(out, point_index(&to, point), Words,
              plus_scaled({0, 0}, point_in_wall(&to, point) ? 0 : 1.0 / 64,
                          one_two_one(before, even, odd)));
    }
}

/* ---- Interpolation: a thread writes sixteen bytes in each of the four rows above a coarse one. */

/* Two real points, or one complex one. */
template <int Words> __device__ Complex interpolate_row(const double *row, int lane, Reached right)
{
    const Complex here = load_point<Words>(row, lane / Words);
    const Complex between =
        halfway(here, times(right.factor, load_point<Words>(row, right.index), Words));

    return Words == 1 ? Complex{here.re, between.re} : lane % 2 == 0 ? here : between;
}

template <int Words> __device__ Complex turn_lane(Complex factor, Complex lane)
{
    return Words == 2 ? times(factor, lane, 2) : Complex{factor.re * lane.re, factor.re * lane.im};
}

template <int Words>
__global__ void interpolate_lanes(GPU_PARAMETER Box from, GPU_PARAMETER Box to, TransferArgs move,
                                  Region lanes)
{
    const Point point = point_of(lanes, gpu::thread_in_grid());

    if (point.band >= move.bands) {
        return;
    }
    const int x = point.at[0];
    const int y = point.at[1];
    const int lane = point.at[2];
    const Reached ahead = reach<Words>(from.axis[0], x + 1);
    const Reached above = reach<Words>(from.axis[1], y + 1);
    const Reached right = reach<Words>(from.axis[2], lane / Words + 1);
    const auto row = [&](int i, int j) {
        return interpolate_row<Words>(move.in + box_index(&from, point.band, i, j, 0) * Words, lane,
                                      right);
    };
    const auto place = [&](int k) {
        return box_index(&to, point.band, 2 * x + k / 2, 2 * y + k % 2, 0) * Words + 2 * lane;
    };
    const Complex next = row(ahead.index, y);
    Complex value[4] = {row(x, y)};

    value[1] = halfway(value[0], turn_lane<Words>(above.factor, row(x, above.index)));
    value[2] = halfway(value[0], turn_lane<Words>(ahead.factor, next));
    value[3] = halfway(next, turn_lane<Words>(above.factor, row(ahead.index, above.index)));
    value[3] = halfway(value[1], turn_lane<Words>(ahead.factor, value[3]));
    for (int k = 0; k < 4 && move.addend != nullptr; k++) {
        value[k] = plus_scaled(value[k], move.addend_scale, load_pair(move.addend + place(k)));
    }
    for (int k = 0; k < 4; k++) {
        *reinterpret_cast<double2 *>(move.out + place(k)) = {value[k].re, value[k].im};
    }
}

} // namespace

void transfer_by_columns(Device *device, const Transfer *transfer, const TransferArgs *move)
{
    if (transfer->kind == TRANSFER_HALVE && move->addend == nullptr) {
        Region columns = box_region(&transfer->to);
        columns.count[0] = (int)divide_up(columns.count[0], restrict_span);
        gpu::with_constant<1, 2>(transfer->to.words, [&](auto words) {
            gpu::launch_each(device, "restrict", restrict_columns<words()>,
                             move->bands * region_points(&columns), transfer->from, transfer->to,
                             move->bands, move->in, move->out, columns);
        });
    } else if (transfer->kind == TRANSFER_DOUBLE) {
        Region lanes = box_region(&transfer->from);
        lanes.count[2] *= transfer->from.words;
        gpu::with_constant<1, 2>(transfer->to.words, [&](auto words) {
            gpu::launch_each(device, "interpolate", interpolate_lanes<words()>,
                             move->bands * region_points(&lanes), transfer->from, transfer->to,
                             *move, lanes);
        });
    } else {
        transfer_by_points(device, transfer, move, nullptr, box_region(&transfer->to));
    }
}
