#include "output/result.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

Status result_begin(Result *result, const Team *team, const char *path, bool overwrite)
{
    *result = (Result){.team = team};
    return output_begin_together(team, &result->output, path, overwrite);
}

H5File *result_fields(Result *result)
{
    if (!result->has_fields) {
        result->fields = h5_create_together(result->team, &result->output);
        result->has_fields = true;
    }
    return &result->fields;
}

/* A table with a row for each list in `rows`; what a list lacks is NaN. */
static void write_lists(H5File *file, const char *path, const json_t *rows, size_t columns)
{
    const size_t count = json_array_size(rows);
    double *table = memory_small(count * columns, sizeof *table);

    for (size_t k = 0; k < count * columns; k++) {
        table[k] = number_from_json(json_array_get(json_array_get(rows, k / columns), k % columns));
    }
    h5_table(file, path, H5T_NATIVE_DOUBLE, (int64_t)count, (int)columns,
             (Range){0, (int64_t)count}, table);
    free(table);
}

static void write_scalar(H5File *file, const char *object, const char *name, const json_t *value)
{
    if (json_is_string(value)) {
        h5_text_attribute(file, object, name, json_string_value(value));
    } else if (json_is_integer(value) || json_is_boolean(value)) {
        const long long number = json_is_true(value) ? 1 : json_integer_value(value);
        h5_attribute(file, object, name, H5T_NATIVE_LLONG, 0, &number);
    } else {
        const double number = number_from_json(value);
        h5_attribute(file, object, name, H5T_NATIVE_DOUBLE, 0, &number);
    }
}

static void write_numbers(H5File *file, const char *path, const json_t *list)
{
    const size_t count = json_array_size(list);
    double *numbers = memory_small(count, sizeof *numbers);

    for (size_t k = 0; k < count; k++) {
        numbers[k] = number_from_json(json_array_get(list, k));
    }
    h5_table(file, path, H5T_NATIVE_DOUBLE, (int64_t)count, 0, (Range){0, (int64_t)count}, numbers);
    free(numbers);
}

/* Scalars become attributes, and lists of numbers datasets. */
static void write_members(H5File *file, const char *group, json_t *object)
{
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (object, name, value) {
        if (json_is_number(json_array_get(value, 0))) {
            char *path = memory_printf("%s/%s", group, name);
            write_numbers(file, path, value);
            free(path);
        } else if (!json_is_array(value) && !json_is_object(value)) {
            write_scalar(file, group, name, value);
        }
    }
}

/* /summary is the record. The headline parts stand again as attributes, for h5dump and h5ls. */
static void write_summary(H5File *file, json_t *summary)
{
    static const char *const groups[] = {"/fom", "/seconds", "/values", "/parameters", "/energy"};
    char *text = json_dumps(summary, JSON_COMPACT);

    h5_text(file, "/summary", text);
    free(text);
    write_members(file, "/", summary);
    for (int k = 0; k < COUNT_OF(groups); k++) {
        h5_group(file, groups[k]);
        write_members(file, groups[k], json_object_get(summary, groups[k] + 1));
    }
}

/* Each rank's member `key`, or the seconds of its phase `phase`, as a table of ranks by samples. */
static void write_by_rank(H5File *file, const json_t *ranks, const char *key, const char *phase)
{
    char *path = phase != NULL ? memory_printf("/samples/phases/%s/%s", phase, key)
                               : memory_printf("/samples/%s", key);
    json_t *rows = json_array();
    size_t index = 0;
    json_t *rank = NULL;

    json_array_foreach (ranks, index, rank) {
        const json_t *owner =
            phase != NULL ? json_object_get(json_object_get(rank, "phases"), phase) : rank;
        json_t *row = json_object_get(owner, key);
        json_array_append(rows, row != NULL ? row : json_null());
    }
    write_lists(file, path, rows,
                json_array_size(json_object_get(json_array_get(ranks, 0), "seconds")));
    json_decref(rows);
    free(path);
}

static Status write_metadata(const Result *result, json_t *summary, const json_t *ranks)
{
    H5File file = h5_open_alone(&result->output, !result->has_fields);
    size_t index = 0;
    const json_t *phase = NULL;

    write_summary(&file, summary);
    write_by_rank(&file, ranks, "seconds", NULL);
    write_by_rank(&file, ranks, "checksum", NULL);
    json_array_foreach (json_object_get(summary, "phases"), index, phase) {
        write_by_rank(&file, ranks, "seconds", member_text(phase, "name"));
    }
    return h5_close(&file);
}

Status result_finish(Result *result, json_t *summary, json_t *ranks)
{
    Status status =
        team_agree(result->team, result->has_fields ? h5_close(&result->fields) : STATUS_OK);

    if (status == STATUS_OK && result->team->rank == 0) {
        status = write_metadata(result, summary, ranks);
    }
    return output_finish_together(result->team, &result->output, status);
}
