# The tests learn the routines and their parameters from the public header, so none can be left out.
set(header ${PROJECT_SOURCE_DIR}/include/ocblas/ocblas.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} text)
string(REGEX MATCH "---- BLAS ----.*---- Row operations ----" text "${text}")
string(REGEX MATCHALL "ocblas_[a-z0-9_]+\\(ocblas_handle_t[^)]*\\)" declarations "${text}")
list(JOIN declarations "\",\n\"" declarations)
file(CONFIGURE OUTPUT declarations.inc CONTENT "\"@declarations@\",\n" @ONLY)

# What the header and the standard say of each routine. The shim for Netlib's testers uses it too.
add_library(test_routines STATIC cublas_form.cpp layout.cpp routine.cpp)
target_include_directories(test_routines PUBLIC .. PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_routines PUBLIC ocblas ${CMAKE_DL_LIBS})

add_library(test_trials OBJECT matrix.cpp operand.cpp reference.cpp sampler.cpp trial.cpp)
target_link_libraries(test_trials PUBLIC test_routines test_support)

ocblas_add_tests(routine_tests
  SOURCES
    cublas_test.cpp
    edge_cases_test.cpp
    factorizations_test.cpp
    refusals_test.cpp
    results_test.cpp
  USES test_trials test_main)
