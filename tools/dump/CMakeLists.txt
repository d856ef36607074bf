add_executable(ocblas-dump expression.cpp main.cpp metadata.cpp selection.cpp)
target_link_libraries(ocblas-dump PRIVATE
  ocblas_templates ocblas_headers CLI11::CLI11 nlohmann_json::nlohmann_json)
