find_path(dlpack_headers dlpack/dlpack.h)
add_test(NAME Docs.TablesAreUpToDate
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/tables.py $<TARGET_FILE:ocblas-dump>)
add_test(NAME Docs.ExamplesCompile
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER}
    $<TARGET_FILE:ocblas-dump>)
if(NOT dlpack_headers)
  set_tests_properties(Docs.ExamplesCompile PROPERTIES DISABLED ON)
endif()
