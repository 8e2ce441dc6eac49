/* The ranks as 3D domains times band groups. Band n belongs to group n mod groups. */
#pragma once

#include "parallel/team.h"
#include "stencil/method/grid/grid.h"

typedef struct {
    int64_t ranks;
    int bands;
    bool bands_interact; /* so that band groups must exchange them */
    int thinnest[3];     /* points that a box needs along a divided axis */
    int parts[3];        /* as the user asks, or 0 */
    int groups;          /* band groups, as the user asks, or 0 */
} LayoutConfig;

typedef struct {
    int parts[3];
    int groups;

    /* The rest is set by layout_join(). */
    int place[3];
    int group;
    bool idle;
    Team workers;    /* all ranks that are not idle */
    Team same_bands; /* one rank for each domain */
    Team same_box;   /* one rank for each band group */
} Layout;

/* The cheapest layout. It leaves ranks idle only if that is faster. */
Status layout_choose(const Grid *grid, const LayoutConfig *config, Layout *layout);

/* Collective. */
void layout_join(Layout *layout, const Team *team);
void layout_leave(Layout *layout);

int layout_domains(const Layout *layout);

/* How many of the first `bands` bands a group has. */
int layout_bands_of(const Layout *layout, int group, int64_t bands);

/* The rank in `same_bands` at a place, which is wrapped into the cell. */
int layout_rank_at(const Layout *layout, const int place[3]);
