#include "listing.h"

#include "base/memory.h"

#include <stdlib.h>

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
                (Entry){keys[place], (uint32_t)place};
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

/* `places` and `slots` are scratch. */
static void upload_listings(Device *device, const Levels *levels, const Entry *entries,
                            int64_t count, uint32_t *places, uint32_t *slots, Listing *listings)
{
    for (int64_t k = 0; k < count; k++) {
        places[k] = entries[k].place;
        slots[k] = (uint32_t)k;
    }
    listings[0] = (Listing){count, device_upload(device, places, count, sizeof *places), NULL};

    /* Each level's waves are among the last one's. */
    for (int index = 1; index < levels->count; index++) {
        const WaveBox *box = &levels->level[index].waves;
        int64_t kept = 0;
        for (int64_t k = 0; k < listings[index - 1].count; k++) {
            const Entry *entry = &entries[slots[k]];
            const Wave wave = wave_at(&levels->level[0].waves, entry->place);
            if (level_keeps(box, wave, entry->key)) {
                places[kept] = wave_place(box, wave);
                slots[kept++] = slots[k];
            }
        }
        listings[index] = (Listing){kept, device_upload(device, places, kept, sizeof *places),
                                    device_upload(device, slots, kept, sizeof *slots)};
    }
}

Status listings_create(Device *device, const Levels *levels, Listing listings[MOST_LEVELS])
{
    const WaveBox *box = &levels->level[0].waves;
    const size_t waves = (size_t)box_waves(box);
    void *scratch = memory_large(waves + 1, sizeof(double));
    Entry *entries = memory_large(waves + 1, sizeof *entries);
    Status status = STATUS_CANNOT_RUN;

    if (scratch != NULL && entries != NULL) {
        const int64_t count = sort_waves(box, scratch, entries);
        upload_listings(device, levels, entries, count, scratch, (uint32_t *)scratch + waves,
                        listings);
        status = device_status(device);
    }
    free(scratch);
    free(entries);
    return status;
}
