#pragma once

#include <cstddef>
#include <vector>

#include "cublas/core/context.hpp"
#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {

/// This lives for one call that gives the GPU work. Meanwhile ocblas takes its settings, and the
/// handle's stay as they are.
class Call {
 public:
  Call(const Context& context, const ocblas_settings_t& settings);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  operator ocblas_handle_t() const { return handle_; }

  bool has_device_scalars() const { return settings_.pointer_mode == OCBLAS_POINTER_MODE_DEVICE; }
  ocblas_math_t math_mode() const { return settings_.math_mode; }
  void set_stream(Stream stream);
  void set_math_mode(ocblas_math_t mode);
  void set_pointer_mode(ocblas_pointer_mode_t mode);

  /// Refuses an array of fewer than `count` elements, for a call that goes on to use it in parts.
  void check_length(std::string_view name, const void* array, int64_t count,
                    size_t element_bytes) const;

  /// Returns device memory for this call's work, from the caller's workspace if that has room.
  void* temporary(size_t bytes);

 private:
  ocblas_handle_t handle_;
  ocblas_settings_t settings_;
  std::vector<void*> allocated_;
};

}  // namespace ocblas::cublas
