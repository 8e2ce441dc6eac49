/* The shell pairs that bras and kets are drawn from. The product of two Gaussians is one
 * Gaussian, so each pair of primitives is combined once, here. Each pair gets its Schwarz bound,
 * and negligible ones are dropped. The rest are sorted, so that neighbouring threads have
 * similar work. */
#include "eri/method/fock/pairs.h"

#include "base/memory.h"
#include "eri/kernels/cpu/quartet.h"

#include <stdlib.h>

/* A primitive is dropped for good when its bound is this far under the threshold: no bound of a
 * partner, times a density, makes up for that. */
static const double PRUNING = 1e-3;

typedef struct {
    ShellPair pair;
    PairBound bound;
    int kind;
    const Shell *shell[2];
    int smallness; /* of its bound, in factors of 100 */
} Entry;

/* Returns how many there are; with no `primitives`, it only counts. */
static int list_primitives(const Shell *a, const Shell *b, Primitive *primitives)
{
    const double square = square_distance(a->centre, b->centre);
    int count = 0;

    for (int k = 0; k < a->primitives * b->primitives; k++) {
        const int i = k / b->primitives;
        const int j = k % b->primitives;
        const double exponent = a->exponent[i] + b->exponent[j];
        const double decay = a->exponent[i] * b->exponent[j] / exponent * square;
        /* Of a shell with itself, primitives (i, j) and (j, i) are the same Gaussian. */
        if (decay > MAX_DECAY || (a == b && j > i)) {
            continue;
        }
        if (primitives != NULL) {
            const double weight = a->coefficient[i] * b->coefficient[j] * exp(-decay) * M_SQRT2 *
                                  pow(M_PI, 1.25) / exponent;
            primitives[count] = (Primitive){.exponent = exponent,
                                            .half_inverse = 0.5 / exponent,
                                            .weight = a == b && i != j ? 2 * weight : weight};
            for (int axis = 0; axis < 3; axis++) {
                primitives[count].centre[axis] =
                    a->centre[axis] +
                    b->exponent[j] / exponent * (b->centre[axis] - a->centre[axis]);
            }
        }
        count++;
    }
    return count;
}

void pairs_estimate(const Basis *basis, double *pairs, double *primitives)
{
    int64_t all_pairs = 0, all_primitives = 0;

#pragma omp parallel for schedule(dynamic, 16) reduction(+ : all_pairs, all_primitives)
    for (int a = 0; a < basis->shells; a++) {
        for (int b = 0; b <= a; b++) {
            const int count = list_primitives(&basis->shell[a], &basis->shell[b], NULL);
            all_pairs += count > 0;
            all_primitives += count;
        }
    }
    *pairs = (double)all_pairs;
    *primitives = (double)all_primitives;
}

static Entry entry_of(const Shell *first, const Shell *second, int primitive)
{
    const Shell *a = first->place < second->place ? second : first;
    const Shell *b = first->place < second->place ? first : second;
    Entry entry = {.pair = {.function = {a->first, b->first},
                            .primitive = primitive,
                            .primitives = list_primitives(a, b, NULL)},
                   .bound = {.shell = {a->place, b->place}},
                   .kind = triangle_index(a->l, b->l),
                   .shell = {a, b}};

    for (int axis = 0; axis < 3; axis++) {
        entry.pair.origin[axis] = a->centre[axis];
        entry.pair.span[axis] = a->centre[axis] - b->centre[axis];
    }
    return entry;
}

static int by_falling_bound(const void *first, const void *second)
{
    const double a = ((const Primitive *)first)->bound;
    const double b = ((const Primitive *)second)->bound;
    return (a < b) - (a > b);
}

/* The root of the largest (ab|ab). */
static double schwarz_bound(Quartets *quartets, int components, const ShellPair *pair,
                            const Primitive *primitives)
{
    int64_t taken = 0;
    const double *integrals = quartet_integrals(quartets, pair, pair, primitives, 0, &taken);
    double largest = 0;

    for (int k = 0; k < components; k++) {
        largest = fmax(largest, fabs(integrals[k * components + k]));
    }
    return sqrt(largest);
}

static void measure_entry(Quartets *quartets, double screen, Entry *entry, Primitive *all)
{
    const Shell *a = entry->shell[0];
    const Shell *b = entry->shell[1];
    const int components = COMPONENTS(a->l) * COMPONENTS(b->l);
    ShellPair *pair = &entry->pair;
    Primitive *own = all + pair->primitive;
    ShellPair single = *pair;

    list_primitives(a, b, own);
    single.primitives = 1;
    for (int k = 0; k < pair->primitives; k++, single.primitive++) {
        own[k].bound = schwarz_bound(quartets, components, &single, all);
    }
    qsort(own, (size_t)pair->primitives, sizeof *own, by_falling_bound);
    while (pair->primitives > 0 && own[pair->primitives - 1].bound < PRUNING * screen) {
        pair->primitives--;
    }
    entry->bound.bound = schwarz_bound(quartets, components, pair, all);
    entry->smallness = (int)(-log10(fmin(fmax(entry->bound.bound, 1e-30), 1)) / 2);
    for (int k = 0; k < pair->primitives && a == b; k++) {
        own[k].weight /= 2;
    }
}

static int in_order_of_work(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    const int differences[] = {(a->pair.primitives == 0) - (b->pair.primitives == 0),
                               a->kind - b->kind,
                               b->pair.primitives - a->pair.primitives,
                               a->smallness - b->smallness,
                               a->bound.shell[0] - b->bound.shell[0],
                               a->bound.shell[1] - b->bound.shell[1]};
    int k = 0;

    while (k + 1 < COUNT_OF(differences) && differences[k] == 0) {
        k++;
    }
    return differences[k];
}

static void measure_entries(const Basis *basis, const RootTables *roots, double screen,
                            Entry *entries, int count, Primitive *all)
{
#pragma omp parallel
    for (int a = 0; a <= basis->highest_l; a++) {
        for (int b = 0; b <= a; b++) {
            Quartets *quartets = quartets_create((Momenta){.a = a, .b = b, .c = a, .d = b}, roots);
#pragma omp for schedule(dynamic, 256)
            for (int k = 0; k < count; k++) {
                if (entries[k].kind == triangle_index(a, b)) {
                    measure_entry(quartets, screen, &entries[k], all);
                }
            }
            quartets_destroy(quartets);
        }
    }
}

static Pairs pack(const Entry *entries, int count, const Primitive *all, double room)
{
    Pairs pairs = {.pair = memory_small((size_t)count, sizeof(ShellPair)),
                   .bound = memory_small((size_t)count, sizeof(PairBound)),
                   .primitive = memory_small((size_t)room, sizeof(Primitive))};

    for (int k = 0; k < count && entries[k].pair.primitives > 0; k++) {
        pairs.pair[k] = entries[k].pair;
        pairs.pair[k].primitive = (int)pairs.primitives;
        pairs.bound[k] = entries[k].bound;
        for (int kind = entries[k].kind + 1; kind <= KINDS; kind++) {
            pairs.start[kind] = k + 1;
        }
        for (int p = 0; p < entries[k].pair.primitives; p++) {
            pairs.primitive[pairs.primitives++] = all[entries[k].pair.primitive + p];
        }
    }
    return pairs;
}

Pairs pairs_create(const Basis *basis, const RootTables *roots, double screen)
{
    double max_pairs = 0, max_primitives = 0;
    int count = 0;

    pairs_estimate(basis, &max_pairs, &max_primitives);
    Entry *entries = memory_small((size_t)max_pairs + 1, sizeof *entries);
    Primitive *all = memory_small((size_t)max_primitives, sizeof *all);
    for (int a = 0, primitives = 0; a < basis->shells; a++) {
        for (int b = 0; b <= a; b++) {
            entries[count] = entry_of(&basis->shell[a], &basis->shell[b], primitives);
            primitives += entries[count].pair.primitives;
            count += entries[count].pair.primitives > 0;
        }
    }
    measure_entries(basis, roots, screen, entries, count, all);
    qsort(entries, (size_t)count, sizeof *entries, in_order_of_work);

    const Pairs pairs = pack(entries, count, all, max_primitives);
    free(entries);
    free(all);
    return pairs;
}

void pairs_free(Pairs *pairs)
{
    free(pairs->pair);
    free(pairs->bound);
    free(pairs->primitive);
}
