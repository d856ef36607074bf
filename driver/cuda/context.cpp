#include "driver/cuda/context.hpp"

#include "driver/error.hpp"
#include "driver/log.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver::cuda {

Context::Context(const Api& api, CUctx_st* handle) : api_(&api), handle_(handle) {
  api.call(api.context_id, handle, &id_);
}

std::optional<Context> Context::current(const Api& api) {
  CUctx_st* handle = nullptr;
  api.call(api.current_context, &handle);
  ContextId id = 0;
  if (handle == nullptr || api.context_id(handle, &id) == kContextIsDestroyed) return std::nullopt;
  return Context(api, handle);
}

bool Context::enter() const {
  // The id is checked first, because pushing a destroyed context succeeds.
  ContextId id = 0;
  const Result result = api_->context_id(handle_, &id);
  if (result == kContextIsDestroyed || (result == kSuccess && id != id_)) {
    throw DeviceError(Failure::invalid_value,
                      "the handle's context has been destroyed or reset; create a new handle");
  }
  if (result != kSuccess) api_->fail(api_->context_id.symbol, result);

  CUctx_st* current = nullptr;
  api_->call(api_->current_context, &current);
  if (current == handle_) return false;
  api_->call(api_->push_context, handle_);
  return true;
}

void Context::leave() const noexcept {
  CUctx_st* popped = nullptr;
  api_->pop_context(&popped);
}

void Context::clean_up(const std::function<void()>& release) const noexcept {
  bool must_leave = false;
  try {
    must_leave = enter();
    const RelaxedCapture relaxed(*api_);
    release();
  } catch (const std::exception& error) {
    log(LogLevel::debug, error.what());
  }
  if (must_leave) leave();
}

PrimaryContext::PrimaryContext(const Api& api, int ordinal) : api_(api) {
  int count = 0;
  api.call(api.device_count, &count);
  if (count == 0) {
    throw DeviceError(Failure::no_device,
                      "the NVIDIA driver found no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (ordinal < 0 || ordinal >= count) {
    throw DeviceError(Failure::invalid_value,
                      format_text("device is {}, but the devices are 0 to {}", ordinal, count - 1));
  }
  api.call(api.device_get, &device_, ordinal);
  api.call(api.retain_primary, &handle_, device_);
}

// It fails, harmlessly, if the driver is already shutting down.
PrimaryContext::~PrimaryContext() { api_.release_primary(device_); }

}  // namespace ocblas::driver::cuda
