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
else()
  option(OCBLAS_INSTALL "Install ocblas, with its commands, when the parent project is installed" OFF)
endif()
option(OCBLAS_WERROR "Treat warnings as errors" OFF)
option(OCBLAS_UNITY_BUILD "Compile the files of each target as one unit" ON)
option(OCBLAS_USE_TOOLKIT "Build the tests and benchmarks that need the CUDA toolkit, if found" ON)
option(OCBLAS_OPTIMIZE_TESTS "Optimise the tests, which pays at the sizes that they try on a GPU" ON)
set(OCBLAS_OPTIMIZED_ROOMS "" CACHE STRING "Rooms to optimise in a debug build, such as ptxgen;graph")
set(OCBLAS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)

add_subdirectory(ptxgen)
add_subdirectory(graph)
add_subdirectory(templates)
add_subdirectory(compiler)
add_subdirectory(driver)
add_subdirectory(blas)
include(cmake/Libraries.cmake)

if(PROJECT_IS_TOP_LEVEL OR OCBLAS_INSTALL)
  ocblas_require_or_fetch(nlohmann_json nlohmann-json3-dev)
  ocblas_require_or_fetch(CLI11 libcli11-dev)
  add_subdirectory(tools/dump)
  add_subdirectory(cublas)
  include(cmake/Install.cmake)
endif()
if(SKBUILD)
  add_subdirectory(python)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Toolkit.cmake)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(benches)
endif()
