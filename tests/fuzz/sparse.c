#include "fuzz.h"

#include "sparse/input/files.h"
#include "sparse/input/perf.h"

static void read_matrix(const Team *team, const char *path)
{
    FileSurvey survey;

    (void)file_survey(team, path, &survey);
}

static void read_blocks(const Team *team, const char *path)
{
    Dimension dimension = {0};

    (void)file_dimension(team, path, 46, &dimension);
    dimension_destroy(&dimension);
}

static void read_perf(const Team *team, const char *path)
{
    Perf perf;

    (void)perf_read(path, &perf);
}

const FuzzedReader fuzzed_readers[] = {
    {.name = "matrix", .suffix = ".mtx", .read = read_matrix},
    {.name = "blocks", .suffix = ".txt", .read = read_blocks},
    {.name = "perf", .suffix = ".perf", .read = read_perf},
    {0},
};
