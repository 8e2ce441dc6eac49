# What every result records of the build.
set(ASSAY_GENERATED ${PROJECT_BINARY_DIR}/generated)
add_custom_target(assay_revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${ASSAY_GENERATED}/revision.c
          -DMANIFEST=${PROJECT_BINARY_DIR}/share/assay/source.json
          -P ${CMAKE_CURRENT_LIST_DIR}/SourceHashes.cmake
  BYPRODUCTS ${ASSAY_GENERATED}/revision.c)

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
list(JOIN ASSAY_C_FLAGS " " own)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${own}" all_C_flags)
if(ASSAY_HAVE_GPU)
  list(JOIN ASSAY_GPU_FLAGS " " own)
  string(STRIP "${CMAKE_${gpu_language}_FLAGS} ${CMAKE_${gpu_language}_FLAGS_${type}} ${own}" all_GPU_flags)
endif()
set(gpu_compiler "${CMAKE_${gpu_language}_COMPILER_ID} ${CMAKE_${gpu_language}_COMPILER_VERSION}")
list(JOIN architectures ", " architecture_names)
configure_file(${CMAKE_CURRENT_LIST_DIR}/build_info.h.in ${ASSAY_GENERATED}/build_info.h ESCAPE_QUOTES)
