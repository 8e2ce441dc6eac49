/* Chooses how many domains and band groups the ranks form. More domains mean more halo for each
 * point, and more band groups mean more data in the all-to-all of the subspace steps. A simple
 * cost model is evaluated for every factorisation, and the cheapest is taken. */
#include "stencil/method/grid/layout.h"

#include <math.h>

/* The cost of a point of a band, in words moved through memory: roughly those of an SCF iteration,
 * on a machine whose links are ten times slower than its memory. */
static const double COMPUTE_COST = 50;
static const double HALO_COST = 60;
static const double BAND_EXCHANGE_COST = 70;

/* The widest box for each number of parts; 0 where that is not allowed. */
static void survey_axis(const Grid *grid, const LayoutConfig *config, int c,
                        int widest[MAX_PARTS + 1])
{
    for (int parts = 1; parts <= MAX_PARTS; parts++) {
        bool allowed = config->parts[c] == 0 || config->parts[c] == parts;
        widest[parts] = 0;
        for (int part = 0; part < parts && allowed; part++) {
            const int width =
                mesh_cut(grid->size[c], parts, part + 1) - mesh_cut(grid->size[c], parts, part);
            allowed = parts == 1 || width >= config->thinnest[c];
            widest[parts] = allowed ? (int)larger(widest[parts], width) : 0;
        }
    }
}

static double cost_of(const LayoutConfig *config, const Layout *layout, const int width[3])
{
    const double exchanged = config->bands_interact ? 1 - 1.0 / layout->groups : 0;
    double cost = COMPUTE_COST + BAND_EXCHANGE_COST * exchanged;

    for (int c = 0; c < 3; c++) {
        /* A cut across the rows makes the shortest runs of memory. */
        const double penalty = c == 2 ? 2 : 1 + 0.01 * c;
        cost += layout->parts[c] > 1 ? penalty * HALO_COST * 2 * config->thinnest[c] / width[c] : 0;
    }
    return cost * width[0] * width[1] * width[2] * (double)divide_up(config->bands, layout->groups);
}

static Status explain_failure(const Grid *grid, const LayoutConfig *config)
{
    const int64_t domains =
        larger((int64_t)config->parts[0] * config->parts[1] * config->parts[2], 1);
    const int64_t needed = domains * larger(config->groups, 1);

    if (config->groups > config->bands) {
        return FAIL(STATUS_BAD_INPUT, "%d band groups are too many for %d bands", config->groups,
                    config->bands);
    }
    if (needed > config->ranks) {
        return FAIL(STATUS_BAD_INPUT,
                    "the domains and band groups need %lld ranks, and there are %lld",
                    (long long)needed, (long long)config->ranks);
    }
    return FAIL(STATUS_BAD_INPUT,
                "the domains are too thin: the grid is %d x %d x %d, and each needs %d x %d x %d "
                "points; use fewer",
                grid->size[0], grid->size[1], grid->size[2], config->thinnest[0],
                config->thinnest[1], config->thinnest[2]);
}

Status layout_choose(const Grid *grid, const LayoutConfig *config, Layout *layout)
{
    int widest[3][MAX_PARTS + 1];
    double least = INFINITY;

    for (int c = 0; c < 3; c++) {
        survey_axis(grid, config, c, widest[c]);
    }
    for (int x = 1; x <= MAX_PARTS; x++) {
        for (int y = 1; y <= MAX_PARTS; y++) {
            for (int z = 1; z <= MAX_PARTS && x * y * z <= config->ranks; z++) {
                const int width[3] = {widest[0][x], widest[1][y], widest[2][z]};
                const int most = (int)smaller(config->ranks / (x * y * z), config->bands);
                const Layout tried = {.parts = {x, y, z},
                                      .groups = config->groups > 0 ? config->groups : most};
                if (width[0] > 0 && width[1] > 0 && width[2] > 0 && tried.groups <= most &&
                    cost_of(config, &tried, width) < least) {
                    least = cost_of(config, &tried, width);
                    *layout = tried;
                }
            }
        }
    }
    return isfinite(least) ? STATUS_OK : explain_failure(grid, config);
}

int layout_domains(const Layout *layout)
{
    return layout->parts[0] * layout->parts[1] * layout->parts[2];
}

void layout_join(Layout *layout, const Team *team)
{
    const int domain = team->rank % layout_domains(layout);

    layout->group = team->rank / layout_domains(layout);
    layout->idle = layout->group >= layout->groups;
    layout->place[0] = domain / (layout->parts[1] * layout->parts[2]);
    layout->place[1] = domain / layout->parts[2] % layout->parts[1];
    layout->place[2] = domain % layout->parts[2];
    layout->workers = team_split(team, layout->idle, team->rank);
    layout->same_bands = team_split(&layout->workers, layout->group, team->rank);
    layout->same_box = team_split(&layout->workers, domain, team->rank);
}

void layout_leave(Layout *layout)
{
    team_free(&layout->same_box);
    team_free(&layout->same_bands);
    team_free(&layout->workers);
}

int layout_bands_of(const Layout *layout, int group, int64_t bands)
{
    return (int)((bands + layout->groups - 1 - group) / layout->groups);
}

int layout_rank_at(const Layout *layout, const int place[3])
{
    int rank = 0;

    for (int c = 0; c < 3; c++) {
        rank = rank * layout->parts[c] + (place[c] + layout->parts[c]) % layout->parts[c];
    }
    return rank;
}
