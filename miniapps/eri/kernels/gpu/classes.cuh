/* Chooses each class's kernel, as timed on an H200 for water clusters and taxol. The classes are
 * compiled in several files, so that they build at once. */
#pragma once

#include "eri/kernels/gpu/by_groups.cuh"
#include "eri/kernels/gpu/by_threads.cuh"

/* Beyond this, a thread runs out of registers. */
constexpr int max_for_a_thread = 100;

/* Where three or six slices in one thread beat a group of threads: the shell to cut. */
constexpr int shell_to_cut(int a, int b, int c, int d)
{
    switch (1000 * a + 100 * b + 10 * c + d) {
    case 2120:
        return 1;
    case 2121:
    case 2210:
    case 3210:
        return 2;
    case 2111:
    case 3021:
        return 3;
    default:
        return uncut;
    }
}

template <class Shape> void launch_class(Device *device, const ClassBuild &build)
{
    constexpr int cut = shell_to_cut(Shape::la, Shape::lb, Shape::lc, Shape::ld);

    if constexpr (IS_SWAPPED(Shape::la, Shape::lb, Shape::lc, Shape::ld)) {
        launch_class<typename Shape::Swapped>(device, build);
    } else if constexpr (cut != uncut || Shape::integrals <= max_for_a_thread) {
        launch_threads<Shape, cut>(device, build);
    } else {
        launch_groups<Shape>(device, build);
    }
}

constexpr int higher_of(int kind)
{
    return (kind >= 1) + (kind >= 3) + (kind >= 6);
}

constexpr int lower_of(int kind)
{
    return kind - higher_of(kind) * (higher_of(kind) + 1) / 2;
}

/* Launches the class whose higher kind is `Bra`, before any swap of bra and ket. */
template <int Bra, int Ket = 0> void launch_with_bra(Device *device, const ClassBuild *build)
{
    if (build->lower_kind == Ket) {
        launch_class<Class<higher_of(Bra), lower_of(Bra), higher_of(Ket), lower_of(Ket)>>(device,
                                                                                          *build);
    } else if constexpr (Ket < Bra) {
        launch_with_bra<Bra, Ket + 1>(device, build);
    }
}
