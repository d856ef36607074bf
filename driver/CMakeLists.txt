ocblas_add_room(driver ocblas_ptxgen ocblas_spdlog Threads::Threads ${CMAKE_DL_LIBS})
