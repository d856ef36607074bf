#include "streams.hpp"

#include <algorithm>

#include "context.hpp"

namespace ocblas::python {

void Origins::add(const Framework* framework) {
  if (first == nullptr) first = framework;
  if (framework != first && std::ranges::find(others, framework) == others.end())
    others.push_back(framework);
}

StreamOrder::StreamOrder(const Origins& origins) : device_(origins.device.device_id) {
  bool uses_home = false;
  const auto add = [&](const Framework* framework) {
    needs_wait_ = needs_wait_ || framework->needs_wait();
    const std::optional<ocblas_stream_t> stream = framework->current_stream(origins.device);
    if (!stream) {
      uses_home = true;
    } else if (owner_ == nullptr) {
      owner_ = framework;
      stream_ = *stream;
    } else if (*stream != stream_) {
      others_.push_back(*stream);
    }
  };
  if (origins.first != nullptr) add(origins.first);
  for (const Framework* framework : origins.others) add(framework);
  if (uses_home && stream_ != kHomeStream) others_.push_back(kHomeStream);
}

// Nothing runs during a capture, and its owner orders the replays.
ocblas_handle_t StreamOrder::begin() const {
  ocblas_handle_t handle = handle_on(device_, stream_);
  if (others_.empty() || is_capturing(handle)) return handle;
  for (ocblas_stream_t other : others_) check(ocblas_stream_wait(handle, stream_, other));
  return handle;
}

void StreamOrder::end(ocblas_handle_t handle) const {
  if (others_.empty() && !needs_wait_) return;
  // An allocator's callback may have run Python code that used the handle.
  handle = handle_on(device_, stream_);
  if (is_capturing(handle)) return;
  for (ocblas_stream_t other : others_) check(ocblas_stream_wait(handle, other, stream_));
  if (needs_wait_) check(ocblas_synchronize(handle));
}

}  // namespace ocblas::python
