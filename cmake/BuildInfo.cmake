# What every result records of the build. Run as a script, it writes the source revision.
if(CMAKE_SCRIPT_MODE_FILE)
  cmake_minimum_required(VERSION 3.22)
  set(revision unknown)
  if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12
                    OUTPUT_VARIABLE described RESULT_VARIABLE failed
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT failed)
      set(revision ${described})
    endif()
  endif()
  file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "const char assay_revision[] = \"@revision@\";\n")
  return()
endif()

set(ASSAY_GENERATED ${PROJECT_BINARY_DIR}/generated)
add_custom_target(assay_revision
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${ASSAY_GENERATED}/revision.c
          -P ${CMAKE_CURRENT_LIST_FILE}
  BYPRODUCTS ${ASSAY_GENERATED}/revision.c)

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
foreach(language C CUDA)
  list(JOIN ASSAY_${language}_FLAGS " " own)
  string(STRIP "${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}} ${own}" all_${language}_flags)
endforeach()
list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
configure_file(${CMAKE_CURRENT_LIST_DIR}/build_info.h.in ${ASSAY_GENERATED}/build_info.h ESCAPE_QUOTES)
