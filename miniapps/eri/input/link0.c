#include "eri/input/link0.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBERS = 1024, HIGHEST_NUMBER = 99999 };

typedef struct {
    int count;
    int number[MAX_NUMBERS];
} Numbers;

/* Steps over a mark, and the spaces around it. */
static bool take_mark(const char **text, char mark)
{
    const char *at = *text + strspn(*text, " \t");

    *text = *at == mark ? at + 1 + strspn(at + 1, " \t") : at;
    return *at == mark;
}

static bool take_number(const char **text, long *number)
{
    char *end = NULL;
    const bool is_one = isdigit((unsigned char)**text);

    *number = strtol(*text, &end, 10);
    *text = end;
    return is_one && *number <= HIGHEST_NUMBER;
}

/* "=0,2,8-15,16-31/2", where the slash gives a stride. */
static bool take_list(const char **text, Numbers *list)
{
    list->count = 0;
    for (char mark = '='; take_mark(text, mark); mark = ',') {
        long first = 0, stride = 1;
        bool good = take_number(text, &first);
        long last = first;
        good = good && (!take_mark(text, '-') || take_number(text, &last));
        good = good && (!take_mark(text, '/') || take_number(text, &stride));
        if (!good || stride < 1 || last < first ||
            (last - first) / stride >= MAX_NUMBERS - list->count) {
            return false;
        }
        for (long number = first; number <= last; number += stride) {
            list->number[list->count++] = (int)number;
        }
    }
    return list->count > 0;
}

static void spell(const Numbers *list, char text[CPU_LIST_LENGTH])
{
    for (int k = 0, used = 0; k < list->count; k++) {
        used += snprintf(text + used, (size_t)(CPU_LIST_LENGTH - used), "%s%d", k > 0 ? "," : "",
                         list->number[k]);
    }
}

Link0Kind link0_kind(const char *line)
{
    const size_t length = strcspn(line, "= \t");

    return length == 4 && strncasecmp(line, "%cpu", 4) == 0      ? LINK0_CPU
           : length == 7 && strncasecmp(line, "%gpucpu", 7) == 0 ? LINK0_GPUCPU
                                                                 : LINK0_OTHER;
}

static void take_cpus(Link0 *link0, const char *rest, Hardware hardware)
{
    Numbers cpus;

    link0->cpu_count = 0;
    if (take_list(&rest, &cpus) && *rest == '\0') {
        spell(&cpus, link0->cpus);
        link0->cpu_count = hardware.count_cpus(link0->cpus);
    }
}

static void take_gpus(Link0 *link0, const char *rest, Hardware hardware)
{
    char controlling[CPU_LIST_LENGTH];
    Numbers gpus, cpus;

    link0->gpus = 0;
    if (!take_list(&rest, &gpus) || !take_list(&rest, &cpus) || *rest != '\0' ||
        gpus.count != cpus.count || gpus.count > MAX_GPUS) {
        return;
    }
    spell(&cpus, controlling);
    bool has_them = hardware.count_cpus(controlling) > 0;
    for (int k = 0; k < gpus.count; k++) {
        link0->gpu[k] = gpus.number[k];
        has_them = has_them && gpus.number[k] < hardware.gpus;
    }
    link0->gpus = has_them ? gpus.count : 0;
}

void link0_take(Link0 *link0, const char *line, Hardware hardware)
{
    const char *rest = line + strcspn(line, "= \t");

    if (link0_kind(line) == LINK0_CPU) {
        take_cpus(link0, rest, hardware);
    } else if (link0_kind(line) == LINK0_GPUCPU) {
        take_gpus(link0, rest, hardware);
    }
}

void link0_apply(Link0 *link0, MachineConfig *config)
{
    link0->used[LINK0_CPU] = link0->cpu_count > 0 && config->threads == 0;
    link0->used[LINK0_GPUCPU] =
        link0->gpus > 0 && config->gpus == 0 && config->backend != CHOOSE_CPU;
    if (link0->used[LINK0_CPU]) {
        config->threads = link0->cpu_count;
        config->cpus = link0->cpus;
    }
    if (link0->used[LINK0_GPUCPU]) {
        config->gpus = link0->gpus;
        memcpy(config->gpu, link0->gpu, sizeof config->gpu);
        /* Gaussian computes on the cores that control no GPU. */
        if (config->share == SHARE_UNSET && link0->cpu_count > link0->gpus) {
            config->share = SHARE_BALANCED;
        }
    }
}
