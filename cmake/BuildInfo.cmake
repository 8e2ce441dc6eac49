# What every result records of the build.
set(ASSAY_GENERATED ${PROJECT_BINARY_DIR}/generated)
add_custom_target(assay_revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${ASSAY_GENERATED}/revision.c
          -DMANIFEST=${PROJECT_BINARY_DIR}/share/assay/source.json
          -P ${CMAKE_CURRENT_LIST_DIR}/SourceHashes.cmake
  BYPRODUCTS ${ASSAY_GENERATED}/revision.c)

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
foreach(language C CUDA)
  list(JOIN ASSAY_${language}_FLAGS " " own)
  string(STRIP "${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}} ${own}" all_${language}_flags)
endforeach()
list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
configure_file(${CMAKE_CURRENT_LIST_DIR}/build_info.h.in ${ASSAY_GENERATED}/build_info.h ESCAPE_QUOTES)
