cmake_minimum_required(VERSION 3.22)
project(Triad LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(Assay REQUIRED)
assay_add_program(triad SOURCES triad.c GPU_SOURCES triad.cu CASES cases)
