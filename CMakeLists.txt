cmake_minimum_required(VERSION 3.22)
project(Assay VERSION 0.1.0 LANGUAGES C)

set(ASSAY_CUDA AUTO CACHE STRING "Build for NVIDIA GPUs: AUTO (if nvcc is found), ON or OFF")
set(ASSAY_CPU_TARGET native CACHE STRING "The CPU to build for, such as x86-64-v3; empty for the compiler's default")
set(ASSAY_MINIAPPS limits nbody CACHE STRING "The mini-apps to build")
option(ASSAY_TESTS "Build the tests" ON)
option(ASSAY_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compilers)
include(Dependencies)
include(BuildInfo)
include(Miniapp)

add_subdirectory(common)
foreach(app IN LISTS ASSAY_MINIAPPS)
  add_subdirectory(miniapps/${app})
endforeach()

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
