/* The hardware that a Gaussian job asks for, as in %CPU=0-15 and %GPUCPU=0,1=0,8. */
#pragma once

#include "parallel/machine.h"

enum { CPU_LIST_LENGTH = 8192 };

/* What a rank has. */
typedef struct {
    int (*count_cpus)(const char *list); /* as placement_count_cpus() */
    int gpus;
} Hardware;

typedef struct {
    char cpus[CPU_LIST_LENGTH]; /* of %CPU, one by one */
    int cpu_count;
    int gpus;
    int gpu[MAX_GPUS];

    bool used[2]; /* whether each kind of line has set a default */
} Link0;

typedef enum { LINK0_CPU, LINK0_GPUCPU, LINK0_OTHER } Link0Kind;

Link0Kind link0_kind(const char *line);

/* A line that cannot be read, or names what is not there, is left without effect. A later line
 * replaces an earlier one. */
void link0_take(Link0 *link0, const char *line, Hardware hardware);

/* Fills in what the config leaves unset. It then points into `link0`. */
void link0_apply(Link0 *link0, MachineConfig *config);
