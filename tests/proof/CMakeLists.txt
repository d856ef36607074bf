add_library(proof MODULE main.cpp prover.cpp sweep.cu table.cpp)
target_link_libraries(proof PRIVATE test_catalogue CLI11::CLI11 CUDA::cudart_static)
# Optimising the command line's parser would take longer than all the rest.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
# The references must round each step as they are written.
target_compile_options(proof PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)
set_target_properties(proof PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
