#include "compiler/scratch_layout.hpp"

#include <algorithm>

namespace ocblas::compiler {
namespace {

constexpr size_t kAlignment = 256;
/// This is far more than any device has, and short of wrapping.
constexpr size_t kMostBytes = size_t{1} << 60;

}  // namespace

size_t ScratchLayout::add(int64_t bytes) {
  buffers_.push_back({(static_cast<size_t>(bytes) + kAlignment - 1) / kAlignment * kAlignment});
  return buffers_.size() - 1;
}

void ScratchLayout::use(size_t buffer, size_t launch) {
  buffers_[buffer].first = std::min(buffers_[buffer].first, launch);
  buffers_[buffer].last = std::max(buffers_[buffer].last, launch);
}

// Each buffer takes the lowest gap that holds it. The largest go first, so that small ones split no
// gap.
size_t ScratchLayout::arrange() {
  order_.clear();
  for (Buffer& buffer : buffers_) order_.push_back(&buffer);
  std::ranges::sort(order_, [](const Buffer* a, const Buffer* b) {
    return a->bytes != b->bytes ? a->bytes > b->bytes : a < b;
  });
  size_t total = 0;
  // Those before `next` have their places, and are kept in the order of their offsets.
  for (auto next = order_.begin(); next != order_.end(); ++next) {
    Buffer& buffer = **next;
    for (auto other = order_.begin(); other != next; ++other) {
      const auto [bytes, first, last, offset] = **other;
      if (offset >= buffer.offset + buffer.bytes) break;
      if (first <= buffer.last && buffer.first <= last)
        buffer.offset = std::min(std::max(buffer.offset, offset + bytes), kMostBytes);
    }
    total = std::clamp(buffer.offset + buffer.bytes, total, kMostBytes);
    std::rotate(std::ranges::upper_bound(order_.begin(), next, buffer.offset, {}, &Buffer::offset),
                next, next + 1);
  }
  return total;
}

}  // namespace ocblas::compiler
