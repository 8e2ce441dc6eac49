# What `cmake --install` gives, beside the programs. No path to the prefix is written anywhere.
include(CMakePackageConfigHelpers)

install(PROGRAMS scripts/assay.sh DESTINATION bin RENAME assay)

# The source is for `assay pack`, which gives a bid's changes, and for the course's skeletons.
install(DIRECTORY cmake common course examples inputs miniapps DESTINATION share/assay)
install(DIRECTORY scripts/assay DESTINATION share/assay/scripts PATTERN __pycache__ EXCLUDE)
install(FILES scripts/assay_main.py scripts/requirements.txt DESTINATION share/assay/scripts)
install(FILES CMakeLists.txt cmake/env.sh README.md CHANGELOG.md LICENSE
              ${PROJECT_BINARY_DIR}/share/assay/source.json ${PROJECT_BINARY_DIR}/share/assay/toolchain.json
              ${ASSAY_GENERATED}/build_info.h
        DESTINATION share/assay)
install(DIRECTORY contrib docs DESTINATION share/assay)
install(DIRECTORY results/reference DESTINATION share/assay/results)
install(FILES cmake/modulefile DESTINATION share/modulefiles/assay RENAME ${PROJECT_VERSION})

set(package ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/AssayConfig.cmake.in ${package}/AssayConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Assay)
write_basic_package_version_file(${package}/AssayConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT Assay NAMESPACE Assay:: DESTINATION lib/cmake/Assay FILE AssayTargets.cmake)
install(FILES ${package}/AssayConfig.cmake ${package}/AssayConfigVersion.cmake cmake/Dependencies.cmake
        DESTINATION lib/cmake/Assay)

# How `assay exercise check` compiles a student's file: as this build compiles ours.
configure_file(${ASSAY_GENERATED}/build_info.h share/assay/build_info.h COPYONLY)
set(includes ${MPI_C_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS} ${JANSSON_INCLUDE_DIRS})
list(JOIN includes "\", \"" includes)
string(REGEX REPLACE " -Werror[^ ]*" "" student_flags "${all_C_flags} ${OpenMP_C_FLAGS}")
string(REPLACE "\"" "\\\"" student_flags "${student_flags}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/share/assay/toolchain.json CONTENT [[{
"c": "${CMAKE_C_COMPILER}",
"c_flags": "-std=gnu11 ${student_flags}",
"cuda": "${CMAKE_CUDA_COMPILER}",
"cuda_host": "${CMAKE_CUDA_HOST_COMPILER}",
"nm": "${CMAKE_NM}",
"mpiexec": "${MPIEXEC_EXECUTABLE}",
"includes": ["${includes}"]
}
]])
