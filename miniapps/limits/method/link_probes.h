/* Probes of the paths into a device: from the host, from a launch, and from another rank. */
#pragma once

#include "limits/probe.h"

extern const ProbeKind probe_host_to_device;
extern const ProbeKind probe_device_to_host;
extern const ProbeKind probe_launch_latency;
extern const ProbeKind probe_mpi_latency;
extern const ProbeKind probe_mpi_bandwidth;
