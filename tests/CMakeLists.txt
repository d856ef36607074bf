ocblas_require(GTest "libgtest-dev and libgmock-dev")
include(GoogleTest)

# The tests are the same at any optimisation, and build twice as fast at this one.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
if(OCBLAS_SANITIZE)
  add_compile_definitions(OCBLAS_IS_SANITIZED)
endif()

# The operations, their references and the ruler. The proof and the benchmarks use them too.
add_library(test_catalogue STATIC
  oracle/catalogue.cpp oracle/formats.cpp oracle/inputs.cpp oracle/worst.cpp)
target_include_directories(test_catalogue PUBLIC .)
target_link_libraries(test_catalogue PUBLIC ocblas Threads::Threads)
# Sanitizers would spend much of the suite's time in references, which no user runs.
target_compile_options(test_catalogue PRIVATE -fno-sanitize=all)

add_library(test_support STATIC support/environment.cpp)
target_link_libraries(test_support PUBLIC test_catalogue GTest::gmock GTest::gtest)

# Where long double is not 113 bits wide, the references use GCC's libquadmath, under clang too.
execute_process(COMMAND gcc -print-file-name=include
  OUTPUT_VARIABLE gcc_includes OUTPUT_STRIP_TRAILING_WHITESPACE)
if(EXISTS ${gcc_includes}/quadmath.h)
  target_compile_options(test_catalogue PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-idirafter${gcc_includes}>)
  target_link_libraries(test_catalogue PUBLIC quadmath)
endif()

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC test_support)

function(ocblas_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "SOURCES;USES;PROPERTIES")
  add_executable(${name} ${tests_SOURCES})
  target_link_libraries(${name} PRIVATE ${tests_USES})
  if(OCBLAS_SANITIZE OR NOT OCBLAS_OPTIMIZE_TESTS)
    # At the simulator's sizes, optimising assertions takes far longer than running them.
    target_compile_options(${name} PRIVATE -O0)
  endif()
  gtest_discover_tests(${name} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES ${tests_PROPERTIES})
endfunction()

# What users get, through libocblas.so and ocblas-dump.
ocblas_add_tests(api_tests
  SOURCES
    api/accuracy_test.cpp
    api/complex_vectors_test.cpp
    api/cpp_api_test.cpp
    api/cpp_blas_test.cpp
    api/cpp_routines_test.cpp
    api/cublas_test.cpp
    api/gemm_f32_test.cpp
    api/gemm_large_test.cpp
    api/gemm_refusals_test.cpp
    api/gemm_test.cpp
    api/gemm_tf32_test.cpp
    api/gemm_tiny_test.cpp
    api/gemv_test.cpp
    api/general_matrices_test.cpp
    api/givens_test.cpp
    api/handle_test.cpp
    api/known_faults_test.cpp
    api/layout_test.cpp
    api/refusals_test.cpp
    api/row_operations_test.cpp
    api/scalars_test.cpp
    api/shared_scratch_test.cpp
    api/streams_test.cpp
    api/unread_operands_test.cpp
    api/updates_test.cpp
    api/user_functions_test.cpp
    api/vector_reductions_test.cpp
    tools/dump_test.cpp
  USES test_main nlohmann_json::nlohmann_json)
add_executable(process_life api/process_life.cpp)
target_link_libraries(process_life PRIVATE ocblas_headers ${CMAKE_DL_LIBS})
add_dependencies(api_tests ocblas-dump process_life)

# The rooms from inside. They come before libocblas.so, so that their own C API is the one linked.
ocblas_add_tests(room_tests
  SOURCES
    compiler/predicated_loads_test.cpp
    compiler/pipeline_test.cpp
    blas/launch_test.cpp
    graph/graph_test.cpp
    blas/scratch_test.cpp
    driver/kernel_cache_test.cpp
    driver/loading_test.cpp
    driver/sim_targets_test.cpp
    ptxgen/builder_test.cpp
    ptxgen/cluster_test.cpp
    ptxgen/instructions_test.cpp
    ptxgen/matrices_test.cpp
    ptxgen/pipeline_test.cpp
    templates/planted_faults_test.cpp
    ptxgen/simulator_test.cpp
    ptxgen/tensor_core_test.cpp
    ptxgen/tma_test.cpp
    oracle/judge_test.cpp
    support/kernel_runner.cpp
    support/ptxas.cpp
    templates/blas_kernels_test.cpp
    templates/cluster_reductions_test.cpp
    templates/elementwise_test.cpp
    templates/gemm_plan_test.cpp
    templates/gemm_tiles_test.cpp
    compiler/long_programs_test.cpp
    templates/layouts_test.cpp
    tools/dump_kernels_test.cpp
  USES ocblas_blas dump_parts test_main)
if(NOT OCBLAS_SANITIZE)
  # This file works out large products itself, so it is always worth optimising.
  set_source_files_properties(templates/gemm_tiles_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

add_subdirectory(differential)
add_subdirectory(expressions)
add_subdirectory(fuzz)
add_subdirectory(routines)
add_subdirectory(drop_in)
add_subdirectory(netlib)
add_subdirectory(soak)

# Runs some of a program's tests again on a simulated sm_90, for wgmma, TMA and clusters. A filter
# that matches nothing, or a test that skips itself, fails the entry.
function(ocblas_add_hopper_test name program)
  list(JOIN ARGN ":" filter)
  add_test(NAME Hopper/${name} COMMAND ${program} --gtest_filter=${filter})
  set_tests_properties(Hopper/${name} PROPERTIES
    ENVIRONMENT OCBLAS_DEVICE=sim:90
    FAIL_REGULAR_EXPRESSION "Running 0 tests;SKIPPED")
endfunction()
ocblas_add_hopper_test(Tiles room_tests
  */WarpgroupTiles.AreExactOnTheSimulator/f16_f32
  */WarpgroupTiles.AreExactOnTheSimulator/f64_f16_odd)
ocblas_add_hopper_test(SplitTiles room_tests */WarpgroupTiles.AreExactOnTheSimulator/f16_f32_split)
ocblas_add_hopper_test(ClusterTiles room_tests WarpgroupCase.*)
ocblas_add_hopper_test(Gemm api_tests
  */GemmResults.*/*f16_* */GemmResults.*/tf32_* GemmMath.*)
ocblas_add_hopper_test(F32AndF64 api_tests */F32Products.* */GemmResults.*/f32_* */GemmResults.*/f64_*)
ocblas_add_hopper_test(Tf32Edges api_tests */Tf32Edges.*)
ocblas_add_hopper_test(UnreadFactors api_tests
  */UnreadMatrices.OfSmall*/*f16_* */UnreadMatrices.*/bf16_f32_NT */UnreadMatrices.*/tf32_f32_TN
  */UnreadMatrices.*/f32_f32_NN */UnreadMatrices.OfSmall*/f64_f64_TT)
ocblas_add_hopper_test(ClusterReductions api_tests RowOperations.*max RowOperations.*Norm)
ocblas_add_hopper_test(Products expression_tests Products.* */RandomProducts.* */ProductLayouts.*)
ocblas_add_hopper_test(Routines routine_tests
  Level3/Routines.AreRight* Lists/Routines.AreRight*/gemm ListsOfPointers.NeedOnly*)

# The library's dlopen finds this stand-in because it is already loaded under the driver's name.
add_library(fake_driver SHARED driver/fake_driver.cpp)
target_include_directories(fake_driver PUBLIC . PRIVATE ${PROJECT_BINARY_DIR}/rooms/driver)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
ocblas_add_tests(fake_driver_tests
  SOURCES
    driver/fake_driver_test.cpp
    driver/faults_test.cpp
    driver/lifetimes_test.cpp
    driver/machines_test.cpp
    driver/ordering_test.cpp
    driver/scratch_pool_test.cpp
    support/heap_counter.cpp
  USES ocblas_blas fake_driver test_support GTest::gtest_main)
# Apart from the others, so that a build with ThreadSanitizer needs little but the library.
ocblas_add_tests(thread_tests
  SOURCES driver/threads_test.cpp
  USES ocblas_blas fake_driver GTest::gtest_main)
# An RPATH, unlike a RUNPATH, wins over a real driver in LD_LIBRARY_PATH.
target_link_options(fake_driver INTERFACE LINKER:--disable-new-dtags)

set(stub_driver "")
if(CUDAToolkit_FOUND)
  set(stub_driver ${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so)
  target_sources(room_tests PRIVATE driver/abi_test.cpp)
  target_link_libraries(room_tests PRIVATE CUDA::toolkit)
  target_sources(api_tests PRIVATE api/interop_test.cpp)
  target_link_libraries(api_tests PRIVATE CUDA::cudart_static)
  # They measure the memory in use on the whole GPU.
  ocblas_add_tests(scratch_interop_tests
    SOURCES api/scratch_interop_test.cpp
    USES test_main CUDA::cudart_static
    PROPERTIES RUN_SERIAL ON)
  add_executable(launch_from_json tools/launch_from_json.cpp)
  target_include_directories(launch_from_json PRIVATE .)
  target_link_libraries(launch_from_json PRIVATE
    CUDA::toolkit nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  add_dependencies(api_tests launch_from_json)
else()
  add_test(NAME NeedsTheCudaToolkit COMMAND sh -c "exit 77")
  set_tests_properties(NeedsTheCudaToolkit PROPERTIES SKIP_RETURN_CODE 77)
endif()
target_compile_definitions(room_tests PRIVATE OCBLAS_STUB_DRIVER="${stub_driver}")

add_subdirectory(source)

if(CMAKE_CUDA_COMPILER)
  add_subdirectory(proof)
endif()

add_subdirectory(docs)
add_subdirectory(examples)

if(NOT OCBLAS_SANITIZE)
  set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)
  set(header ${PROJECT_SOURCE_DIR}/include/ocblas/ocblas.h)
  set(this_build ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  add_test(NAME Package.InstallsAndLinks COMMAND ${package}/check.sh install ${this_build})
  add_test(NAME Package.TarballWorksAnywhere COMMAND ${package}/check.sh tgz ${this_build})
  add_test(NAME Package.DebWorks COMMAND ${package}/check.sh deb ${this_build})
  # Each of them writes the build's install_manifest.txt.
  set_tests_properties(Package.InstallsAndLinks Package.TarballWorksAnywhere Package.DebWorks
    PROPERTIES RESOURCE_LOCK install SKIP_RETURN_CODE 77)
  add_test(NAME Package.IsSmallAndSelfContained COMMAND ${package}/footprint.sh $<TARGET_FILE:ocblas>)
  add_test(NAME Package.KeepsItsAbi COMMAND ${package}/abi.sh ${header} $<TARGET_FILE:ocblas>)
  add_test(NAME Package.FetchesWhatIsMissing COMMAND ${package}/fetch_test.sh ${CMAKE_COMMAND})
  add_test(NAME Package.GuardsCanFail COMMAND ${package}/guards_test.sh ${header})
endif()
