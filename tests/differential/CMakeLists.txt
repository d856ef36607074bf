# Tests that hold ocblas to another implementation of the same expressions.

# Python cannot load a library that was built with a sanitizer.
if(NOT OCBLAS_SANITIZE)
  function(ocblas_add_numpy_test name file)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_numpy.sh
      ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT OCBLAS_TEST_LIBRARY=$<TARGET_FILE:ocblas> SKIP_RETURN_CODE 77)
  endfunction()

  ocblas_add_numpy_test(Differential.CompareFindsFaults compare_test.py)
  ocblas_add_numpy_test(Differential.AgreesWithNumPy numpy_test.py)
  ocblas_add_numpy_test(Differential.ViewsAgreeWithNumPy views_test.py)
  ocblas_add_numpy_test(Differential.ScansAndSelectionsAgreeWithNumPy along_axis_test.py)
  ocblas_add_numpy_test(Differential.NarrowTypesAgreeWithNumPy narrow_types_test.py)
  ocblas_add_numpy_test(Differential.ProloguesAgreeWithNumPy prologues_test.py)
  ocblas_add_numpy_test(Differential.AttentionAgreesWithNumPy attention_test.py)
  ocblas_add_numpy_test(Differential.MixedTypesAgreeWithNumPy mixed_types_test.py)
endif()
