# Adds .cu files to a target, for CUDA or HIP; in a build for the CPU, it does nothing.
function(assay_gpu_sources target)
  if(ASSAY_HAVE_GPU)
    target_sources(${target} PRIVATE ${ARGN})
  endif()
  if(ASSAY_HIP AND ARGN)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()
