#include "blas/runtime/retired_streams.hpp"

#include <algorithm>

#include "driver/log.hpp"
#include "driver/shared_instances.hpp"

namespace ocblas::blas {

std::shared_ptr<RetiredStreams> RetiredStreams::of(driver::Device& device) {
  // A context has one kernel cache, so its address stands for the context.
  static auto& instances = *new driver::SharedInstances<const void*, RetiredStreams>;
  return instances.get(&device.kernels());
}

RetiredStreams::~RetiredStreams() {
  for (const driver::Stream stream : streams_) give_back(stream);
}

void RetiredStreams::add(const std::shared_ptr<driver::Device>& device, driver::Stream stream) {
  const std::lock_guard lock(adding_);
  if (!device_) device_ = device;
  give_back(streams_[added_++ % kCapacity].exchange(stream));
}

bool RetiredStreams::has(driver::Stream stream) const {
  const std::span used = std::span(streams_).first(std::min(added_.load(), kCapacity));
  return stream != nullptr &&
         std::ranges::any_of(used, [&](const auto& retired) { return retired == stream; });
}

void RetiredStreams::give_back(driver::Stream stream) const noexcept {
  if (stream == nullptr) return;
  try {
    driver::ActiveDevice(*device_)->destroy_stream(stream);
  } catch (const std::exception& error) {
    // The context may be gone, and its streams with it.
    driver::log(driver::LogLevel::debug, error.what());
  }
}

}  // namespace ocblas::blas
