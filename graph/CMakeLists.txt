ocblas_add_room(graph ocblas_ptxgen)
