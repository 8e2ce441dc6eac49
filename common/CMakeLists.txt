# Three layers. The device and parallel ones link without the harness or HDF5.

add_library(assay_device STATIC
  base/cgroup.c base/json.c base/memory.c base/platform.c base/status.c base/units.c
  gpu/cpu_algorithms.c gpu/cpu_backend.c gpu/cpu_dense.c gpu/dense.c gpu/device.c gpu/hybrid.c gpu/monitor.c
  gpu/monitor_nvml.c gpu/monitor_rocm_smi.c gpu/monitor_sysman.c gpu/shares.c gpu/survey.c
  timing/phases.c timing/statistics.c)
target_include_directories(assay_device PUBLIC . ${ASSAY_GENERATED})
target_link_libraries(assay_device PUBLIC OpenMP::OpenMP_C LAPACK::LAPACK PkgConfig::JANSSON m ${CMAKE_DL_LIBS})
# A program that links CUDA objects is linked as C++, which OpenMP_C alone may not cover.
target_link_libraries(assay_device PUBLIC ${OpenMP_C_LIBRARIES})
if(ASSAY_SYCL)
  target_sources(assay_device PRIVATE gpu/sycl_algorithms.cpp gpu/sycl_backend.cpp gpu/sycl_dense.cpp gpu/sycl_survey.cpp)
elseif(ASSAY_HAVE_GPU)
  target_sources(assay_device PRIVATE gpu/cuda_backend.c gpu/cuda_dense.c gpu/cuda_solver.c)
  assay_gpu_sources(assay_device gpu/cuda_algorithms.cu gpu/cuda_survey.cu)
else()
  target_sources(assay_device PRIVATE gpu/no_gpu.c)
endif()
target_include_directories(assay_device SYSTEM PUBLIC ${ASSAY_GPU_INCLUDES})
target_link_libraries(assay_device PRIVATE ${ASSAY_GPU_RUNTIME} ${ASSAY_GPU_DENSE})

add_library(assay_parallel STATIC
  parallel/launch.c parallel/machine.c parallel/affinity.c
  parallel/placement.c parallel/choice.c parallel/communicator.c parallel/team.c parallel/transport_ipc.c
  parallel/transport_mpi.c parallel/transport_nccl.c parallel/watchdog.c)
assay_gpu_sources(assay_parallel parallel/kernels_gpu.cu)
target_link_libraries(assay_parallel PUBLIC assay_device MPI::MPI_C PRIVATE PkgConfig::HWLOC)

add_library(assay_common STATIC
  cube/cell.c cube/cube.c cube/cube_write.c
  harness/agreement.c harness/case.c harness/contract.c harness/harness.c
  harness/help.c harness/option.c harness/request.c
  harness/sampling.c harness/devices.c harness/summary.c
  input/gaussians.c input/header.c input/lines.c input/opened.c input/row.c
  limits/kernels_cpu.c limits/limit_probes.c limits/limits.c limits/probe.c
  output/cache.c output/file.c output/h5.c output/result.c output/system.c output/table.c
  particles/coincident.c particles/energies.c particles/gadget_read.c particles/gadget_write.c
  particles/particles.c particles/plummer.c particles/table.c particles/tipsy.c
  timing/energy.c timing/progress.c
  verify/check.c verify/perturb.c verify/report.c
  ${ASSAY_GENERATED}/revision.c)
assay_gpu_sources(assay_common limits/kernels_gpu.cu)
set_source_files_properties(${ASSAY_GENERATED}/revision.c PROPERTIES GENERATED ON)
add_dependencies(assay_common assay_revision)
target_link_libraries(assay_common PUBLIC assay_parallel HDF5::HDF5)

# Apart, so that only the mini-apps that link it need ScaLAPACK.
if(ASSAY_SCALAPACK)
  add_library(assay_linalg STATIC linalg/scalapack.c linalg/solver.c)
  target_link_libraries(assay_linalg PUBLIC assay_parallel PRIVATE ${ASSAY_SCALAPACK})
endif()

# Apart, so that only the mini-apps that link it need FFTW.
if(ASSAY_FFTW AND ASSAY_FFTW_THREADS AND ASSAY_FFTW_INCLUDE)
  add_library(assay_fourier STATIC gpu/cpu_fft.c gpu/fft.c)
  target_include_directories(assay_fourier PRIVATE ${ASSAY_FFTW_INCLUDE})
  target_link_libraries(assay_fourier PUBLIC assay_device PRIVATE ${ASSAY_FFTW_THREADS} ${ASSAY_FFTW})
  if(ASSAY_HAVE_GPU)
    target_sources(assay_fourier PRIVATE $<IF:$<BOOL:${ASSAY_SYCL}>,gpu/sycl_fft.cpp,gpu/cuda_fft.c>)
    target_link_libraries(assay_fourier PRIVATE ${ASSAY_GPU_RUNTIME} ${ASSAY_GPU_FFT})
  endif()
endif()

# All of the above, as objects and the libraries that they need. cmake/Library.cmake takes these too.
set(objects)
foreach(layer device parallel common linalg fourier)
  if(TARGET assay_${layer})
    list(APPEND objects $<TARGET_OBJECTS:assay_${layer}>)
  endif()
endforeach()
set(public MPI::MPI_C HDF5::HDF5 OpenMP::OpenMP_C LAPACK::LAPACK PkgConfig::JANSSON m)
set(private PkgConfig::HWLOC ${ASSAY_GPU_RUNTIME} ${ASSAY_GPU_DENSE} ${CMAKE_DL_LIBS})
if(TARGET assay_linalg)
  list(APPEND private ${ASSAY_SCALAPACK})
endif()
if(TARGET assay_fourier)
  list(APPEND private ${ASSAY_FFTW_THREADS} ${ASSAY_FFTW} ${ASSAY_GPU_FFT})
endif()
set(ASSAY_OBJECTS ${objects} PARENT_SCOPE)
set(ASSAY_PUBLIC_LIBRARIES ${public} PARENT_SCOPE)
set(ASSAY_PRIVATE_LIBRARIES ${private} PARENT_SCOPE)

# The course's exercises replace parts of the mini-apps, and so need the names that libassay hides.
add_library(assay_internal SHARED ${objects})
target_link_libraries(assay_internal PUBLIC ${public} PRIVATE ${private})
set_target_properties(assay_internal PROPERTIES LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/assay)
install(TARGETS assay_internal LIBRARY DESTINATION lib/assay)
