# The libraries. scripts/setup.sh and environment.yml name the packages that hold them.
find_package(PkgConfig REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(LAPACK REQUIRED)
# Debian's CMake package for ScaLAPACK is broken. For MKL or LibSci, give the libraries as a list.
find_library(ASSAY_SCALAPACK NAMES scalapack scalapack-openmpi scalapack-mpich
             HINTS ENV SCALAPACK_ROOT ENV CONDA_PREFIX PATH_SUFFIXES lib DOC "ScaLAPACK, with BLACS")
set(fftw_hints HINTS ENV FFTW_ROOT ENV CONDA_PREFIX PATH_SUFFIXES include lib)
find_path(ASSAY_FFTW_INCLUDE fftw3.h ${fftw_hints})
find_library(ASSAY_FFTW fftw3 ${fftw_hints})
find_library(ASSAY_FFTW_THREADS NAMES fftw3_omp fftw3_threads ${fftw_hints})
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Install a parallel one "
                      "(libhdf5-openmpi-dev), or point HDF5_ROOT at it, and delete the build folder.")
endif()

if(ASSAY_HAVE_GPU)
  find_package(CUDAToolkit 12 REQUIRED)
endif()
