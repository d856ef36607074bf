ocblas_add_tests(expression_tests
  SOURCES
    cpp_api_test.cpp
    estimates.cpp
    evaluator.cpp
    generator.cpp
    language_test.cpp
    product_generator.cpp
    product_launches_test.cpp
    product_refusals_test.cpp
    product_results_test.cpp
    reduction_accuracy_test.cpp
    reduction_generator.cpp
    reduction_language_test.cpp
    reduction_large_test.cpp
    reduction_launches_test.cpp
    reduction_refusals_test.cpp
    reduction_results_test.cpp
    refusals_test.cpp
    repeats_test.cpp
    results_test.cpp
    row_evaluator.cpp
    statements.cpp
    text_test.cpp
    trial.cpp
    ../support/heap_counter.cpp
  USES test_main)

find_path(OCBLAS_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(OCBLAS_DLPACK_INCLUDE_DIR)
  target_sources(expression_tests PRIVATE from_c.c)
  target_include_directories(expression_tests SYSTEM PRIVATE ${OCBLAS_DLPACK_INCLUDE_DIR})
  set_source_files_properties(cpp_api_test.cpp PROPERTIES COMPILE_DEFINITIONS OCBLAS_HAS_DLPACK)
endif()
