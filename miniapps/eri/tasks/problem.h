/* The options, and the molecule that they describe. */
#pragma once

#include "eri/input/link0.h"
#include "eri/method/scf/minimum.h"
#include "harness/app.h"

typedef enum { DENSITY_SCF, DENSITY_INVERSE_OVERLAP } DensityKind;
typedef enum { MATRICES_AUTO, MATRICES_DEVICE, MATRICES_SCALAPACK } MatrixConfig;

typedef struct {
    char *input;
    int64_t waters, glycines;
    char *basis;
    int64_t charge;
    int d_shells, f_shells; /* each a ShellForm */
    double screen;
    double tolerance;
    int density;
    int64_t max_iterations;
    int matrices;
    Link0 link0; /* from the job; no option */
} EriSettings;

typedef struct {
    Molecule molecule;
    Basis basis;
    RootTables roots;
    Scf scf;
    Minimum minimum;
    double scf_seconds; /* without the tests of stability */
} Problem;

DEFINE_JOB_ACCESSORS(EriSettings, Problem)

extern const Workload task_fock;
extern const Variant eri_variants[];

/* Every rank reads the input. Collective. */
Status problem_plan(Job *job, Plan *plan);

void problem_suggest_machine(void *settings, const Team *team, MachineConfig *config);
