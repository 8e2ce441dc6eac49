#include "verify/whole.h"

#include <math.h>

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
    const Number gaussian = cexp(2 * M_PI * I * nearby->turns - nearby->square / variance / 2) /
                            pow(M_PI * variance, 0.75);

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
            projector.weight[k] *=
                grid_point_volume(&u.grid) * (d * shape->d[k > 0] + q * shape->q[k > 0]);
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
