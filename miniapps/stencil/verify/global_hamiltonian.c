#include "stencil/verify/global.h"

#include "stencil/kernels/kernels.h"

#include <math.h>

typedef struct {
    const ProjectorShape *shape;
    GlobalField u, out;
    Number weight[MAX_PROJECTORS];
    bool adding;
} Projector;

/* Radial nodes, and angular momentum, of each projector; and which of its real harmonics it has. */
static const struct {
    int nodes, l, m;
} STATE[MAX_PROJECTORS] = {{0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 1, 2}, {1, 0, 0}, {1, 1, 0},
                           {1, 1, 1}, {1, 1, 2}, {0, 2, 0}, {0, 2, 1}, {0, 2, 2}, {0, 2, 3},
                           {0, 2, 4}, {1, 2, 0}, {1, 2, 1}, {1, 2, 2}, {1, 2, 3}, {1, 2, 4}};

/* r^l Y_lm, with the Y_lm of norm 1 on the sphere. */
static double solid_harmonic(int l, int m, const double r[3])
{
    const double d[5] = {r[0] * r[1], r[1] * r[2],
                         (2 * r[2] * r[2] - r[0] * r[0] - r[1] * r[1]) / sqrt(12), r[0] * r[2],
                         (r[0] * r[0] - r[1] * r[1]) / 2};

    return (l == 0 ? 1 : l == 1 ? sqrt(3) * r[m] : sqrt(15) * d[m]) / sqrt(4 * M_PI);
}

static void visit_projector(const Nearby *nearby, void *context)
{
    static const double gamma_of_half[] = {0.5, 0.75, 1.875, 6.5625}; /* G(j + 3/2) / sqrt(pi) */
    Projector *projector = context;
    const double sigma = projector->shape->sigma;
    const double r[3] = {nearby->offset[0] / sigma, nearby->offset[1] / sigma,
                         nearby->offset[2] / sigma};
    const double square = nearby->square / (sigma * sigma);
    const Number gaussian = cexp(2 * M_PI * I * nearby->turns - square / 2) / pow(sigma, 1.5);

    for (int k = 0; k < projector->shape->count; k++) {
        const int nodes = STATE[k].nodes, l = STATE[k].l;
        const Number p = gaussian * (nodes == 0 ? 1 : l + 1.5 - square) *
                         solid_harmonic(l, STATE[k].m, r) *
                         sqrt(2 / (sqrt(M_PI) * gamma_of_half[nodes + l]));
        if (projector->adding) {
            projector->out.at[nearby->point] += p * projector->weight[k];
        } else {
            projector->weight[k] += conj(p) * projector->u.at[nearby->point];
        }
    }
}

/* out += sum |p> (d D + q Q) <p|u> */
static void add_projectors(const Model *model, double d, double q, GlobalField u, GlobalField out)
{
    const ProjectorShape *shape = &model->projectors;
    const Box box = grid_box(&model->grid);

    for (int site = 0; site < model_sites(model); site++) {
        const double *centre = model->wells.list[site].centre;
        Projector projector = {.shape = shape, .u = u, .out = out};
        visit_nearby(&model->grid, &box, centre, shape->cutoff, visit_projector, &projector);
        for (int k = 0; k < shape->count; k++) {
            const int channel = STATE[k].l > 0;
            projector.weight[k] *=
                grid_point_volume(&u.grid) * (d * shape->d[channel] + q * shape->q[channel]);
        }
        projector.adding = true;
        visit_nearby(&model->grid, &box, centre, shape->cutoff, visit_projector, &projector);
    }
}

GlobalField global_hamiltonian(const Model *model, GlobalField potential, double energy,
                               GlobalField u)
{
    const GlobalField out = global_laplacian(u, model->radius, -0.5);

    for (int64_t k = 0, points = grid_points(&u.grid); k < points; k++) {
        out.at[k] += (creal(potential.at[k]) - energy) * u.at[k];
    }
    add_projectors(model, 1, -energy, u, out);
    return out;
}

GlobalField global_overlap(const Model *model, GlobalField u)
{
    const GlobalField out = global_zero(&u.grid);

    global_add(out, 1, u);
    add_projectors(model, 0, 1, u, out);
    return out;
}
