#pragma once

#include <array>
#include <functional>

#include "oracle/catalogue.hpp"

namespace ocblas::bench {

/// The core operations are relu, gelu, sigmoid, silu, tanh, scale and the arithmetic, which have
/// the strictest targets.
inline bool is_core(const test::OperationCase& operation) { return operation.op <= test::Op::div; }

/// This is the size of the widest array of a bandwidth row.
inline constexpr int64_t kArrayBytes = int64_t{1} << 30;
inline constexpr int kTimedRuns = 6;

/// Offsets count elements, for each input and then the output.
using Offsets = std::array<int64_t, 4>;

/// A Workspace is a handle on a stream of its own, with three input arrays, an output, and one for
/// the copy.
class Workspace {
 public:
  /// Each array has room for `array_bytes` at any offset up to 64 bytes.
  explicit Workspace(int64_t array_bytes);

  /// Fills an array with normally distributed values, with a deviation of 1 for floats and of 30
  /// for integers.
  void fill(size_t array, const test::Format& format);
  void fill_inputs(const test::Format& format);

  template <class T>
  T* array(size_t index) {
    return reinterpret_cast<T*>(arrays[index].data());
  }

  test::CallArguments arguments(const test::Problem& problem, int64_t n, Offsets offsets = {});

  /// Returns the wall time for each of `repeats` runs back to back, from an idle stream to an idle
  /// stream.
  double seconds_each(int repeats, const std::function<void()>& work) const;

  /// Times the work between two events.
  double device_seconds(const std::function<void()>& work) const;
  /// Times the work as PyTorch is timed: kTimedRuns runs between events, behind one that keeps the
  /// GPU busy meanwhile.
  double device_seconds_each(const std::function<void()>& work) const;
  /// Returns the speed, in GB/s, of a copy from the first array to the last.
  double copy_speed();

  Handle handle;
  Stream stream;
  std::vector<Buffer<uint8_t>> arrays;
};

}  // namespace ocblas::bench
