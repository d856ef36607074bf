add_executable(relu relu.c)
target_link_libraries(relu PRIVATE ocblas::ocblas)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE ocblas::ocblas)
