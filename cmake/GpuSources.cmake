# Adds .cu files to a target, for CUDA, HIP or SYCL; in a build for the CPU, it does nothing.
function(assay_gpu_sources target)
  if(ASSAY_HAVE_GPU)
    target_sources(${target} PRIVATE ${ARGN})
  endif()
  if((ASSAY_HIP OR ASSAY_SYCL) AND ARGN)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
