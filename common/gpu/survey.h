/* What the GPU runtime says about this rank's card, and whether it can be used. */
#pragma once

#include <stdbool.h>

#include "base/inline.h"

BEGIN_C_DECLARATIONS

enum { SURVEY_TEXT = 256 };

/* Plain data, so that tests can fake it and ranks can send it. Versions are 1000 major + 10 minor.
 */
typedef struct {
    bool built_with_cuda;
    char architectures[SURVEY_TEXT]; /* those compiled in */
    bool device_file;                /* the kernel's driver offers a card to this process */
    int driver_version;              /* the newest CUDA that it supports; 0 for no driver */
    int runtime_version;
    int count;
    char count_error[SURVEY_TEXT]; /* why the cards could not be counted */

    int index;
    char name[SURVEY_TEXT];
    char uuid[SURVEY_TEXT];
    char bus_id[SURVEY_TEXT];
    int architecture; /* 90 for compute capability 9.0 */
    int fp32_per_fp64;
    double free_bytes;
    double total_bytes;
    bool lacks_code;               /* nothing compiled in runs on this architecture */
    char probe_error[SURVEY_TEXT]; /* empty if the probe kernel gave the right answer */
} GpuSurvey;

typedef enum {
    GPU_USABLE,
    GPU_NOT_BUILT,
    GPU_NO_DRIVER,
    GPU_NONE_VISIBLE,
    /* From here on a card is there, so carrying on with the CPU would hide a fault. */
    GPU_DRIVER_LIBRARY_MISSING,
    GPU_DRIVER_TOO_OLD,
    GPU_DRIVER_FAILS,
    GPU_WRONG_ARCHITECTURE,
    GPU_PROBE_FAILS,
} GpuState;

typedef struct {
    GpuState state;
    char cause[3 * SURVEY_TEXT];
    char fix[SURVEY_TEXT];
} GpuVerdict;

/* Chooses card `turn` modulo their count before anything creates a context, then tries it. */
GpuSurvey gpu_survey(int turn);

/* Makes no context. */
int gpu_count(void);

GpuVerdict gpu_judge(const GpuSurvey *survey);

static inline bool gpu_is_absent(GpuState state)
{
    return state == GPU_NOT_BUILT || state == GPU_NO_DRIVER || state == GPU_NONE_VISIBLE;
}

END_C_DECLARATIONS
