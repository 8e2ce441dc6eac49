/* A Gaussian job file. docs/gaussian-input.md says what is taken, and what is refused. */
#pragma once

#include "eri/input/link0.h"
#include "eri/input/molecule.h"

enum { LIST_LENGTH = 512 };

typedef struct {
    char basis[64]; /* empty for Gen */
    ShellForm form[2];
    double length_unit, angle_unit; /* in bohr, and radians */
    int skipped_sections;           /* between the geometry and the basis */
    char idle[LIST_LENGTH];         /* what has no effect here */
    char further[LIST_LENGTH];      /* what the job would do after Hartree-Fock */
} Route;

/* Link 0 and the route. The lines that `link0` has used are not listed as idle. */
Status route_read(Text *text, const Link0 *link0, Route *route);

/* The atoms, and the variables that they use. */
Status geometry_read(Text *text, const Route *route, Molecule *molecule);

/* With `basis`, that takes the place of the job's own. The molecule's forms are kept if they are
 * set. */
Status job_read(const char *path, const char *basis, const Link0 *link0, Route *route,
                Molecule *molecule);

/* Link 0 alone. It says nothing of a job that cannot be read. */
void job_read_link0(const char *path, Hardware hardware, Link0 *link0);

void list_append(char list[LIST_LENGTH], const char *word);
