# Apart from main, so that tests can have its kernels as IR.
add_library(dump_parts STATIC
  expression.cpp launches.cpp metadata.cpp samples.cpp selection.cpp shapes.cpp)
target_include_directories(dump_parts INTERFACE ..)
target_link_libraries(dump_parts PUBLIC ocblas_compiler nlohmann_json::nlohmann_json)

add_executable(ocblas-dump main.cpp)
target_link_libraries(ocblas-dump PRIVATE dump_parts ocblas_headers CLI11::CLI11)
