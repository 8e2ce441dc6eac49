# The programs find their cases at ../share/assay/inputs.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/assay)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/inputs ${PROJECT_BINARY_DIR}/share/assay/inputs SYMBOLIC)

# An installation finds its own libraries wherever it is moved to, and the others where they are now.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)

# Makes bin/assay-NAME from main.c, and from the other folders the library assay_NAME, which tests link too.
function(assay_add_miniapp name)
  cmake_parse_arguments(PARSE_ARGV 1 app "SCALAPACK;FFTW" "" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tasks/*.c method/*.c kernels/*.c input/*.c verify/*.c)
  file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS kernels/*.cu)
  add_library(assay_${name} STATIC ${sources})
  assay_gpu_sources(assay_${name} ${gpu_sources})
  target_include_directories(assay_${name} PUBLIC ${PROJECT_SOURCE_DIR}/miniapps)
  target_link_libraries(assay_${name} PUBLIC assay_common)
  if(app_SCALAPACK AND NOT TARGET assay_linalg)
    message(FATAL_ERROR "assay-${name} needs ScaLAPACK. Install it (libscalapack-openmpi-dev), name its "
                        "libraries in ASSAY_SCALAPACK, or leave ${name} out of ASSAY_MINIAPPS.")
  elseif(app_SCALAPACK)
    target_link_libraries(assay_${name} PUBLIC assay_linalg)
  endif()
  if(app_FFTW AND NOT TARGET assay_fourier)
    message(FATAL_ERROR "assay-${name} needs FFTW 3 with threads. Install it (libfftw3-dev), set "
                        "FFTW_ROOT, or leave ${name} out of ASSAY_MINIAPPS.")
  elseif(app_FFTW)
    target_link_libraries(assay_${name} PUBLIC assay_fourier)
  endif()

  add_executable(assay-${name} main.c)
  target_link_libraries(assay-${name} PRIVATE assay_${name})
  set_target_properties(assay-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS assay-${name} RUNTIME DESTINATION bin)

  # The same program as a shared library, main() and all. A student's file is linked in front of it,
  # and so takes the place of ours.
  add_library(assay_${name}_lab SHARED $<TARGET_OBJECTS:assay_${name}> $<TARGET_OBJECTS:assay-${name}>)
  target_link_libraries(assay_${name}_lab PRIVATE assay_internal ${ASSAY_GPU_RUNTIME})
  set_target_properties(assay_${name}_lab PROPERTIES LINKER_LANGUAGE C INSTALL_RPATH "${origin}"
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/assay)
  install(TARGETS assay_${name}_lab LIBRARY DESTINATION lib/assay)
endfunction()

# The `assay` command finds its package beside the cases.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/share/assay/scripts SYMBOLIC)
configure_file(${PROJECT_SOURCE_DIR}/scripts/assay.sh ${PROJECT_BINARY_DIR}/bin/assay COPYONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
