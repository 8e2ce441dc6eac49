assay_add_miniapp(dense SCALAPACK)
target_link_libraries(assay_dense PUBLIC ${ASSAY_SCALAPACK})

# The library that is preloaded has the distributed product, but neither the harness nor HDF5.
if(NOT APPLE)
  file(GLOB sources CONFIGURE_DEPENDS library/*.c method/pblas/*.c)
  add_library(assay_pblas SHARED ${sources})
  assay_gpu_sources(assay_pblas kernels/gpu/elementwise.cu)
  target_include_directories(assay_pblas PRIVATE ${PROJECT_SOURCE_DIR}/miniapps)
  target_link_libraries(assay_pblas PRIVATE assay_parallel ${ASSAY_SCALAPACK})
  target_link_options(assay_pblas PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
  set_target_properties(assay_pblas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS assay_pblas LIBRARY DESTINATION lib)
endif()
