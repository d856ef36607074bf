#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

/// This file has the memory of Arrays. The driver takes far longer to allocate than to launch, so
/// freed blocks are kept for the next Array. Nothing here needs the GIL.
namespace ocblas::python {

/// Every use of a block is ordered with the home stream, so the next owner may use it at once.
class Block {
 public:
  /// Unless it `may_wait`, it neither frees memory nor waits for the device, which would ruin a
  /// capture.
  Block(int its_device, size_t its_bytes, bool may_wait);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  /// It calls no driver function, since a framework may drop the block on any thread, or in a
  /// stream's callback.
  ~Block();

  const int device;
  const size_t bytes;
  void* const data;
  /// If so, it may still be in use on streams that we do not know.
  std::atomic<bool> was_exported = false;
};

/// Gives the kept blocks back to the driver, beyond so many bytes on each device.
void trim_blocks(size_t kept_bytes);

}  // namespace ocblas::python
