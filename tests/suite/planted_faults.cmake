# Builds planted/assay-APP with one fault in one GPU kernel. test_sycl.py runs these, to show
# that the tests on the SYCL CPU device really execute the kernels.

# `unit` is the .cu file that is compiled again, with `right` replaced by `wrong` in `file`.
function(plant_fault app unit file right wrong)
  if(NOT TARGET assay_${app})
    return()
  endif()
  get_filename_component(name ${file} NAME_WE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/planted/${app}-${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} original)
  string(REPLACE "${right}" "${wrong}" text "${original}")
  if(text STREQUAL original)
    # A bidder may have rewritten the kernel, so only the test fails.
    message(WARNING "${file} no longer has '${right}': plant another fault in planted_faults.cmake")
  endif()
  file(GENERATE OUTPUT ${folder}/${file} CONTENT "${text}")

  # The linker takes this object, and so leaves the library's own.
  add_executable(planted_${app} $<TARGET_OBJECTS:assay-${app}>)
  if(unit STREQUAL file)
    assay_gpu_sources(planted_${app} ${folder}/${unit})
  else()
    assay_gpu_sources(planted_${app} ${PROJECT_SOURCE_DIR}/${unit})
  endif()
  target_include_directories(planted_${app} BEFORE PRIVATE ${folder}/miniapps)
  target_link_libraries(planted_${app} PRIVATE assay_${app})
  set_target_properties(planted_${app} PROPERTIES OUTPUT_NAME assay-${app}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/planted)
endfunction()

function(plant_in_app app unit file right wrong)
  set(folder miniapps/${app}/kernels/gpu)
  plant_fault(${app} ${folder}/${unit} ${folder}/${file} "${right}" "${wrong}")
endfunction()

# The tile in shared memory is read without transposing it.
plant_in_app(dense pair_energies.cu pair_energies.cu "mirror[lane][warp + k * warps]" "mirror[warp + k * warps][lane]")
# The classes that cut their last shell take the same slice each time.
plant_in_app(eri bras_ss_to_dp.cu by_threads.cuh "Cut == 3 ? Slice" "Cut == 3 ? 0")
# A block's sum leaves out one warp.
plant_in_app(fft kernels.cu kernels.cu "int warp = 1" "int warp = 2")
# A sink's force leaves out one warp's sources.
plant_in_app(nbody forces_split.cu task.cuh "int warp = 0" "int warp = 1")
# One of four FMAs takes its element of A in FP32.
plant_in_app(sparse fma.cu fma.cu "a.y * lower[j].y" "(float)a.y * lower[j].y")
# The farthest neighbours along y are left out.
plant_in_app(stencil tiles.cu tile_sums.cuh "distance <= Radius" "distance < Radius")
# The sum within a group leaves out the last lane's sources.
plant_in_app(tree groups.cu groups.cu "k < min(lanes, pass" "k < min(lanes - 1, pass")
# The last word is not copied.
plant_fault(limits common/limits/kernels_gpu.cu common/limits/kernels_gpu.cu
            "if (i < count) {\n        to" "if (i + 1 < count) {\n        to")
