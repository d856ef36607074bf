ocblas_add_room(blas
  SOURCES
    checks.cpp
    elementwise.cpp
    elementwise_entries.cpp
    error.cpp
    handle.cpp
    launch.cpp
    memory.cpp
    scalars.cpp
    streams.cpp
  USES ocblas_templates ocblas_driver ocblas_headers)
