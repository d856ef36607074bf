cmake_minimum_required(VERSION 3.22)

# The public header is the one place that holds the version.
file(STRINGS include/ocblas/ocblas.h version_lines REGEX "^#define OCBLAS_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)

project(ocblas
  VERSION ${version}
  DESCRIPTION "BLAS-style operations on NVIDIA GPUs, from generated PTX"
  LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
endif()
option(OCBLAS_WERROR "Treat warnings as errors" OFF)
option(OCBLAS_USE_TOOLKIT "Build the tests and benchmarks that need the CUDA toolkit, if found" ON)
set(OCBLAS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)

add_subdirectory(ptxgen)
add_subdirectory(templates)
add_subdirectory(driver)
add_subdirectory(blas)
add_subdirectory(tools/dump)

include(cmake/Libraries.cmake)
include(cmake/Install.cmake)

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Toolkit.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(benches)
endif()
