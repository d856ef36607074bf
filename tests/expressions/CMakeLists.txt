file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
file(GLOB helpers CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM helpers ${tests})

# The references take most of the time, so they are optimised and not sanitized.
add_library(test_expressions OBJECT ${helpers} ../support/heap_counter.cpp)
target_link_libraries(test_expressions PUBLIC test_support)
target_compile_options(test_expressions PRIVATE -fno-sanitize=all)
ocblas_add_tests(expression_tests SOURCES ${tests} USES test_expressions test_main)

find_path(OCBLAS_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(OCBLAS_DLPACK_INCLUDE_DIR)
  target_sources(expression_tests PRIVATE from_c.c)
  target_include_directories(expression_tests SYSTEM PRIVATE ${OCBLAS_DLPACK_INCLUDE_DIR})
  target_compile_definitions(expression_tests PRIVATE OCBLAS_HAS_DLPACK)
endif()
