/* A model with the sparsity of liquid water in a double-zeta basis, but none of its chemistry.
 *
 * Molecules sit near the sites of a cubic lattice; lengths are in its spacing. Between two of them,
 * H and S have a random block that falls off exponentially. The levels of one molecule are on the
 * diagonal, and the couplings are too weak to close the gap between the fourth and the fifth. */
#include "sparse/input/generated.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

static const double OCCUPIED_LEVELS[MOLECULE_ELECTRONS / 2] = {-0.92, -0.48, -0.34, -0.27};
static const double LOWEST_EMPTY_LEVEL = 0.16;
static const double EMPTY_LEVEL_STEP = 0.1;
static const double SHAKE = 0.2;

/* Elements of H and of S, at the distance 1; how fast they fall; and where they are cut off. These
 * are fitted so that a filter of 1e-6 leaves about 560 molecules in a row of the density matrix. */
static const double COUPLING[2] = {0.015, 0.022};
static const double DECAY = 3.55;
static const double CUTOFF = 3.3;
enum { REACH = 3 }; /* sites, within the cutoff */

static const int ATOM_START[ATOMS_A_MOLECULE + 1] = {0, 13, 18, MOLECULE_FUNCTIONS};

typedef struct {
    const Water *water;
    int size[3];
    int (*site)[3];  /* of each molecule */
    double (*at)[3]; /* the position of each molecule */
    int *molecule;   /* at each site, or -1 */
    bool overlap;    /* which matrix is being filled */
} Lattice;

Status water_dimension(const Water *water, Dimension *dimension)
{
    for (int k = 0; k < water->molecules * (water->by_atoms ? ATOMS_A_MOLECULE : 1); k++) {
        const int *start = &ATOM_START[k % ATOMS_A_MOLECULE];
        TRY(dimension_append(dimension,
                             water->by_atoms ? start[1] - start[0] : MOLECULE_FUNCTIONS));
    }
    return dimension_finish(dimension);
}

double water_hamiltonian_fill(const Water *water)
{
    return fmin(4 * M_PI / 3 * pow(CUTOFF, 3), water->molecules);
}

/* The reach grows with the logarithm of the filter. */
double water_density_fill(const Water *water, double filter)
{
    return fmin(fmax(560 * pow(log10(fmin(filter, 1)) / -6, 3), 1), water->molecules);
}

static int64_t site_index(const Lattice *lattice, const int site[3])
{
    int64_t index = 0;

    for (int c = 0; c < 3; c++) {
        index = index * lattice->size[c] + (site[c] + REACH * lattice->size[c]) % lattice->size[c];
    }
    return index;
}

/* Molecules are numbered along a Z-order curve, so that those of one tile are neighbours. */
static void place_molecules(Lattice *lattice)
{
    for (int64_t code = 0, next = 0; next < lattice->water->molecules; code++) {
        int *site = lattice->site[next];
        site[0] = site[1] = site[2] = 0;
        for (int bit = 0; code >> bit != 0; bit++) {
            site[bit % 3] |= (int)(code >> bit & 1) << bit / 3;
        }
        if (site[0] < lattice->size[0] && site[1] < lattice->size[1] &&
            site[2] < lattice->size[2]) {
            const Uniforms random =
                random_uniforms(lattice->water->seed, (uint64_t)next, UINT32_MAX);
            for (int c = 0; c < 3; c++) {
                lattice->at[next][c] = site[c] + SHAKE * (random.value[c] - 0.5);
            }
            lattice->molecule[site_index(lattice, site)] = (int)next++;
        }
    }
}

/* The lattice is as near to a cube as holds the molecules. A few sites may stay empty. */
static Lattice lattice_create(const Water *water)
{
    Lattice lattice = {.water = water, .size = {1, 1, 1}};
    int64_t sites = 1;

    for (int c = 0; sites < water->molecules; c = (c + 1) % 3) {
        sites = sites / lattice.size[c] * (lattice.size[c] + 1);
        lattice.size[c]++;
    }
    lattice.site = memory_small((size_t)water->molecules, sizeof *lattice.site);
    lattice.at = memory_small((size_t)water->molecules, sizeof *lattice.at);
    lattice.molecule = memory_small((size_t)sites, sizeof(int));
    for (int64_t site = 0; site < sites; site++) {
        lattice.molecule[site] = -1;
    }
    place_molecules(&lattice);
    return lattice;
}

/* The coupling to the nearest image, which is 0 beyond the cutoff. */
static double strength_between(const Lattice *lattice, int first, int second)
{
    double square = 0;

    for (int c = 0; c < 3; c++) {
        square +=
            pow(remainder(lattice->at[first][c] - lattice->at[second][c], lattice->size[c]), 2);
    }
    return square < CUTOFF * CUTOFF ? exp(-DECAY * fmax(sqrt(square) - 1, 0)) : 0;
}

static Pattern list_neighbours(Algebra *algebra, const Lattice *lattice, const Dimension *dimension)
{
    enum { SPAN = 2 * REACH + 1 };
    const int each = lattice->water->by_atoms ? ATOMS_A_MOLECULE : 1;
    Pattern pattern = {.algebra = algebra, .rows = dimension, .columns = dimension};

    for (int first = 0; first < lattice->water->molecules; first++) {
        const int *site = lattice->site[first];
        for (int k = 0; k < SPAN * SPAN * SPAN; k++) {
            const int near[3] = {site[0] + k / (SPAN * SPAN) - REACH,
                                 site[1] + k / SPAN % SPAN - REACH, site[2] + k % SPAN - REACH};
            const int second = lattice->molecule[site_index(lattice, near)];
            const int blocks =
                second >= 0 && strength_between(lattice, first, second) > 0 ? each * each : 0;
            for (int block = 0; block < blocks; block++) {
                pattern_add(&pattern, first * each + block / each, second * each + block % each);
            }
        }
    }
    return pattern;
}

static double level_of(int function)
{
    const int empty = function - COUNT_OF(OCCUPIED_LEVELS);
    return empty < 0 ? OCCUPIED_LEVELS[function] : LOWEST_EMPTY_LEVEL + EMPTY_LEVEL_STEP * empty;
}

static void fill_block(const BlockMatrix *host, BlockPlace place, Block block, const void *context)
{
    enum { N = MOLECULE_FUNCTIONS };
    const Lattice *lattice = context;
    const int64_t row = host->rows->start[place.row];
    const int64_t column = host->columns->start[place.column];
    const int molecule[2] = {(int)(row / N), (int)(column / N)};
    const uint64_t pair = (uint64_t)smaller(molecule[0], molecule[1]) * MAX_BLOCKS +
                          (uint64_t)larger(molecule[0], molecule[1]);
    const double strength =
        COUPLING[lattice->overlap] * strength_between(lattice, molecule[0], molecule[1]);
    Uniforms random[N * N / 4 + 1];

    for (int k = 0; k < COUNT_OF(random); k++) {
        random[k] = random_uniforms(lattice->water->seed, pair, 2 * (uint64_t)k + lattice->overlap);
    }
    for (int i = 0; i < block.rows; i++) {
        for (int j = 0; j < block.columns; j++) {
            const int a = (int)((row + i) % N);
            const int b = (int)((column + j) % N);
            const int k = row + i < column + j ? a * N + b : b * N + a;
            const double diagonal = lattice->overlap ? 1 : level_of(a);
            *element_of(&host->local, block, i, j) =
                row + i == column + j ? diagonal : strength * (2 * random[k / 4].value[k % 4] - 1);
        }
    }
}

Status water_create(Algebra *algebra, const Water *water, const Dimension *dimension,
                    BlockMatrix *hamiltonian, BlockMatrix *overlap)
{
    Lattice lattice = lattice_create(water);
    Status status = STATUS_OK;

    for (int k = 0; k < 2 && status == STATUS_OK; k++) {
        Pattern pattern = list_neighbours(algebra, &lattice, dimension);
        lattice.overlap = k == 1;
        status = host_generate(algebra, &pattern, fill_block, &lattice,
                               lattice.overlap ? overlap : hamiltonian);
    }
    free(lattice.site);
    free(lattice.at);
    free(lattice.molecule);
    return status;
}
