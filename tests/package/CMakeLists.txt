# A user's project, which check.sh builds against the installed library.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

find_package(ocblas 0.1 REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(shared consumer.cpp)
target_link_libraries(shared ocblas::ocblas)
add_executable(static consumer.cpp)
target_link_libraries(static ocblas::ocblas_static)
