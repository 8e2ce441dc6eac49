#include "stencil/input/model.h"

void model_sample(const Model *model, const Box *box, double *field)
{
    const Box whole = grid_box(&model->grid);
    const Axis *axis = box->axis;

    for (int x = 0; x < axis[0].count; x++) {
        for (int y = 0; y < axis[1].count; y++) {
            for (int z = 0; z < axis[2].count; z++) {
                const bool wall =
                    in_wall(&axis[0], x) || in_wall(&axis[1], y) || in_wall(&axis[2], z);
                const int64_t global =
                    box_index(&whole, 0, axis[0].first + x, axis[1].first + y, axis[2].first + z);
                field[box_index(box, 0, x, y, z)] =
                    model->tabulated == NULL || wall ? 0 : model->tabulated[global];
            }
        }
    }
    wells_add_to(&model->wells, &model->grid, box, field);
    if (model->harmonic) {
        harmonic_add_to(model->omega, &model->grid, box, field);
    }
}
