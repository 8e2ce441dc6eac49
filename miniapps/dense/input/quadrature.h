/* Rules for RPA's integral over the frequency, from 0 to infinity. Each lists its points from the
 * highest frequency down. */
#pragma once

enum { MAX_POINTS = 256 };

typedef struct {
    double frequency, weight;
    double trace, log_determinant; /* of Q, and of I + Q */
} Point;

/* The integrand is a sum of terms like 1 / (w^2 + x^2), for energies x in this range: from the
 * least gap to the highest RPA excitation. */
typedef struct {
    double lowest, highest;
} Spectrum;

/* What quadrature_fit() aims for: the relative error in the integral of any such term. */
#define QUADRATURE_AIM 1e-11

/* Gauss-Legendre nodes t, mapped by w = (1 + t) / (2 (1 - t)). It suits gaps near 1/2 hartree. */
void quadrature_gauss_legendre(int count, Point *points);

/* A rule for this spectrum. Returns its number of points, which is at most MAX_POINTS. */
int quadrature_fit(Spectrum spectrum, Point *points);
