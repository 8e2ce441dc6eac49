#pragma once

#include "eri/kernels/kernels.h"

/* Each for the classes whose higher kind it names, from ss to ff. */
void add_class_ss_to_dp(Device *device, const ClassBuild *build);
void add_class_dd_to_fs(Device *device, const ClassBuild *build);
void add_class_fp_to_fd(Device *device, const ClassBuild *build);
void add_class_ff(Device *device, const ClassBuild *build);
