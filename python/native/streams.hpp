#pragma once

#include <span>
#include <vector>

#include "framework.hpp"

/// This file chooses a call's stream, and orders it with the streams of its arrays.
namespace ocblas::python {

/// This is what a call needs to know of where its arrays come from.
struct Origins {
  void add(const Framework* framework);

  /// This is the CPU if any array is there, since its framework may then have no CUDA to ask.
  DLDevice device{kDLCUDA, 0};
  /// Most calls have one framework, so that one takes no allocation.
  const Framework* first = nullptr;
  std::vector<const Framework*> others;
};

/// The work goes on the current stream of the first framework that has one. It runs after what the
/// other arrays' streams have been given, and before what they are given next.
class StreamOrder {
 public:
  /// This needs the GIL, and `run` must be called without it.
  explicit StreamOrder(const Origins& origins);

  /// This framework's allocator is ordered with the stream. It is null for the home stream.
  const Framework* owner() const { return owner_; }

  template <class Launch>
  void run(const Launch& launch) const {
    ocblas_handle_t handle = begin();
    launch(handle);
    end(handle);
  }

 private:
  ocblas_handle_t begin() const;
  void end(ocblas_handle_t handle) const;

  int device_;
  const Framework* owner_ = nullptr;
  ocblas_stream_t stream_ = nullptr;
  std::vector<ocblas_stream_t> others_;
  bool needs_wait_ = false;
};

}  // namespace ocblas::python
