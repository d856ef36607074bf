// This file has the C functions that allocate, free and copy device memory.

#include "blas/checks/checks.hpp"
#include "ptxgen/text.hpp"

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

Array all_rows(std::string_view name, const void* first, size_t pitch, const driver::Rows& rows,
               driver::Access access) {
  if (pitch < rows.bytes) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("{}_pitch is {}, and a row has {} bytes", name, pitch, rows.bytes));
  }
  size_t span = 0;
  if (__builtin_mul_overflow(rows.count - 1, pitch, &span) ||
      __builtin_add_overflow(span, rows.bytes, &span)) {
    span = SIZE_MAX;
  }
  return {name, first, graph::DType::u8, span, access};
}

void copy_rows(const Call& call, void* dst, const void* src, const driver::Rows& rows) {
  if (rows.bytes == 0 || rows.count == 0) return;
  const Array to = all_rows("dst", dst, rows.to_pitch, rows, driver::Access::write);
  const Array from = all_rows("src", src, rows.from_pitch, rows, driver::Access::read);
  const bool is_one_run = rows.count == 1 || std::max(rows.to_pitch, rows.from_pitch) == rows.bytes;
  if (is_one_run) return copy(call, dst, src, to.bytes);
  check_copy_array(call, from);
  check_copy_array(call, to);
  check_overlap(to, from);
  if (dst != src) call.device->copy_rows(dst, src, rows, call.stream);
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

ocblas_status_t ocblas_malloc_async(ocblas_handle_t handle, size_t bytes, void** pointer) {
  return guarded(__func__, [&] {
    const Call call(handle);
    void*& result = required(pointer, "pointer");
    result = bytes == 0 ? nullptr : call.device->allocate_async(bytes, call.stream);
  });
}

ocblas_status_t ocblas_free_async(ocblas_handle_t handle, void* pointer) {
  return guarded(__func__, [&] {
    const Call call(handle);
    if (pointer != nullptr) call.device->release_async(pointer, call.stream);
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

ocblas_status_t ocblas_memcpy_2d_async(ocblas_handle_t handle, void* dst, size_t dst_pitch,
                                       const void* src, size_t src_pitch, size_t row_bytes,
                                       size_t rows) {
  return guarded(__func__, [&] {
    copy_rows(Call(handle), dst, src, {rows, row_bytes, dst_pitch, src_pitch});
  });
}
