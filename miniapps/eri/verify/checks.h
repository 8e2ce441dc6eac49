/* Verification of the J and K that an SCF holds, for its density. Collective. */
#pragma once

#include "eri/method/scf/scf.h"
#include "verify/report.h"

/* An element of J or K over working functions, by McMurchie and Davidson's method and with no
 * screening but of products that have decayed. This rank's share of it. */
double coulomb_element(const Team *team, const Basis *basis, const double *density,
                       const Shell *const shell[2], const int component[2]);
double exchange_element(const Team *team, const Basis *basis, const double *density,
                        const Shell *const shell[2], const int component[2]);

/* Of a random symmetric matrix, in which no element is under 1/2 in size. */
double probe_element(int64_t row, int64_t column);

/* One element of each, for every kind of pair. It must come first: the others overwrite what it
 * reads. */
Status check_samples(Report *report, const Scf *scf);

/* Every component of every angular class, in a further build on a few shells. */
Status check_classes(Report *report, Scf *scf);

/* Every element, through the symmetry of the integrals. It takes one more build. */
Status check_all_elements(Report *report, Scf *scf);
