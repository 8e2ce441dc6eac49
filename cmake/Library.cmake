# libassay, for programs outside the tree. It exports what the public headers declare, and no more.
include(CheckLinkerFlag)

# Every header that one of these includes must be here too; tests/suite/test_install.py compiles each.
set(ASSAY_PUBLIC_HEADERS
  base/inline.h base/random.h base/status.h base/units.h
  gpu/algorithms.h gpu/dense.h gpu/device.h gpu/fft.h gpu/for_each.h gpu/for_each_cpu.h gpu/hybrid.h gpu/survey.h
  gpu/algorithms.cuh gpu/algorithms_cub.cuh gpu/async_copy.cuh gpu/launch_cuda.cuh
  gpu/for_each_gpu.cuh gpu/intrinsics_cuda.cuh gpu/intrinsics_hip.cuh gpu/portability.cuh
  gpu/rocprim_as_cub.cuh gpu/runtime.h gpu/tensor.cuh gpu/tma.cuh
  harness/app.h harness/option.h linalg/solver.h output/file.h output/h5.h output/result.h
  parallel/communicator.h parallel/machine.h parallel/placement.h parallel/team.h
  timing/phases.h timing/progress.h verify/check.h verify/perturb.h verify/report.h)

set(exported assay_revision)
foreach(header IN LISTS ASSAY_PUBLIC_HEADERS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS common/${header})
  if(header MATCHES "\\.h$")
    # A function's declaration begins in the first column with its type, and ends in a semicolon.
    file(READ common/${header} text)
    string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_ ]+[ *][a-z][a-z0-9_]+\\([^;{]*;" declarations "${text}")
    list(FILTER declarations INCLUDE REGEX "\\(")
    list(FILTER declarations EXCLUDE REGEX "^\ntypedef")
    list(TRANSFORM declarations REPLACE "^[^(]*[ *]([a-z0-9_]+)\\(.*" "\\1")
    list(APPEND exported ${declarations})
  endif()
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES common/${header} DESTINATION include/assay/${folder})
endforeach()
install(FILES ${ASSAY_GENERATED}/build_info.h DESTINATION include/assay)
list(JOIN exported "\n" lines)
list(JOIN exported "; " statements)
file(CONFIGURE OUTPUT ${ASSAY_GENERATED}/exports.txt CONTENT "@lines@\n")
file(CONFIGURE OUTPUT ${ASSAY_GENERATED}/exports.map CONTENT "{ global: @statements@; local: *; };\n")

add_library(assay SHARED ${ASSAY_OBJECTS})
set_target_properties(assay PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(APPLE)
  add_library(assay_static STATIC ${ASSAY_OBJECTS})
else()
  # A build without FFTW or ScaLAPACK lacks some of the names.
  check_linker_flag(C LINKER:--undefined-version ASSAY_TAKES_UNDEFINED_VERSION)
  target_link_options(assay PRIVATE LINKER:--version-script=${ASSAY_GENERATED}/exports.map
    $<$<BOOL:${ASSAY_TAKES_UNDEFINED_VERSION}>:LINKER:--undefined-version>)
  set_target_properties(assay PROPERTIES LINK_DEPENDS ${ASSAY_GENERATED}/exports.map)

  # An archive can hide a name only inside one object, so all the objects are joined into one. Its COMDAT
  # groups are dissolved, or the linker would drop the hidden templates that a user's code also has.
  add_custom_command(OUTPUT assay.o DEPENDS ${ASSAY_OBJECTS} ${ASSAY_GENERATED}/exports.txt
    COMMAND ${CMAKE_LINKER} -r -o assay.o ${ASSAY_OBJECTS}
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group --keep-global-symbols=${ASSAY_GENERATED}/exports.txt assay.o
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(assay_static STATIC assay.o)
  add_dependencies(assay_static assay)
endif()

foreach(library assay assay_static)
  target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:include/assay>)
  target_link_libraries(${library} PRIVATE ${ASSAY_PRIVATE_LIBRARIES} PUBLIC ${ASSAY_PUBLIC_LIBRARIES})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME assay LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
install(TARGETS assay assay_static EXPORT Assay LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
