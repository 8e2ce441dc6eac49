#include "stencil/tasks/problem.h"

#include "stencil/method/grid/stencils.h"
#include "stencil/verify/gather.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void describe(const Job *job, int bands, Plan *plan)
{
    const Problem *problem = state_of(job);
    const Model *model = &problem->model;
    const Grid *grid = &model->grid;
    const Layout *layout = &problem->engine.layout;
    const long long idle = plan->ranks - (int64_t)layout_domains(layout) * layout->groups;
    const int periodic = grid->periodic[0] + grid->periodic[1] + grid->periodic[2];

    snprintf(plan->problem, PLAN_TEXT,
             "%d x %d x %d grid, periodic along %d axes, radius %d, %d %s field%s, %d wells%s%s%s",
             grid->size[0], grid->size[1], grid->size[2], periodic, model->radius, bands,
             grid->bloch ? "complex" : "real", bands == 1 ? "" : "s", model->wells.count,
             model_sites(model) > 0 ? " with projectors" : "",
             model->harmonic ? ", a harmonic trap" : "",
             settings_of(job)->cube != NULL ? ", a cube" : "");
    const int length = snprintf(
        plan->decomposition, PLAN_TEXT, "%d x %d x %d domains, %d band group%s", layout->parts[0],
        layout->parts[1], layout->parts[2], layout->groups, layout->groups == 1 ? "" : "s");
    if (idle > 0) {
        snprintf(plan->decomposition + length, PLAN_TEXT - length, ", %lld idle rank%s", idle,
                 idle == 1 ? "" : "s");
    }
}

static Status parse_domains(const NumberList *domains, LayoutConfig *config)
{
    for (int c = 0; c < 3 && domains->count > 0; c++) {
        config->parts[c] = (int)domains->value[c];
        if (domains->count != 3 || config->parts[c] != domains->value[c]) {
            return FAIL(STATUS_BAD_INPUT, "domains needs three whole numbers, such as 2,2,1");
        }
    }
    return STATUS_OK;
}

Status problem_check_bands(const Job *job)
{
    const long long unknowns = grid_unknowns(&state_of(job)->model.grid);
    const long long bands = settings_of(job)->bands;

    return bands <= unknowns
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "a grid of %lld points cannot hold %lld bands", unknowns,
                      bands);
}

/* Domains differ in size, since they are aligned for multigrid. A dry run plans for the largest. */
static void place_in_largest_domain(const Grid *grid, Layout *layout)
{
    for (int c = 0; c < 3; c++) {
        int place[3] = {0}, most = 0;
        for (; place[c] < layout->parts[c]; place[c]++) {
            const int count = mesh_create(grid, layout->parts, place).box.axis[c].count;
            layout->place[c] = count > most ? place[c] : layout->place[c];
            most = (int)larger(most, count);
        }
    }
}

Status problem_plan(Job *job, Plan *plan, int bands, bool bands_interact, int thinnest)
{
    Problem *problem = job->state;
    StencilSettings *settings = job->settings;
    Layout *layout = &problem->engine.layout;
    const Grid *grid = &problem->model.grid;
    const Stencil laplacian = stencil_laplacian(grid, problem->model.radius);
    LayoutConfig config = {.ranks = plan->ranks,
                           .bands = bands,
                           .bands_interact = bands_interact,
                           .groups = (int)settings->band_groups};

    for (int c = 0; c < 3; c++) {
        config.thinnest[c] = (int)larger(laplacian.reach[c], thinnest);
    }
    TRY(parse_domains(&settings->domains, &config));
    TRY(layout_choose(grid, &config, layout));
    settings->domains =
        (NumberList){.count = 3, .value = {layout->parts[0], layout->parts[1], layout->parts[2]}};
    settings->band_groups = layout->groups;
    if (job->common->dry_run) {
        place_in_largest_domain(grid, layout);
    } else {
        layout_join(layout, job->team);
    }
    problem->mesh = mesh_create(grid, layout->parts, layout->place);
    describe(job, bands, plan);
    plan->host_bytes = 4.0 * (double)box_words(&problem->mesh.box) * sizeof(double) +
                       (settings->cube != NULL ? (double)grid_points(grid) * sizeof(double) : 0);
    return STATUS_OK;
}

void problem_plan_states(Job *job, Plan *plan, States *states)
{
    const Problem *problem = job->state;
    const Layout *layout = &problem->engine.layout;
    StencilSettings *settings = job->settings;

    if (settings->matrices == MATRICES_AUTO) {
        const int64_t workers = (int64_t)layout_domains(layout) * layout->groups;
        settings->matrices =
            matrix_solver_should_distribute(job->machine->backend, workers, states->count)
                ? MATRICES_SCALAPACK
                : MATRICES_DEVICE;
    }
    states->distributed = settings->matrices == MATRICES_SCALAPACK;
    plan->device_bytes += states_bytes(states, layout, &problem->model);
    plan->host_bytes +=
        12.0 * states->count * states->count * problem->mesh.box.words * sizeof(double);
}

Status problem_setup(Job *job, int bands)
{
    engine_start(&state_of(job)->engine, job->comm, job->variant->kernels, job->phases, bands);
    return device_status(job->device);
}

Status problem_agree(Job *job, Status status)
{
    /* That one may be this rank's alone, and is left to the harness. */
    return status == STATUS_CANNOT_RUN ? status : team_agree(job->team, status);
}

void problem_report_energies(Job *job, const States *states, int bands)
{
    double sum = 0;

    for (int band = 0; band < bands; band++) {
        sum += states->energies[band];
    }
    report_list(&job->report, "eigenvalues", states->energies, bands);
    report_value(&job->report, "band_energy", sum);
}

Status problem_verify(Job *job, void (*checks)(Job *))
{
    Problem *problem = job->state;

    if (!problem_idle(job)) {
        job->report.team = &problem->engine.layout.workers;
        checks(job);
        job->report.team = job->team;
    }
    report_broadcast(&job->report);
    return device_status(job->device);
}

Status problem_checksum(Job *job, const double *field, int64_t words, double *sum)
{
    *sum = problem_idle(job) ? 0 : device_absolute_sum(job->device, field, words);
    return device_status(job->device);
}

/* A band at a time, so that the host needs no copy of them all. */
void problem_write(Job *job, Result *result, const char *name, const Mesh *mesh,
                   const double *field, int bands)
{
    Engine *engine = &state_of(job)->engine;
    const Layout *layout = &engine->layout;
    const hid_t type = mesh->grid.bloch ? h5_complex_type() : H5Tcopy(H5T_NATIVE_DOUBLE);
    const int first = bands > 0;
    H5Block block = {.dimensions = first + 3, .extent = {(hsize_t)bands}, .count = {1}};
    char path[64];

    snprintf(path, sizeof path, "/fields/%s", name);
    for (int c = 0; c < 3; c++) {
        block.extent[first + c] = (hsize_t)mesh->grid.size[c];
        block.start[first + c] = (hsize_t)mesh->box.axis[c].first;
        block.count[first + c] = (hsize_t)mesh->box.axis[c].count;
    }
    h5_array(result_fields(result), path, type, &block);
    h5_attribute(result_fields(result), path, "cell", H5T_NATIVE_DOUBLE, 9, mesh->grid.cell);
    for (int local = 0; local < layout_bands_of(layout, 0, larger(bands, 1)); local++) {
        const int band = local * layout->groups + layout->group;
        const bool mine = !layout->idle && band < larger(bands, 1);
        double *host = mine ? download_band(engine, &mesh->box, field, local) : NULL;
        H5Block part = block;
        part.start[0] = bands > 0 ? (hsize_t)band : part.start[0];
        part.count[0] = mine ? part.count[0] : 0;
        h5_fill_array(result_fields(result), path, type, &part, mine ? (void *)host : &part);
        free(host);
    }
    H5Tclose(type);
}

void problem_destroy(Job *job)
{
    Problem *problem = job->state;

    engine_stop(&problem->engine);
    free(problem->model.wells.list);
    free(problem->model.tabulated);
}
