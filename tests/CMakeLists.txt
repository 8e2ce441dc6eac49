pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(FATAL_ERROR "The tests need cmocka. Install it, or configure with -DASSAY_TESTS=OFF.")
endif()

set(environment
  # The programs see to this themselves, but mpirun and the unit tests do not; see docs/install.md.
  LD_BIND_NOW=1
  # Let Open MPI 4 and 5 start more ranks than there are cores, and run in a container as root.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  # MPI libraries leak by design, and tests ask for too much memory on purpose.
  ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
  ASSAY_BIN=${PROJECT_BINARY_DIR}/bin ASSAY_MPIEXEC=${MPIEXEC_EXECUTABLE})

function(add_unit_program folder name library)
  add_executable(test_${name} ${folder}/test_${name}.c)
  target_include_directories(test_${name} PRIVATE .)
  target_link_libraries(test_${name} PRIVATE ${library} PkgConfig::CMOCKA)
  # cmocka hands every test a state, which these do not use.
  target_compile_options(test_${name} PRIVATE -Wno-unused-parameter)
endfunction()

# The tests in a folder link the library of the same name, and have that name as a label.
function(add_unit_tests folder)
  if(NOT TARGET assay_${folder})
    return()
  endif()
  foreach(name IN LISTS ARGN)
    add_unit_program(${folder} ${name} assay_${folder})
    add_test(NAME unit-${name} COMMAND test_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(unit-${name} PROPERTIES ENVIRONMENT "${environment}" LABELS "unit;${folder}")
  endforeach()
endfunction()

add_unit_tests(common cgroup check monitor nearness random shares timing)
add_unit_tests(eri class_check fock_devices integrals link0)
add_unit_tests(limits doctor)
add_unit_tests(nbody force_loop schedule)
# These two write made-up system files.
set_tests_properties(unit-timing unit-cgroup PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_unit_program(common exchange assay_parallel)

# Made-up management libraries, under the real ones' names. Two need their makers' headers.
function(add_fake name soname header)
  find_path(ASSAY_${name}_INCLUDE ${header})
  string(TOUPPER HAS_FAKE_${name} macro)
  target_compile_definitions(test_monitor PRIVATE ${macro}=$<BOOL:${ASSAY_${name}_INCLUDE}>)
  if(ASSAY_${name}_INCLUDE)
    add_library(fake_${name} MODULE common/fakes/${name}.c)
    target_include_directories(fake_${name} SYSTEM PRIVATE ${ASSAY_${name}_INCLUDE})
    target_compile_options(fake_${name} PRIVATE -Wno-unused-parameter)
    set_target_properties(fake_${name} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${soname} LIBRARY_OUTPUT_DIRECTORY fakes)
  endif()
endfunction()

add_fake(nvml libnvidia-ml.so.1 stdio.h)
add_fake(rocm_smi librocm_smi64.so rocm_smi/rocm_smi.h)
add_fake(sysman libze_loader.so.1 level_zero/zes_api.h)
set_tests_properties(unit-monitor PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/fakes)

add_executable(bare_app common/bare_app.c)
target_link_libraries(bare_app PRIVATE assay_common)
target_compile_options(bare_app PRIVATE -Wno-unused-parameter)
add_library(failing_allocation MODULE suite/failing_allocation.c)
add_library(lost_messages MODULE suite/lost_messages.c)
target_link_libraries(lost_messages PRIVATE MPI::MPI_C)
target_compile_options(lost_messages PRIVATE -Wno-unused-parameter)

if(ASSAY_SYCL)
  include(suite/planted_faults.cmake)
endif()

# Three tests at a time, since each spends some of its time waiting for a program to start or end.
set(cpu_options -m "not gpu and not alone and not slow" -n 3 --dist loadgroup)
set(gpu_options -m gpu)

foreach(backend cpu gpu)
  set(names)
  foreach(ranks 1 3)
    add_test(NAME ${backend}-exchange-${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_exchange> ${backend})
    list(APPEND names ${backend}-exchange-${ranks})
  endforeach()
  set_tests_properties(${names} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)

  add_test(NAME ${backend}-programs COMMAND python3 -m pytest -q ${${backend}_options}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${backend}-programs PROPERTIES TIMEOUT 2000)
  set_tests_properties(${names} ${backend}-programs PROPERTIES ENVIRONMENT "${environment}" LABELS ${backend})
  set_property(TEST ${backend}-programs APPEND PROPERTY LABELS programs)
endforeach()

add_test(NAME cpu-programs-slow COMMAND python3 -m pytest -q -m "not gpu and slow" -n 2 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cpu-programs-slow PROPERTIES ENVIRONMENT "${environment}" LABELS "cpu;programs;slow" TIMEOUT 2000)

# Tests share the cores, so idle ranks and threads must not spin.
set_property(TEST cpu-programs cpu-programs-slow APPEND PROPERTY ENVIRONMENT
  OMP_WAIT_POLICY=passive OMPI_MCA_mpi_yield_when_idle=1)

# These mostly wait, and so can still go in pairs.
add_test(NAME cpu-programs-alone COMMAND python3 -m pytest -q -m "not gpu and alone" -n 2 --dist loadgroup
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cpu-programs-alone PROPERTIES ENVIRONMENT "${environment}" LABELS cpu RUN_SERIAL ON)

if(ASSAY_SYCL)
  # A CPU that stands in for a GPU is slow, and first compiles every kernel.
  set_tests_properties(gpu-programs PROPERTIES TIMEOUT 7200)
endif()

# pytest's last line, where it has run nothing.
set_tests_properties(gpu-programs PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected")

# The parsers under libFuzzer. The tests replay tests/fuzz/corpus; docs/design.md says how to search.
function(add_fuzzer name)
  if(NOT TARGET assay_${name})
    return()
  endif()
  add_executable(fuzz_${name} fuzz/driver.c fuzz/${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE assay_${name})
  target_compile_options(fuzz_${name} PRIVATE -Wno-unused-parameter)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  if(NOT (ASSAY_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL Clang))
    # Declared all the same, so that clang-tidy has its flags.
    set_target_properties(fuzz_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()
  foreach(reader IN LISTS ARGN)
    add_test(NAME fuzz-${reader} COMMAND fuzz_${name} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus/${reader})
    set_tests_properties(fuzz-${reader} PROPERTIES ENVIRONMENT "${environment};ASSAY_READER=${reader}" LABELS unit)
  endforeach()
endfunction()

add_fuzzer(common case cube gaussians particles)
add_fuzzer(eri basis job xyz)
add_fuzzer(sparse blocks matrix perf)
