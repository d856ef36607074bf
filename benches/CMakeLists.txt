# These only make calls and wait for them, and build in half the time at this optimisation.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_library(bench_support STATIC fusion.cpp fusion_cases.cpp report.cpp workspace.cpp)
target_link_libraries(bench_support PUBLIC
  test_catalogue ocblas_compiler ocblas_driver nlohmann_json::nlohmann_json)

# First calls, and a count of all heap allocations, need a process of their own.
add_executable(bench_probe probe.cpp ../tests/support/heap_counter.cpp)
target_link_libraries(bench_probe PRIVATE bench_support)

add_library(bench MODULE
  bandwidth.cpp blas.cpp chain.cpp expressions.cpp first_use.cpp gemm.cpp gemm_error.cpp
  gemv.cpp host_cost.cpp main.cpp new_expressions.cpp poisson.cpp product_sets.cpp products.cpp programs.cpp rows.cpp
  routines/batches.cpp routines/complex.cpp routines/level3.cpp routines/routines.cpp routines/solves.cpp
  routines/structured.cpp run_probe.cpp small_reductions.cpp sums.cpp ../examples/mlp/block.c)
target_link_libraries(bench PRIVATE bench_support CLI11::CLI11)
# Optimising the command line's parser would take longer than any benchmark's own file.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(bench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(bench bench_probe)

# CUB's DeviceTransform came with CUDA 12.9.
if(CMAKE_CUDA_COMPILER AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.9)
  target_sources(bench PRIVATE cub_peer.cu poisson_peer.cu)
  target_compile_definitions(bench PRIVATE OCBLAS_BENCH_WITH_CUDA)
  target_link_libraries(bench PRIVATE CUDA::cudart_static)
endif()
