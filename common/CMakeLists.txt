# Three layers. The device and parallel ones link without the harness or HDF5.

add_library(assay_device STATIC
  base/json.c base/memory.c base/platform.c base/status.c base/units.c
  gpu/cpu_backend.c gpu/cpu_dense.c gpu/dense.c gpu/device.c gpu/monitor.c gpu/survey.c
  timing/phases.c timing/statistics.c)
target_include_directories(assay_device PUBLIC . ${ASSAY_GENERATED})
target_link_libraries(assay_device PUBLIC OpenMP::OpenMP_C LAPACK::LAPACK PkgConfig::JANSSON m ${CMAKE_DL_LIBS})
# A program that links CUDA objects is linked as C++, which OpenMP_C alone may not cover.
target_link_libraries(assay_device PUBLIC ${OpenMP_C_LIBRARIES})
if(ASSAY_HAVE_GPU)
  target_sources(assay_device PRIVATE gpu/cuda_backend.c gpu/cuda_dense.c gpu/cuda_survey.cu)
  target_link_libraries(assay_device PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
else()
  target_sources(assay_device PRIVATE gpu/no_cuda.c)
endif()

add_library(assay_parallel STATIC
  parallel/exchange.c parallel/machine.c parallel/placement.c parallel/team.c)
target_link_libraries(assay_parallel PUBLIC assay_device MPI::MPI_C PRIVATE PkgConfig::HWLOC)
set_target_properties(assay_device assay_parallel PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(assay_common STATIC
  cube/cell.c cube/cube.c cube/cube_write.c
  harness/case.c harness/harness.c harness/help.c harness/option.c harness/request.c
  harness/sampling.c harness/summary.c
  input/gaussians.c input/lines.c input/row.c
  limits/kernels_cpu.c limits/limit_probes.c limits/limits.c limits/probe.c
  output/cache.c output/file.c output/h5.c output/result.c output/system.c output/table.c
  particles/coincident.c particles/gadget_read.c particles/gadget_write.c particles/particles.c particles/plummer.c
  particles/table.c particles/tipsy.c
  timing/energy.c timing/progress.c
  verify/check.c verify/report.c
  ${ASSAY_GENERATED}/revision.c)
if(ASSAY_HAVE_GPU)
  target_sources(assay_common PRIVATE limits/kernels_gpu.cu)
endif()
set_source_files_properties(${ASSAY_GENERATED}/revision.c PROPERTIES GENERATED ON)
add_dependencies(assay_common assay_revision)
target_link_libraries(assay_common PUBLIC assay_parallel HDF5::HDF5)

# Apart, so that only the mini-apps that link it need ScaLAPACK.
if(ASSAY_SCALAPACK)
  add_library(assay_linalg STATIC linalg/scalapack.c linalg/solver.c)
  target_link_libraries(assay_linalg PUBLIC assay_parallel PRIVATE ${ASSAY_SCALAPACK})
endif()

# Likewise FFTW.
if(ASSAY_FFTW AND ASSAY_FFTW_THREADS AND ASSAY_FFTW_INCLUDE)
  add_library(assay_fourier STATIC gpu/cpu_fft.c gpu/fft.c)
  target_include_directories(assay_fourier PRIVATE ${ASSAY_FFTW_INCLUDE})
  target_link_libraries(assay_fourier PUBLIC assay_device PRIVATE ${ASSAY_FFTW_THREADS} ${ASSAY_FFTW})
  if(ASSAY_HAVE_GPU)
    target_sources(assay_fourier PRIVATE gpu/cuda_fft.c)
    target_link_libraries(assay_fourier PRIVATE CUDA::cufft)
  endif()
endif()
