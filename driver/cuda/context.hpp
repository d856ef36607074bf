#pragma once

#include <functional>
#include <optional>

#include "driver/cuda/api.hpp"

namespace ocblas::driver::cuda {

/// This names a context without owning it. The id tells it from a later one at the same address,
/// which cudaDeviceReset leaves behind.
class Context {
 public:
  Context(const Api& api, CUctx_st* handle);
  /// Returns the thread's current context, unless there is none or it has been destroyed.
  static std::optional<Context> current(const Api& api);

  const Api& api() const { return *api_; }
  ContextId id() const { return id_; }

  /// Makes it current, and says whether `leave` must undo that. Throws if it is gone.
  bool enter() const;
  void leave() const noexcept;

  /// Runs `release` in the context for a destructor, unless the context is gone with all it held.
  void clean_up(const std::function<void()>& release) const noexcept;

 private:
  const Api* api_;
  CUctx_st* handle_;
  ContextId id_ = 0;
};

/// This keeps a device's primary context alive.
class PrimaryContext {
 public:
  PrimaryContext(const Api& api, int ordinal);
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

  CUctx_st* handle() const { return handle_; }

 private:
  const Api& api_;
  int device_ = 0;
  CUctx_st* handle_ = nullptr;
};

/// This lets the thread allocate, free and load while it or any other thread is capturing.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Api& api) : api_(api) {
    api.call(api.exchange_capture_mode, &mode_);
  }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { api_.exchange_capture_mode(&mode_); }

 private:
  const Api& api_;
  int mode_ = kCaptureRelaxed;
};

}  // namespace ocblas::driver::cuda
