#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ocblas::compiler {

/// Gives buffers their offsets in scratch, where two may share memory if no launch needs both to
/// hold their values. That is safe under dependent launch too, since every kernel waits for the one
/// before it to end before it reads or writes. It allocates only while it grows.
class ScratchLayout {
 public:
  void clear() { buffers_.clear(); }
  /// Returns the buffer's number. They count from 0.
  size_t add(int64_t bytes);
  /// A buffer lives from the first launch that uses it to the last.
  void use(size_t buffer, size_t launch);
  /// Places all the buffers, and returns the bytes that they take together.
  size_t arrange();
  size_t offset_of(size_t buffer) const { return buffers_[buffer].offset; }

 private:
  struct Buffer {
    size_t bytes;
    size_t first = SIZE_MAX;
    size_t last = 0;
    size_t offset = 0;
  };

  std::vector<Buffer> buffers_;
  std::vector<Buffer*> order_;
};

}  // namespace ocblas::compiler
