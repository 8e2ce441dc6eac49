# Languages, flags and the hardware to build for.
include(CheckCCompilerFlag)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The same objects go into the programs and into shared libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# No fast-math: the checks rely on NaN, and the step criterion on the order of sums.
# Option tables leave out the members that they do not need.
set(ASSAY_C_FLAGS -ffp-contract=fast -fno-math-errno -fno-semantic-interposition
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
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

if(ASSAY_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND ASSAY_C_FLAGS ${sanitizers})
  add_link_options(${sanitizers})
endif()

include(GpuCompiler)

if(ASSAY_WERROR)
  list(APPEND ASSAY_C_FLAGS -Werror)
  list(APPEND ASSAY_GPU_FLAGS ${gpu_warnings_as_errors})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${ASSAY_C_FLAGS}>"
                    "$<$<COMPILE_LANGUAGE:CUDA,CXX>:${ASSAY_GPU_FLAGS}>")
