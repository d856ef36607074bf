#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "driver/device.hpp"

namespace ocblas::blas {

/// This holds the streams of one context that callers destroyed last. A stream must pass as a
/// cudaStream_t, so it is known only by an address, which the driver would give to the next stream
/// at once. These are kept from the driver for a while, so that a stale one is recognised. The
/// class is thread-safe.
class RetiredStreams {
 public:
  /// Returns the context's instance, which its handles and streams share.
  static std::shared_ptr<RetiredStreams> of(driver::Device& device);

  RetiredStreams() = default;
  RetiredStreams(const RetiredStreams&) = delete;
  RetiredStreams& operator=(const RetiredStreams&) = delete;
  ~RetiredStreams();

  /// When the list is full, the stream takes the place of the oldest.
  void add(const std::shared_ptr<driver::Device>& device, driver::Stream stream);
  bool has(driver::Stream stream) const;

 private:
  static constexpr size_t kCapacity = 64;

  void give_back(driver::Stream stream) const noexcept;

  std::mutex adding_;
  std::shared_ptr<driver::Device> device_;
  std::atomic<size_t> added_ = 0;
  std::array<std::atomic<driver::Stream>, kCapacity> streams_{};
};

}  // namespace ocblas::blas
