ocblas_add_room(templates
  SOURCES
    elements.cpp
    elementwise/emit.cpp
    elementwise/plan.cpp
    graph.cpp
    lower.cpp
    operations.cpp
  USES ocblas_ptxgen)
