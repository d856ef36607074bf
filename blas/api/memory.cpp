// This file has the C functions that allocate, free and copy device memory.

#include "blas/checks/checks.hpp"

namespace ocblas::blas {
namespace {

void copy(const Call& call, void* dst, const void* src, size_t bytes) {
  if (bytes == 0) return;
  const Array to{"dst", dst, graph::DType::u8, bytes, driver::Access::write};
  const Array from{"src", src, graph::DType::u8, bytes, driver::Access::read};
  check_copy_array(call, from);
  check_copy_array(call, to);
  check_overlap(to, from);
  if (dst != src) call.device->copy(dst, src, bytes, call.stream);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// These two make no Call, since they work even if the handle's stream has been destroyed.

ocblas_status_t ocblas_malloc(ocblas_handle_t handle, size_t bytes, void** pointer) {
  return guarded(__func__, [&] {
    const Handles::Pin owner = Handles::find(handle);
    const ocblas::driver::ActiveDevice device(*owner->device);
    void*& result = required(pointer, "pointer");
    result = bytes == 0 ? nullptr : device->allocate(bytes);
  });
}

ocblas_status_t ocblas_free(ocblas_handle_t handle, void* pointer) {
  return guarded(__func__, [&] {
    const Handles::Pin owner = Handles::find(handle);
    const ocblas::driver::ActiveDevice device(*owner->device);
    if (pointer != nullptr) device->release(pointer);
  });
}

ocblas_status_t ocblas_memcpy(ocblas_handle_t handle, void* dst, const void* src, size_t bytes) {
  return guarded(__func__, [&] {
    const Call call(handle);
    if (bytes == 0) return;
    check_not_capturing(call, "wait for a copy");
    copy(call, dst, src, bytes);
    call.device->synchronize(call.stream);
  });
}

ocblas_status_t ocblas_memcpy_async(ocblas_handle_t handle, void* dst, const void* src,
                                    size_t bytes) {
  return guarded(__func__, [&] { copy(Call(handle), dst, src, bytes); });
}
