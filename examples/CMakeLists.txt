# This folder also builds alone, against an installed ocblas.
if(NOT TARGET ocblas::ocblas)
  cmake_minimum_required(VERSION 3.22)
  project(ocblas_examples LANGUAGES C CXX)
  find_package(ocblas REQUIRED)
endif()

add_executable(relu relu.c)
target_link_libraries(relu PRIVATE ocblas::ocblas)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE ocblas::ocblas)

add_executable(mlp mlp/main.c mlp/block.c)
target_link_libraries(mlp PRIVATE ocblas::ocblas m)

add_executable(poisson poisson/main.cpp)
target_link_libraries(poisson PRIVATE ocblas::ocblas)

add_executable(cholesky cholesky/main.cpp)
target_link_libraries(cholesky PRIVATE ocblas::ocblas)
