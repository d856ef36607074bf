# These libraries are used only as headers. Each row has the archive, its SHA-256, and the target.
set(ocblas_pin_fmt fmtlib/fmt/archive/12.2.0.tar.gz
  8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0 fmt::fmt-header-only)
set(ocblas_pin_spdlog gabime/spdlog/archive/v1.17.0.tar.gz
  d8862955c6d74e5846b3f580b1605d2428b11d97a410d86e2fb13e857cd3a744 spdlog::spdlog_header_only)
set(ocblas_pin_CLI11 CLIUtils/CLI11/archive/v2.7.2.tar.gz
  46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da CLI11::CLI11)
set(ocblas_pin_nlohmann_json nlohmann/json/archive/v3.12.0.tar.gz
  4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187 nlohmann_json::nlohmann_json)
set(OCBLAS_FETCH_FROM https://github.com CACHE STRING "Where missing libraries are downloaded from")

# Takes the system's package, or else downloads the pinned one into the build folder.
function(ocblas_require_or_fetch package debian_package)
  find_package(${package} QUIET)
  if(${package}_FOUND)
    return()
  endif()
  list(POP_FRONT ocblas_pin_${package} path wanted_hash target)
  set(folder ${PROJECT_BINARY_DIR}/fetched/${wanted_hash})
  if(NOT EXISTS ${folder})
    set(url ${OCBLAS_FETCH_FROM}/${path})
    message(STATUS "${package} was not found, so it is downloaded from ${url}")
    # With EXPECTED_HASH, a failed download would stop CMake before it can say what to install.
    file(DOWNLOAD ${url} ${folder}.tar.gz STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code fault)
    if(code EQUAL 0)
      file(SHA256 ${folder}.tar.gz hash)
      set(fault "its SHA-256 is not the pinned one")
    endif()
    if(NOT code EQUAL 0 OR NOT hash STREQUAL wanted_hash)
      message(FATAL_ERROR "${package} was not found, and ${url} could not be used: ${fault}. "
        "On Debian or Ubuntu, install ${debian_package}.")
    endif()
    file(ARCHIVE_EXTRACT INPUT ${folder}.tar.gz DESTINATION ${folder}.part PATTERNS */include/*)
    file(RENAME ${folder}.part ${folder})
  endif()
  file(GLOB headers ${folder}/*/include)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${headers})
  if(package STREQUAL fmt)
    target_compile_definitions(${target} INTERFACE FMT_HEADER_ONLY=1)
  endif()
endfunction()
