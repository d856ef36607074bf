function(ocblas_require package debian_package)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR "${package} was not found. On Debian or Ubuntu, install ${debian_package}.")
  endif()
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/Fetch.cmake)

find_package(Threads REQUIRED)
ocblas_require_or_fetch(fmt libfmt-dev)
ocblas_require_or_fetch(spdlog libspdlog-dev)

# spdlog's own header-only target still links the shared fmt, which libocblas must not need.
add_library(ocblas_spdlog INTERFACE)
target_include_directories(ocblas_spdlog SYSTEM INTERFACE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(ocblas_spdlog INTERFACE SPDLOG_FMT_EXTERNAL)
target_link_libraries(ocblas_spdlog INTERFACE fmt::fmt-header-only)

add_library(ocblas_headers INTERFACE)
target_include_directories(ocblas_headers INTERFACE ${PROJECT_SOURCE_DIR}/include)
