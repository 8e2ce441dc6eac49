# Makes DPC++ the C++ compiler. Its objects are made complete, as nvcc's are, so that the C compiler
# links them: device code is then generated once, and not again for every program, library and test.
find_program(CMAKE_CXX_COMPILER icpx HINTS ENV CMPLR_ROOT ENV CONDA_PREFIX PATH_SUFFIXES bin REQUIRED)
set(CMAKE_CXX_STANDARD 17)
enable_language(CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  message(FATAL_ERROR "ASSAY_SYCL needs icpx as CMAKE_CXX_COMPILER, not ${CMAKE_CXX_COMPILER}")
endif()

set(ASSAY_SYCL_COMPILER ${CMAKE_CXX_COMPILER})
list(JOIN ASSAY_SYCL_TARGETS , targets)
# With a module for each kernel, a driver compiles only those that a run launches.
set(sycl_flags -fsycl -fsycl-targets=${targets} -fsycl-device-code-split=per_kernel -no-intel-lib)
list(JOIN sycl_flags " " link_flags)
set(CMAKE_CXX_COMPILE_OBJECT "${CMAKE_CXX_COMPILE_OBJECT}"
  "<CMAKE_CXX_COMPILER> ${link_flags} -fPIC -fsycl-link <OBJECT> -o <OBJECT>.device.o"
  "${CMAKE_LINKER} -r <OBJECT> <OBJECT>.device.o -o <OBJECT>.whole.o"
  "${CMAKE_COMMAND} -E rename <OBJECT>.whole.o <OBJECT>")
set(CMAKE_CXX_LINK_EXECUTABLE "${CMAKE_C_LINK_EXECUTABLE}")
set(CMAKE_CXX_CREATE_SHARED_LIBRARY "${CMAKE_C_CREATE_SHARED_LIBRARY}")
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES "")

# icpx's default is fast-math, and grids may have more than 2^31 threads.
set(ASSAY_GPU_FLAGS -xc++ ${sycl_flags} -fp-model=precise -ffp-contract=fast -fno-sycl-id-queries-fit-in-int
    -Wall -Wno-pass-failed -Wno-unused-function -Wno-unused-const-variable -Wno-overriding-option)

# Some libraries must come first in every program. oneMKL also exports the names of LAPACK and FFTW, which
# the CPU's back end takes from the real ones. And SYCL's runtime loads Intel's libimf, which crashes
# under LD_BIND_NOW if it comes after libm.
macro(link_before_oneapi)
  add_link_options(LINKER:--no-as-needed)
  # CMake would leave out a toolchain that is inside the build folder, where scripts/test-sycl puts it.
  get_filename_component(oneapi_libraries ${ASSAY_imf} DIRECTORY)
  list(APPEND CMAKE_INSTALL_RPATH ${oneapi_libraries})
  link_libraries(${ASSAY_imf} ${LAPACK_LIBRARIES})
  if(ASSAY_FFTW AND ASSAY_FFTW_THREADS)
    link_libraries(${ASSAY_FFTW_THREADS} ${ASSAY_FFTW})
  endif()
endmacro()
