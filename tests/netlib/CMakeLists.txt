# Netlib's testers, from Debian's libblas-test. They cannot load a library built with a sanitizer.
if(OCBLAS_SANITIZE)
  return()
endif()

# It has the name of the library that the testers link, so the reference is never loaded.
add_library(netlib_shim SHARED shim.cpp)
target_link_libraries(netlib_shim PRIVATE test_routines)
target_compile_definitions(netlib_shim PRIVATE OCBLAS_DROP_IN="$<TARGET_FILE:cublas13>")
add_dependencies(netlib_shim cublas13)
set_target_properties(netlib_shim PROPERTIES OUTPUT_NAME blas SOVERSION 3)

# They try 142 routines: 140 of cuBLAS's, and sdsdot and dsdot.
set(testers 1s 1d 1c 1z 2s 2d 2c 2z 3s 3d 3c 3z)
set(counts  13 13 10 10 16 16 17 17 6  6  9  9)
foreach(tester count IN ZIP_LISTS testers counts)
  add_test(NAME Netlib.xblat${tester} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh
    $<TARGET_FILE_DIR:netlib_shim> ${tester} ${count})
  set_tests_properties(Netlib.xblat${tester} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
