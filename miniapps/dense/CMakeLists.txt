assay_add_miniapp(dense
  SCALAPACK
  SOURCES
    correlation/checks.c correlation/kernels_cpu.c correlation/mp2.c correlation/quadrature.c correlation/rpa.c
    correlation/tasks.c correlation/tensor_file.c correlation/tensor_generated.c
    products/bare.c products/checks.c products/matrices.c products/plan.c products/tasks.c
  GPU_SOURCES
    correlation/kernels_gpu.cu)

# The pipeline serves both the mini-app and the library that is preloaded.
add_library(assay_pipeline STATIC
  pblas/feed.c pblas/kernels_cpu.c pblas/pipeline.c pblas/product.c pblas/tiling.c)
assay_gpu_sources(assay_pipeline pblas/kernels_gpu.cu)
target_include_directories(assay_pipeline PUBLIC .)
target_link_libraries(assay_pipeline PUBLIC assay_parallel)
target_link_libraries(assay_dense PUBLIC assay_pipeline ${ASSAY_SCALAPACK})
target_sources(assay_dense_lab PRIVATE $<TARGET_OBJECTS:assay_pipeline>)
target_link_libraries(assay_dense_lab PRIVATE ${ASSAY_SCALAPACK})

if(NOT APPLE)
  add_library(assay_pblas SHARED preload/offload.c preload/routines.c)
  target_link_libraries(assay_pblas PRIVATE assay_pipeline ${ASSAY_SCALAPACK})
  target_link_options(assay_pblas PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map)
  set_target_properties(assay_pblas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS assay_pblas LIBRARY DESTINATION lib)
endif()
