#include "verify/whole.h"

#include "base/memory.h"
#include "grid/stencils.h"

#include <math.h>
#include <stdlib.h>

/* u(index) = factor u(stored), for any index at all. */
typedef struct {
    int64_t stored;
    Number factor;
} Image;

static Image image_of(const Grid *grid, int axis, int64_t index)
{
    const int64_t size = grid->size[axis];

    if (index > 0 && index < size) {
        return (Image){index, 1};
    }
    const int64_t cells = (int64_t)floor((double)index / (double)size);
    return (Image){index - cells * size,
                   grid->periodic[axis] ? cexp(2 * M_PI * I * grid->k[axis] * (double)cells) : 0};
}

static Number *row_of(Whole u, int64_t i, int64_t j)
{
    return u.at + (i * u.grid.size[1] + j) * u.grid.size[2];
}

/* ---- Stencils */

typedef struct {
    int step[3];
    double weight;
} Term;

static void add_term(Whole u, const Term *term, int i, int j, Number *sum)
{
    const Image x = image_of(&u.grid, 0, i + term->step[0]);
    const Image y = image_of(&u.grid, 1, j + term->step[1]);
    const Number *row = row_of(u, x.stored, y.stored);
    const Number weight = term->weight * x.factor * y.factor;

    for (int k = !u.grid.periodic[2]; k < u.grid.size[2]; k++) {
        const int shifted = k + term->step[2];
        if (shifted >= 0 && shifted < u.grid.size[2]) {
            sum[k] += weight * row[shifted];
        } else {
            const Image z = image_of(&u.grid, 2, shifted);
            sum[k] += weight * z.factor * row[z.stored];
        }
    }
}

static Whole sum_of_terms(Whole u, const Term *terms, int count)
{
    const Whole sum = whole_zero(&u.grid);

#pragma omp parallel for collapse(2)
    for (int i = !u.grid.periodic[0]; i < u.grid.size[0]; i++) {
        for (int j = !u.grid.periodic[1]; j < u.grid.size[1]; j++) {
            for (int t = 0; t < count; t++) {
                add_term(u, &terms[t], i, j, row_of(sum, i, j));
            }
        }
    }
    return sum;
}

/* 2 (-1)^(m+1) R!^2 / (m^2 (R-m)! (R+m)!) */
static double difference_weight(int radius, int m)
{
    double weight = -2.0 / (m * m);

    for (int k = 1; k <= m; k++) {
        weight *= -(double)(radius + 1 - k) / (radius + k);
    }
    return weight;
}

/* The centre comes first. */
static int laplacian_terms(const Grid *grid, int radius, double scale, Term *terms)
{
    const Directions directions = grid_directions(grid);
    int count = 1;

    terms[0] = (Term){0};
    for (int d = 0; d < directions.count; d++) {
        const int *step = directions.along[d].step;
        for (int m = -radius; m <= radius; m += m == -1 ? 2 : 1) {
            const double weight = scale * directions.along[d].weight * difference_weight(radius, abs(m));
            terms[count++] = (Term){{m * step[0], m * step[1], m * step[2]}, weight};
            terms[0].weight -= weight;
        }
    }
    return count;
}

Whole whole_laplacian(Whole u, int radius, double scale)
{
    Term terms[2 * MOST_PAIRS + 1];
    return sum_of_terms(u, terms, laplacian_terms(&u.grid, radius, scale, terms));
}

double whole_laplacian_diagonal(const Grid *grid, int radius, double scale)
{
    Term terms[2 * MOST_PAIRS + 1];

    laplacian_terms(grid, radius, scale, terms);
    return terms[0].weight;
}

static Whole second_difference(Whole u, int axis)
{
    Term terms[3] = {{.weight = -2}, {.weight = 1}, {.weight = 1}};

    terms[1].step[axis] = 1;
    terms[2].step[axis] = -1;
    return sum_of_terms(u, terms, 3);
}

Whole whole_mehrstellen_a(Whole u)
{
    const Whole sum = whole_zero(&u.grid);

    for (int c = 0; c < 3; c++) {
        const double weight = pow(grid_spacing(&u.grid, c), -2);
        const Whole once = second_difference(u, c);
        whole_add(sum, weight, once);
        for (int e = c + 1; e < 3; e++) {
            const Whole twice = second_difference(once, e);
            whole_add(sum, (weight + pow(grid_spacing(&u.grid, e), -2)) / 12, twice);
            whole_free(twice);
        }
        whole_free(once);
    }
    return sum;
}

Whole whole_mehrstellen_b(Whole u)
{
    const Whole sum = whole_zero(&u.grid);

    whole_add(sum, 1, u);
    for (int c = 0; c < 3; c++) {
        const Whole once = second_difference(u, c);
        whole_add(sum, 1.0 / 12, once);
        whole_free(once);
    }
    return sum;
}

void whole_jacobi(Whole x, Whole b, int radius, double scale, double step)
{
    const Whole applied = whole_laplacian(x, radius, scale);

    whole_add(x, step, b);
    whole_add(x, -step, applied);
    whole_free(applied);
}

/* ---- Transfers */

/* One element of the matrix that interpolates along an axis. */
typedef struct {
    int fine;
    Image coarse;
} Link;

/* Lagrange's polynomial through the 2 width coarse points around each fine one. */
static int links_along(const Grid *coarse, int axis, int fine_size, int width, Link *links)
{
    int count = 0;

    for (int fine = !coarse->periodic[axis]; fine < fine_size; fine++) {
        const int64_t below = (int64_t)fine * coarse->size[axis] / fine_size;
        const double offset = (double)((int64_t)fine * coarse->size[axis] % fine_size) / fine_size;
        for (int node = 1 - width; node <= width; node++) {
            Link link = {fine, image_of(coarse, axis, below + node)};
            for (int other = 1 - width; other <= width; other++) {
                link.coarse.factor *= other == node ? 1 : (offset - other) / (node - other);
            }
            links[count++] = link;
        }
    }
    return count;
}

static Whole transfer_along(Whole u, int axis, int size, int width)
{
    Grid grid = u.grid;
    const int from = grid.size[axis];
    const int64_t outer = axis == 0 ? 1 : grid.size[0] * (axis == 2 ? (int64_t)grid.size[1] : 1);
    const int64_t inner = grid_points(&grid) / outer / from;
    Link *links = memory_small((size_t)larger(size, from) * 2 * width, sizeof *links);

    grid.size[axis] = size;
    const Whole moved = whole_zero(&grid);
    const int count = links_along(size < from ? &grid : &u.grid, axis, (int)larger(size, from), width, links);
#pragma omp parallel for
    for (int64_t o = 0; o < outer; o++) {
        for (const Link *link = links; link < links + count; link++) {
            const bool up = size >= from;
            const Number factor = up ? link->coarse.factor : conj(link->coarse.factor) * size / from;
            const Number *in = u.at + (o * from + (up ? link->coarse.stored : link->fine)) * inner;
            Number *out = moved.at + (o * size + (up ? link->fine : link->coarse.stored)) * inner;
            for (int64_t k = 0; k < inner; k++) {
                out[k] += factor * in[k];
            }
        }
    }
    free(links);
    return moved;
}

Whole whole_transfer(Whole u, const Grid *to, int width)
{
    Whole moved = transfer_along(u, 0, to->size[0], width);

    whole_replace(&moved, transfer_along(moved, 1, to->size[1], width));
    whole_replace(&moved, transfer_along(moved, 2, to->size[2], width));
    return moved;
}

/* `unit` is the step times the diagonal of the radius-1 kinetic operator, the same on each level. */
static Whole precondition(Whole b, int radius, double unit, bool finest, const Grid *coarser, int count)
{
    const double step = unit / whole_laplacian_diagonal(&b.grid, 1, -0.5);
    const Whole x = whole_zero(&b.grid);

    whole_add(x, finest && count > 0 ? 0 : step, b);
    if (count > 0) {
        Whole part = whole_laplacian(x, radius, -0.5);
        whole_add(part, -1, b);
        whole_replace(&part, whole_transfer(part, coarser, 1));
        whole_replace(&part, precondition(part, 1, unit, false, coarser + 1, count - 1));
        whole_replace(&part, whole_transfer(part, &b.grid, 1));
        whole_add(x, -1, part);
        whole_free(part);
    }
    whole_jacobi(x, b, radius, -0.5, step);
    return x;
}

Whole whole_precondition(Whole b, int radius, const Grid *coarser, int count)
{
    const double unit = 0.66666666 * whole_laplacian_diagonal(&b.grid, 1, 1) /
                        whole_laplacian_diagonal(&b.grid, radius, 1);
    return precondition(b, radius, unit, true, coarser, count);
}

/* ---- Projectors */

typedef struct {
    double sigma;
    Whole u, out;
    Number weight[4];
    bool adding;
} Projector;

static void visit_projector(const Nearby *nearby, void *context)
{
    Projector *projector = context;
    const double variance = projector->sigma * projector->sigma;
    const Number gaussian =
        cexp(2 * M_PI * I * nearby->turns - nearby->square / variance / 2) / pow(M_PI * variance, 0.75);

    for (int k = 0; k < 4; k++) {
        const Number p = k == 0 ? gaussian : gaussian * nearby->offset[k - 1] * sqrt(2 / variance);
        if (projector->adding) {
            projector->out.at[nearby->point] += p * projector->weight[k];
        } else {
            projector->weight[k] += conj(p) * projector->u.at[nearby->point];
        }
    }
}

/* out += sum |p> (d D + q Q) <p|u> */
static void add_projectors(const Model *model, double d, double q, Whole u, Whole out)
{
    const ProjectorShape *shape = &model->projectors;
    const Box box = grid_box(&model->grid);

    for (int site = 0; site < model_sites(model); site++) {
        const double *centre = model->wells.list[site].centre;
        Projector projector = {shape->sigma, u, out};
        visit_nearby(&model->grid, &box, centre, shape->cutoff, visit_projector, &projector);
        for (int k = 0; k < 4; k++) {
            projector.weight[k] *= grid_point_volume(&u.grid) * (d * shape->d[k > 0] + q * shape->q[k > 0]);
        }
        projector.adding = true;
        visit_nearby(&model->grid, &box, centre, shape->cutoff, visit_projector, &projector);
    }
}

Whole whole_hamiltonian(const Model *model, Whole potential, double energy, Whole u)
{
    const Whole out = whole_laplacian(u, model->radius, -0.5);

    for (int64_t k = 0, points = grid_points(&u.grid); k < points; k++) {
        out.at[k] += (creal(potential.at[k]) - energy) * u.at[k];
    }
    add_projectors(model, 1, -energy, u, out);
    return out;
}

Whole whole_overlap(const Model *model, Whole u)
{
    const Whole out = whole_zero(&u.grid);

    whole_add(out, 1, u);
    add_projectors(model, 0, 1, u, out);
    return out;
}
