add_executable(ocblas-bench
  bandwidth.cpp
  chain.cpp
  first_use.cpp
  host_cost.cpp
  main.cpp
  report.cpp
  workspace.cpp
  ../tests/support/heap_counter.cpp)
target_include_directories(ocblas-bench PRIVATE ../tests)
target_link_libraries(ocblas-bench PRIVATE
  ocblas ocblas_templates ocblas_driver CLI11::CLI11 nlohmann_json::nlohmann_json)

# CUB's DeviceTransform came with CUDA 12.9.
if(CMAKE_CUDA_COMPILER AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.9)
  add_library(bench_peers STATIC cub_peer.cu)
  set_target_properties(bench_peers PROPERTIES CUDA_STANDARD 17)
  target_compile_definitions(bench_peers INTERFACE OCBLAS_BENCH_WITH_CUB)
  target_link_libraries(bench_peers PUBLIC CUDA::cudart_static)
  target_link_libraries(ocblas-bench PRIVATE bench_peers)
endif()
