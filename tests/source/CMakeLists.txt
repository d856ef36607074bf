# What ocblas-dump prints in other languages, through each language's own tools. They are looked
# for when the tests run, so building needs none of them.
ocblas_add_tests(source_tests
  SOURCES batch.cpp source_test.cpp
  USES test_support GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(source_tests PRIVATE
  OCBLAS_RUN_BATCH="${CMAKE_CURRENT_SOURCE_DIR}/run_batch.py")
add_dependencies(source_tests ocblas-dump)
