/* What the GPU runtime says about this rank's card, and whether it can be used. */
#pragma once

#include <stdbool.h>

#include "base/inline.h"

BEGIN_C_DECLARATIONS

enum { SURVEY_TEXT = 256 };

typedef enum { API_NONE, API_CUDA, API_HIP, API_SYCL } GpuApi;

/* Plain data, so that tests can fake it and ranks can send it. Versions are 1000 major + 10 minor.
 */
typedef struct {
    GpuApi api;                      /* that this build has */
    char architectures[SURVEY_TEXT]; /* those compiled in */
    bool device_file;                /* the kernel's driver offers a card to this process */
    int driver_version;              /* the newest runtime that it supports; 0 for no driver */
    int runtime_version;
    int count;
    char count_error[SURVEY_TEXT]; /* why the cards could not be counted */

    int index;
    char name[SURVEY_TEXT];
    char uuid[SURVEY_TEXT];
    char bus_id[SURVEY_TEXT];
    bool stand_in;                       /* it is the CPU, which SYCL runs the GPU's kernels on */
    int architecture;                    /* 90 for compute capability 9.0 */
    char architecture_name[SURVEY_TEXT]; /* as a build asks for it: "90", or "gfx90a" */
    char driver[SURVEY_TEXT];            /* its version, where the runtime tells it */
    int fp32_per_fp64;                   /* 0 where the runtime does not tell */
    bool lacks_fp64;
    int warp_size;    /* the hardware's; under SYCL, the sub-group size that is nearest to ours */
    int shared_bytes; /* that a block can have */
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
    GPU_UNSUITABLE,
    GPU_PROBE_FAILS,
} GpuState;

typedef struct {
    GpuState state;
    char cause[3 * SURVEY_TEXT];
    char fix[SURVEY_TEXT];
} GpuVerdict;

/* The names that advice needs, for one maker's cards. */
typedef struct {
    const char *api, *maker;
    const char *tool;       /* that shows the cards and their processes */
    const char *visibility; /* what can hide a card */
    const char *library, *library_fix;
    const char *architecture_option;
} GpuVendor;

const GpuVendor *gpu_vendor(GpuApi api);

/* Sets `uuid` from its 16 bytes, in the form that nvidia-smi prints. */
void gpu_set_uuid(GpuSurvey *survey, const unsigned char *bytes);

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
