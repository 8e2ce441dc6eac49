/* A cluster's device memory, and the way in and out of it. */
#pragma once

#include "gpu/hybrid.h"
#include "nbody/kernels/cluster.h"

/* A particle on the host, in the cluster's order. */
typedef struct {
    double mass;
    double motion[JERK + 1][3];
    int level;
} Body;

/* Sets the share of the sources and the sizes of the arrays, from count, massive, order and mixed.
 */
void storage_lay_out(Cluster *cluster, int64_t ranks, int64_t rank);

double storage_bytes(const Cluster *cluster);

/* It lasts as long as the device. */
Status storage_allocate(Cluster *cluster, Hybrid *hybrid, int index);

/* What another device needs to sum the forces on a part of the block. */
void storage_fetch(const Cluster *copy, Hybrid *hybrid, int index, const Cluster *primary,
                   Range part);

/* Masses, positions and velocities. The higher derivatives become 0, every level too, and the
 * forces NaN. */
Status storage_upload(const Cluster *cluster, Device *device, const Body *bodies);
Status storage_download(const Cluster *cluster, Device *device, Body *bodies);
