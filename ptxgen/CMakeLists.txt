ocblas_add_room(ptxgen)
