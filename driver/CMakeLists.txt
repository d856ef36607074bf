ocblas_add_room(driver
  SOURCES
    cuda/api.cpp
    cuda/context.cpp
    cuda/cuda_device.cpp
    cuda/extent.cpp
    cuda/module.cpp
    cuda/nvrtc.cpp
    device.cpp
    host_memory.cpp
    host_slots.cpp
    kernel_cache.cpp
    log.cpp
    scratch_pool.cpp
    sim/sim_device.cpp
    user_functions.cpp
  USES ocblas_ptxgen ocblas_spdlog Threads::Threads ${CMAKE_DL_LIBS})
