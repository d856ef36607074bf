ocblas_add_room(blas
  SOURCES
    arguments.cpp
    checks.cpp
    elementwise.cpp
    elementwise_entries.cpp
    error.cpp
    expression.cpp
    expression_entries.cpp
    handle.cpp
    invocation.cpp
    launch.cpp
    memory.cpp
    scalars.cpp
    streams.cpp
    tensor.cpp
    tensor_memory.cpp
  USES ocblas_templates ocblas_driver ocblas_headers)
