/* What a run can save: its fields in the result, and the potential in a file of its own. */
#include "fft/tasks/problem.h"

#include "base/memory.h"
#include "input/lines.h"

#include <stdlib.h>
#include <string.h>

static bool is_cube(const char *path)
{
    return text_ends_with(path, ".cube") || text_ends_with(path, ".cub");
}

Status potential_check_path(Job *job)
{
    const FftSettings *settings = job->settings;
    const char *path = settings->potential;

    if (path != NULL && !is_cube(path) && !text_ends_with(path, ".h5") &&
        !text_ends_with(path, ".hdf5")) {
        return FAIL(STATUS_BAD_INPUT, "the potential's file, %s, must end in .cube or .h5", path);
    }
    if (path == NULL || job->common->dry_run) {
        return STATUS_OK;
    }
    if (output_same_path(path, job->common->output)) {
        return FAIL(STATUS_BAD_INPUT, "%s is the run's result; give the potential another name",
                    path);
    }
    return output_check(job->team, path, job->common->overwrite);
}

static Status write_grid(const Job *job, H5File *file, const char *path, int level,
                         const Field *field)
{
    const Solver *solver = &state_of(job)->solver;
    const Level *grid = &solver->levels.level[level];
    const H5Block block = {
        .dimensions = 3,
        .extent = {(hsize_t)grid->size[0], (hsize_t)grid->size[1], (hsize_t)grid->size[2]},
        .start = {(hsize_t)grid->own[0].first, (hsize_t)grid->own[1].first},
        .count = {(hsize_t)grid->own[0].count, (hsize_t)grid->own[1].count,
                  (hsize_t)grid->size[2]}};
    double *values = field_fetch(solver, level, field);
    const Status status = team_agree(job->team, values != NULL ? STATUS_OK : STATUS_CANNOT_RUN);

    if (status == STATUS_OK) {
        h5_array(file, path, H5T_NATIVE_DOUBLE, &block);
        h5_fill_array(file, path, H5T_NATIVE_DOUBLE, &block, values);
    }
    free(values);
    return status;
}

static void write_from_root(const Job *job, H5File *file, const char *path, int64_t rows,
                            int columns, const void *table)
{
    h5_table(file, path, H5T_NATIVE_DOUBLE, rows, columns,
             (Range){0, job->team->rank == 0 ? rows : 0}, table);
}

/* Rank after rank: three frequencies, and the real and imaginary part. */
static Status write_list(const Job *job, H5File *file)
{
    const Solver *solver = &state_of(job)->solver;
    const size_t count = (size_t)solver->listing[0].count;
    double(*rows)[5] = memory_large(count + 1, sizeof *rows);
    Complex *list = NULL;
    uint32_t *places = NULL;
    Range own = {0, (int64_t)count};

    const Status status = team_agree(job->team, rows == NULL ? STATUS_CANNOT_RUN
                                                             : list_fetch(solver, &list, &places));
    if (status == STATUS_OK && rows != NULL) {
        for (size_t k = 0; k < count; k++) {
            const Wave wave = wave_at(&solver->levels.level[0].waves, places[k]);
            memcpy(rows[k], (double[]){wave.f[0], wave.f[1], wave.f[2], list[k].re, list[k].im},
                   sizeof *rows);
        }
        own.first = team_exscan(job->team, own.count);
        h5_table(file, "/fields/waves", H5T_NATIVE_DOUBLE,
                 (int64_t)team_allreduce_sum(job->team, (double)count), 5, own, rows);
    }
    free(rows);
    free(list);
    free(places);
    return status;
}

static Status write_all_fields(const Job *job, H5File *file)
{
    static const char *const names[QUANTITIES] = {"filtered", "potential", "gradient_x",
                                                  "gradient_y", "gradient_z"};
    const Problem *problem = job->state;
    const Solver *solver = &problem->solver;
    const Range outputs = solver_outputs(solver->task);
    char path[64];

    write_from_root(job, file, "/fields/cell", 3, 3, solver->levels.cell);
    if (problem->charges.count > 0) {
        write_from_root(job, file, "/fields/charges", problem->charges.count, 5,
                        problem->charges.list);
    }
    for (int level = 0; level < solver->levels.count; level++) {
        snprintf(path, sizeof path, "/fields/density_%d", level);
        TRY(write_grid(job, file, path, level, &solver->input[level]));
        for (int64_t quantity = outputs.first; quantity < outputs.first + outputs.count;
             quantity++) {
            snprintf(path, sizeof path, "/fields/%s_%d", names[quantity], level);
            TRY(write_grid(job, file, path, level, &solver->output[level][quantity]));
        }
    }
    return solver->task != TASK_HARTREE ? write_list(job, file) : STATUS_OK;
}

static Status potential_as_hdf5(const Job *job, const OutputFile *output)
{
    const Problem *problem = job->state;
    H5File file = h5_create_together(job->team, output);

    write_from_root(job, &file, "/cell", 3, 3, problem->solver.levels.cell);
    write_from_root(job, &file, "/origin", 3, 0, problem->cube.origin);
    const Status written =
        write_grid(job, &file, "/potential", 0, &problem->solver.output[0][POTENTIAL]);
    const Status closed = h5_close(&file);
    return written != STATUS_OK ? written : closed;
}

/* Rank 0 collects one plane at a time. */
static void write_planes(const Job *job, FILE *file, const double *potential)
{
    const Problem *problem = job->state;
    const Level *grid = &problem->solver.levels.level[0];
    const size_t points = (size_t)grid->size[1] * (size_t)grid->size[2];
    const size_t own_points = (size_t)(grid->own[1].count * grid->size[2]);
    double *plane = memory_small(points, sizeof *plane);

    for (int64_t x = -grid->own[0].first; x < grid->size[0] - grid->own[0].first; x++) {
        memset(plane, 0, points * sizeof *plane);
        if (x >= 0 && x < grid->own[0].count) {
            memcpy(plane + grid->own[1].first * grid->size[2], potential + (size_t)x * own_points,
                   own_points * sizeof *plane);
        }
        team_allreduce(job->team, REDUCE_SUM, plane, (int64_t)points);
        if (file != NULL) {
            cube_write_plane(file, &problem->cube, plane);
        }
    }
    free(plane);
}

static Status potential_as_cube(const Job *job, const OutputFile *output)
{
    const Problem *problem = job->state;
    double *potential = field_fetch(&problem->solver, 0, &problem->solver.output[0][POTENTIAL]);

    TRY(team_agree(job->team, potential != NULL ? STATUS_OK : STATUS_CANNOT_RUN));
    FILE *file = job->team->rank == 0 ? fopen(output->temporary, "w") : NULL;
    bool failed = job->team->rank == 0 && file == NULL;
    if (file != NULL) {
        cube_write_header(file, "The Hartree potential, in hartree, from assay-fft",
                          &problem->cube);
    }
    write_planes(job, file, potential);
    free(potential);
    if (file != NULL) {
        failed = ferror(file) != 0;
        failed = fclose(file) != 0 || failed;
    }
    return failed ? FAIL(STATUS_CANNOT_RUN, "cannot write %s; is its disk full, or over quota?",
                         output->path)
                  : STATUS_OK;
}

Status fields_write(Job *job, Result *result)
{
    const char *path = settings_of(job)->potential;
    OutputFile output;

    if (job->common->fields) {
        TRY(write_all_fields(job, result_fields(result)));
    }
    if (path == NULL || !report_verified(&job->report)) {
        return STATUS_OK;
    }
    TRY(output_begin_together(job->team, &output, path, job->common->overwrite));
    return output_finish_together(job->team, &output,
                                  is_cube(path) ? potential_as_cube(job, &output)
                                                : potential_as_hdf5(job, &output));
}
