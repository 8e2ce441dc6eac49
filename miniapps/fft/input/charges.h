/* Periodic Gaussian charges, q (2 pi sigma^2)^(-3/2) exp(-r^2 / 2 sigma^2), with centres in bohr.
 */
#pragma once

#include "fft/method/levels.h"
#include "input/gaussians.h"

enum { CHARGES_A_MOLECULE = 5 };

/* Eight electrons around each of some random points, in clouds as narrow as each level resolves. */
Gaussians charges_of_waters(const Levels *levels, int molecules, uint64_t seed);

/* Wider ones would overlap very many of their own images. */
double charges_widest_sigma(const Levels *levels);

/* Sigma times the reach of a level: it leaves out waves smaller than exp(-resolution^2 / 2). */
double charge_resolution(const Levels *levels, int level, const Gaussian *charge);

/* As in CP2K, the coarsest level that resolves it. */
int charge_level(const Levels *levels, const Gaussian *charge);

/* Adds those of a level to this rank's part of its grid, in host memory. */
void charges_collocate(const Gaussians *charges, const Levels *levels, int level, double *density);
