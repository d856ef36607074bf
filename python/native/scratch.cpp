#include "scratch.hpp"

#include "context.hpp"
#include "view.hpp"

namespace ocblas::python {

void FrameworkScratch::run(ocblas_handle_t handle, ocblas_expr_t expr,
                           std::span<const ocblas_arg_t> args) {
  handle_ = handle;
  if (like_ != nullptr) check(ocblas_set_scratch_allocator(handle, allocate, this));
  const ocblas_status_t status =
      ocblas_expr_run(handle, expr, static_cast<int>(args.size()), args.data());
  if (like_ != nullptr) ocblas_set_scratch_allocator(handle, nullptr, nullptr);
  if (failure_) std::rethrow_exception(failure_);
  check(status);
}

void* FrameworkScratch::allocate(void* context, size_t bytes) noexcept {
  auto& self = *static_cast<FrameworkScratch*>(context);
  // Python code may call ocblas on this handle, and that call must not come here.
  ocblas_set_scratch_allocator(self.handle_, nullptr, nullptr);
  const WithGil held;
  try {
    const auto count = static_cast<int64_t>(bytes);
    Operand memory =
        self.like_->framework->empty(*self.like_, Layout(layout_of(OCBLAS_U8, {&count, 1})));
    self.memory_ = std::move(memory.array);
    return memory.tensor.data;
  } catch (...) {
    self.failure_ = std::current_exception();
    return nullptr;
  }
}

}  // namespace ocblas::python
