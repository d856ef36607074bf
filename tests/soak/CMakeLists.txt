# Python cannot load a library that was built with a sanitizer.
find_program(OCBLAS_PYTHON python3)
if(OCBLAS_PYTHON AND NOT OCBLAS_SANITIZE)
  add_test(NAME Soak.Small
    COMMAND ${OCBLAS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/soak.py $<TARGET_FILE:ocblas> --small)
  # It measures resident memory, which huge pages would make coarse.
  set_tests_properties(Soak.Small PROPERTIES ENVIRONMENT GLIBC_TUNABLES=)
endif()
