add_test(NAME Example.Demo COMMAND demo)

# A sanitized library cannot be loaded by programs that are not.
if(NOT OCBLAS_SANITIZE)
  set(check ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  add_test(NAME Example.MlpAndPoisson COMMAND ${check} compiled)
  add_test(NAME Example.AdamW COMMAND ${check} python)
  set_tests_properties(Example.AdamW PROPERTIES SKIP_RETURN_CODE 77)
endif()
