/* Device-wide algorithms as templates: from CUB, rocPRIM or oneDPL. They are apart from
 * portability.cuh because they are slow to compile. */
#pragma once

#ifdef SYCL_LANGUAGE_VERSION
#include "gpu/algorithms_onedpl.cuh"
#else
#include "gpu/algorithms_cub.cuh"
#endif
