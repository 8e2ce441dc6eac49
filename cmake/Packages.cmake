# cpack makes a Debian package, and with CPackSourceConfig.cmake a source archive.
set(CPACK_PACKAGE_NAME assay)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Verified MPI+CUDA mini-apps for comparing and checking machines")
set(CPACK_PACKAGE_CONTACT "The Assay developers")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(MPI_C_LIBRARIES MATCHES mpich)
  set(launcher mpich)
else()
  set(launcher openmpi-bin)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${launcher}, python3 (>= 3.10), python3-h5py, python3-jinja2, \
python3-matplotlib, python3-numpy, python3-scipy")
if(LAPACK_LIBRARIES MATCHES openblas)
  # Left to itself, apt takes the build with threads of its own, which compete with OpenMP's.
  string(PREPEND CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-openmp, ")
endif()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME assay-${PROJECT_VERSION})
# Only what is listed, so that nothing a user has left in the tree gets in.
set(CPACK_SOURCE_INSTALLED_DIRECTORIES)
foreach(folder .ci cmake common contrib course docs examples inputs miniapps results scripts tests)
  list(APPEND CPACK_SOURCE_INSTALLED_DIRECTORIES ${PROJECT_SOURCE_DIR}/${folder} /${folder})
endforeach()
set(CPACK_SOURCE_IGNORE_FILES /__pycache__/ /results/runs/)
configure_file(cmake/SourceArchive.cmake.in SourceArchive.cmake @ONLY)
set(CPACK_INSTALL_SCRIPTS ${PROJECT_BINARY_DIR}/SourceArchive.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
