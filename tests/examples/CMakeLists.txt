add_test(NAME Example.Demo COMMAND demo)
add_test(NAME Example.Cholesky COMMAND cholesky 37)
set_tests_properties(Example.Cholesky PROPERTIES ENVIRONMENT OCBLAS_DEVICE=sim)

# A sanitized library cannot be loaded by programs that are not.
if(NOT OCBLAS_SANITIZE)
  add_test(NAME Example.MlpAndPoisson
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
endif()
