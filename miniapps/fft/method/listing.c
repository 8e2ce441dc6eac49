/* Sorts a rank's plane waves by |G|^2, as CP2K stores them, in the set-up. The result is an
 * index from each level's box into that one list, so that a run only gathers and scatters. */
#include "fft/method/listing.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    double key;
    uint32_t place;
} Entry;

double listing_key(const WaveBox *box, uint32_t place)
{
    const Wave wave = wave_at(box, place);

    return has_alias(box, wave) ? fmin(wave_square(box, alias_of(box, wave, 1)),
                                       wave_square(box, alias_of(box, wave, -1)))
                                : wave_square(box, wave);
}

static int by_key(const void *first, const void *second)
{
    const Entry *a = first, *b = second;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->place > b->place) - (a->place < b->place);
}

/* Into thin shells first, so that each of those can be sorted by a thread, in its cache. */
static int64_t sort_waves(const WaveBox *box, double *keys, Entry *entries)
{
    const int64_t waves = box_waves(box);
    const int64_t shells = waves / 256 + 1;
    int64_t *end = memory_small((size_t)shells + 2, sizeof *end);
    double highest = 0;

#pragma omp parallel for reduction(max : highest)
    for (int64_t place = 0; place < waves; place++) {
        keys[place] = listing_key(box, (uint32_t)place);
        highest = fmax(highest, keys[place] <= box->cutoff ? keys[place] : 0);
    }
    const double to_shell = highest > 0 ? ((double)shells - 0.5) / highest : 0;
    for (int64_t place = 0; place < waves; place++) {
        if (keys[place] <= box->cutoff) {
            end[(int64_t)(keys[place] * to_shell) + 2]++;
        }
    }
    for (int64_t shell = 0; shell < shells; shell++) {
        end[shell + 2] += end[shell + 1];
    }
    for (int64_t place = 0; place < waves; place++) {
        if (keys[place] <= box->cutoff) {
            entries[end[(int64_t)(keys[place] * to_shell) + 1]++] =
                (Entry){.key = keys[place], .place = (uint32_t)place};
        }
    }
#pragma omp parallel for schedule(dynamic, 16)
    for (int64_t shell = 0; shell < shells; shell++) {
        qsort(entries + end[shell], (size_t)(end[shell + 1] - end[shell]), sizeof *entries, by_key);
    }
    const int64_t count = end[shells];
    free(end);
    return count;
}

static bool level_keeps(const WaveBox *box, Wave wave, double key)
{
    for (int c = 0; c < 3; c++) {
        if (2 * abs(wave.f[c]) >= box->axis[c].size) {
            return false;
        }
    }
    return key <= box->cutoff;
}

/* `scratch` has room for an index for each wave of the finest box. */
static Listing upload_listing(Device *device, const Levels *levels, int index, const Entry *entries,
                              int64_t count, uint32_t *scratch)
{
    const WaveBox *box = &levels->level[index].waves;
    int64_t kept = 0;

    memset(scratch, 0xff, (size_t)box_waves(box) * sizeof *scratch); /* NOT_LISTED */
#pragma omp parallel for reduction(+ : kept)
    for (int64_t k = 0; k < count; k++) {
        const Wave wave = wave_at(&levels->level[0].waves, entries[k].place);
        if (index == 0 || level_keeps(box, wave, entries[k].key)) {
            scratch[wave_place(box, wave)] = (uint32_t)k;
            kept++;
        }
    }
    Listing listing = {.count = kept,
                       .slot = device_upload(device, scratch, box_waves(box), sizeof *scratch)};
    if (index == 0) {
        for (int64_t k = 0; k < count; k++) {
            scratch[k] = entries[k].place;
        }
        listing.place = device_upload(device, scratch, count, sizeof *scratch);
    }
    return listing;
}

Status listings_create(Device *device, const Levels *levels, Listing listings[MAX_LEVELS])
{
    const WaveBox *box = &levels->level[0].waves;
    const size_t waves = (size_t)box_waves(box);
    void *scratch = memory_large(waves + 1, sizeof(double));
    Entry *entries = memory_large(waves + 1, sizeof *entries);
    Status status = STATUS_CANNOT_RUN;

    if (scratch != NULL && entries != NULL) {
        const int64_t count = sort_waves(box, scratch, entries);
        for (int index = 0; index < levels->count; index++) {
            listings[index] = upload_listing(device, levels, index, entries, count, scratch);
        }
        status = device_status(device);
    }
    free(scratch);
    free(entries);
    return status;
}
