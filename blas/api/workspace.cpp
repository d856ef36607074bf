// This file has the C functions that give a handle memory for its scratch.

#include "blas/runtime/workspace.hpp"

#include "blas/checks/checks.hpp"

namespace ocblas::blas {

void check_workspace(const Call& call, const void* workspace, size_t bytes) {
  const Array array("workspace", workspace, graph::DType::u8, bytes, driver::Access::write);
  check_device_arrays(call, {&array, 1});
}

}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_set_workspace(ocblas_handle_t handle, void* workspace, size_t bytes) {
  return guarded(__func__, [&] {
    if (bytes == 0) return Handles::find(handle)->workspace.clear();
    const Call call(handle);
    check_workspace(call, workspace, bytes);
    call.handle.workspace.set({.data = workspace, .bytes = bytes, .stream = call.stream});
  });
}

ocblas_status_t ocblas_set_scratch_allocator(ocblas_handle_t handle, ocblas_allocator_t allocator,
                                             void* context) {
  return guarded(__func__, [&] {
    Handles::find(handle)->scratch_allocator.set({allocator, context});
  });
}

ocblas_status_t ocblas_get_workspace(ocblas_handle_t handle, void** workspace, size_t* bytes) {
  return guarded(__func__, [&] {
    const Workspace current = Handles::find(handle)->workspace.get();
    size_t& size = required(bytes, "bytes");
    required(workspace, "workspace") = current.data;
    size = current.bytes;
  });
}
