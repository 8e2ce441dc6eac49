# Languages, flags and the hardware to build for.
include(CheckCCompilerFlag)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No fast-math: the checks rely on NaN, and the step criterion on the order of sums.
# Option tables leave out the members that they do not need.
set(ASSAY_C_FLAGS -ffp-contract=fast -fno-math-errno -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  # A loop that some CPU cannot vectorise is no fault in the code.
  list(APPEND ASSAY_C_FLAGS -Wno-pass-failed)
endif()
if(ASSAY_CPU_TARGET)
  # x86 compilers name a CPU with -march; those for Arm and POWER with -mcpu.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" OR ASSAY_CPU_TARGET MATCHES "^armv")
    set(cpu_flag -march=${ASSAY_CPU_TARGET})
  else()
    set(cpu_flag -mcpu=${ASSAY_CPU_TARGET})
  endif()
  string(MAKE_C_IDENTIFIER "ASSAY_TAKES${cpu_flag}" takes_cpu_flag)
  check_c_compiler_flag(${cpu_flag} ${takes_cpu_flag})
  if(${takes_cpu_flag})
    list(APPEND ASSAY_C_FLAGS ${cpu_flag})
  elseif(NOT ASSAY_CPU_TARGET STREQUAL native)
    message(FATAL_ERROR "The C compiler does not take ${cpu_flag}; change ASSAY_CPU_TARGET")
  endif()
endif()

set(ASSAY_HAVE_GPU OFF)
if(ASSAY_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    # Look again each time, so that a toolkit installed later is found.
    unset(CMAKE_CUDA_COMPILER CACHE)
    find_program(ASSAY_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
    if(ASSAY_NVCC AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER ${ASSAY_NVCC} CACHE FILEPATH "The CUDA compiler")
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX} OR NOT ASSAY_CUDA STREQUAL AUTO)
    set(ASSAY_HAVE_GPU ON)
  else()
    message(STATUS "No CUDA toolkit found: building for the CPU")
  endif()
endif()

if(ASSAY_HAVE_GPU)
  # "native" fails on a login node, so ask the driver, and fall back on what runs anywhere.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE cards RESULT_VARIABLE no_cards ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
    string(REPLACE "." "" cards "${cards}")
    list(REMOVE_DUPLICATES cards)
    if(no_cards OR NOT cards)
      set(cards 75-virtual 80-real 90)
    endif()
    # Not cached, so that a build moved to a node with a card is for that card.
    set(CMAKE_CUDA_ARCHITECTURES ${cards})
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CXX)
  enable_language(CUDA)
  set(ASSAY_CUDA_FLAGS -lineinfo -Xcompiler=-Wall,-Wextra)
  message(STATUS "Building for CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
endif()

if(ASSAY_WERROR)
  list(APPEND ASSAY_C_FLAGS -Werror)
  list(APPEND ASSAY_CUDA_FLAGS -Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${ASSAY_C_FLAGS}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${ASSAY_CUDA_FLAGS}>")
