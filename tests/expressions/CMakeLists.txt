file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ocblas_add_tests(expression_tests SOURCES ${sources} ../support/heap_counter.cpp USES test_main)

find_path(OCBLAS_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(OCBLAS_DLPACK_INCLUDE_DIR)
  target_sources(expression_tests PRIVATE from_c.c)
  target_include_directories(expression_tests SYSTEM PRIVATE ${OCBLAS_DLPACK_INCLUDE_DIR})
  set_source_files_properties(cpp_api_test.cpp PROPERTIES COMPILE_DEFINITIONS OCBLAS_HAS_DLPACK)
endif()
