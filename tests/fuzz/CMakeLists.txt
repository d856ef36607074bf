add_library(fuzz_targets STATIC dry_run.cpp tensors.cpp text.cpp)
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC ocblas_blas)

target_sources(room_tests PRIVATE replay_test.cpp)
target_link_libraries(room_tests PRIVATE fuzz_targets)

# See scripts/fuzz.
if(OCBLAS_SANITIZE MATCHES fuzzer-no-link)
  foreach(target Text Tensors)
    string(TOLOWER fuzz_${target} program)
    add_executable(${program} main.cpp)
    target_compile_definitions(${program} PRIVATE OCBLAS_FUZZ_TARGET=k${target})
    target_link_libraries(${program} PRIVATE fuzz_targets)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
