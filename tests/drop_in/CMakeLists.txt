# Most of these are written against NVIDIA's headers, and need nothing else of the toolkit.
set(OCBLAS_CUBLAS_HEADERS "" CACHE PATH "The folder with cublas_v2.h, if not the toolkit's")
set(headers ${OCBLAS_CUBLAS_HEADERS})
if(NOT headers AND CUDAToolkit_FOUND)
  set(headers ${CUDAToolkit_INCLUDE_DIRS})
endif()

ocblas_add_tests(drop_in_tests
  SOURCES forms_test.cpp launcher_test.cpp
  USES test_trials test_main cublas13 cublasLt13)
target_compile_definitions(drop_in_tests PRIVATE OCBLAS_DROP_IN_FOLDER="$<TARGET_FILE_DIR:cublas13>")

# The probe opens its neighbour through its own RUNPATH, and cuBLAS as its arguments say.
add_library(probe_neighbour MODULE neighbour.c)
add_executable(drop_in_probe probe.c)
target_link_libraries(drop_in_probe PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(drop_in_probe PROPERTIES BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(drop_in_tests ocblas-run drop_in_probe probe_neighbour)

if(NOT OCBLAS_SANITIZE)
  add_test(NAME Docs.DropInTableIsUpToDate COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/table.py
    $<TARGET_FILE_DIR:cublas13> ${PROJECT_BINARY_DIR}/cublas)
endif()

if(NOT headers)
  add_test(NAME DropIn.NeedsTheHeadersOfCublas COMMAND sh -c "exit 77")
  set_tests_properties(DropIn.NeedsTheHeadersOfCublas PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

target_include_directories(drop_in_tests SYSTEM PRIVATE ${headers})
target_sources(drop_in_tests PRIVATE
  blas_test.cpp bytes_test.cpp handles_test.cpp legacy_test.cpp lt_descriptors_test.cpp lt_test.cpp)
if(OCBLAS_SANITIZE)
  return()
endif()

list(GET headers 0 folder)
add_test(NAME DropIn.DeclaresWhatTheHeadersDo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/declarations.sh
  ${CMAKE_CXX_COMPILER} ${folder} $<TARGET_FILE_DIR:cublas13>)

# It is linked against NVIDIA's library where there is one, as a user's program would be.
add_executable(cublas_program program.c)
target_include_directories(cublas_program SYSTEM PRIVATE ${headers})
if(TARGET CUDA::cublas)
  target_link_libraries(cublas_program PRIVATE ocblas CUDA::cublas CUDA::cublasLt)
else()
  target_link_libraries(cublas_program PRIVATE ocblas cublas13 cublasLt13)
endif()
add_test(NAME DropIn.RunsAnUnchangedProgram COMMAND ocblas-run --report $<TARGET_FILE:cublas_program>)
set_tests_properties(DropIn.RunsAnUnchangedProgram PROPERTIES
  ENVIRONMENT OCBLAS_DEVICE=sim
  PASS_REGULAR_EXPRESSION "all right.* 0 refused.*cublasLtMatmul  opa=T opb=N m=3 n=2 k=2")
