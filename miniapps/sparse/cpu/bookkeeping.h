#pragma once

#include "kernels.h"

extern const Bookkeeping cpu_bookkeeping;
