#include "grid/layout.h"

#include <math.h>

/* The cost of a point of a band, in words moved through memory: roughly those of an SCF iteration,
 * on a machine whose links are ten times slower than its memory. */
static const double COMPUTE_COST = 50;
static const double HALO_COST = 60;
static const double BAND_EXCHANGE_COST = 70;

/* The widest box for each number of parts; 0 where that is not allowed. */
static void survey_axis(const Grid *grid, const LayoutWish *wish, int c, int widest[MOST_PARTS + 1])
{
    for (int parts = 1; parts <= MOST_PARTS; parts++) {
        bool allowed = wish->parts[c] == 0 || wish->parts[c] == parts;
        widest[parts] = 0;
        for (int part = 0; part < parts && allowed; part++) {
            const int width =
                mesh_cut(grid->size[c], parts, part + 1) - mesh_cut(grid->size[c], parts, part);
            allowed = parts == 1 || width >= wish->thinnest[c];
            widest[parts] = allowed ? (int)larger(widest[parts], width) : 0;
        }
    }
}

static double cost_of(const LayoutWish *wish, const Layout *layout, const int width[3])
{
    const double exchanged = wish->bands_interact ? 1 - 1.0 / layout->groups : 0;
    double cost = COMPUTE_COST + BAND_EXCHANGE_COST * exchanged;

    for (int c = 0; c < 3; c++) {
        /* A cut across the rows makes the shortest runs of memory. */
        const double penalty = c == 2 ? 2 : 1 + 0.01 * c;
        cost += layout->parts[c] > 1 ? penalty * HALO_COST * 2 * wish->thinnest[c] / width[c] : 0;
    }
    return cost * width[0] * width[1] * width[2] * (double)divide_up(wish->bands, layout->groups);
}

static Status explain_failure(const Grid *grid, const LayoutWish *wish)
{
    const int64_t domains = larger((int64_t)wish->parts[0] * wish->parts[1] * wish->parts[2], 1);
    const int64_t needed = domains * larger(wish->groups, 1);

    if (wish->groups > wish->bands) {
        return FAIL(STATUS_BAD_INPUT, "%d band groups are too many for %d bands", wish->groups,
                    wish->bands);
    }
    if (needed > wish->ranks) {
        return FAIL(STATUS_BAD_INPUT,
                    "the domains and band groups need %lld ranks, and there are %lld",
                    (long long)needed, (long long)wish->ranks);
    }
    return FAIL(STATUS_BAD_INPUT,
                "the domains are too thin: the grid is %d x %d x %d, and each needs %d x %d x %d "
                "points; use fewer",
                grid->size[0], grid->size[1], grid->size[2], wish->thinnest[0], wish->thinnest[1],
                wish->thinnest[2]);
}

Status layout_choose(const Grid *grid, const LayoutWish *wish, Layout *layout)
{
    int widest[3][MOST_PARTS + 1];
    double least = INFINITY;

    for (int c = 0; c < 3; c++) {
        survey_axis(grid, wish, c, widest[c]);
    }
    for (int x = 1; x <= MOST_PARTS; x++) {
        for (int y = 1; y <= MOST_PARTS; y++) {
            for (int z = 1; z <= MOST_PARTS && x * y * z <= wish->ranks; z++) {
                const int width[3] = {widest[0][x], widest[1][y], widest[2][z]};
                const int most = (int)smaller(wish->ranks / (x * y * z), wish->bands);
                const Layout tried = {{x, y, z}, wish->groups > 0 ? wish->groups : most};
                if (width[0] > 0 && width[1] > 0 && width[2] > 0 && tried.groups <= most &&
                    cost_of(wish, &tried, width) < least) {
                    least = cost_of(wish, &tried, width);
                    *layout = tried;
                }
            }
        }
    }
    return isfinite(least) ? STATUS_OK : explain_failure(grid, wish);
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
    layout->workers = team_split(team, layout->idle);
    layout->same_bands = team_split(&layout->workers, layout->group);
    layout->same_box = team_split(&layout->workers, domain);
}

void layout_leave(Layout *layout)
{
    team_dissolve(&layout->same_box);
    team_dissolve(&layout->same_bands);
    team_dissolve(&layout->workers);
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
