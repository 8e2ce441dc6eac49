/* cuBLAS, cuSOLVER and cuFFT are loaded at run time, once a GPU is in use. Linking them would
 * triple the time that a run on the CPU takes to start, and need them on nodes with no GPU. Each
 * file that includes this header wraps one library. HIP's libraries are linked as usual. */
#pragma once

#include "gpu/cuda_runtime_state.h"

#if GPU_IS_NVIDIA

#include <dlfcn.h>

#define QUOTED(text) #text
#define EXPANDED(macro) QUOTED(macro)
#define LOAD_LIBRARY(device, name, major) load_library(device, "lib" name ".so." EXPANDED(major))

/* A function of the loaded library, with the type that its header gives it. */
#define DYNAMIC(function) ((__typeof__(&(function)))dlsym(library, EXPANDED(function)))

static void *library;

/* A library that cannot be loaded fails the device. */
static inline void load_library(Device *device, const char *soname)
{
    library = dlopen(soname, RTLD_LAZY);
    if (library == NULL) {
        device_fail(device, "%s; add CUDA's libraries to LD_LIBRARY_PATH", dlerror());
    }
}

#else
#define LOAD_LIBRARY(device, name, major) (void)(device)
#define DYNAMIC(function) function
#endif
