#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "ocblas/ocblas.hpp"
#include "templates/operations.hpp"

namespace ocblas::bench {

/// A handle on a stream of its own, with two input arrays and an output.
class Workspace {
 public:
  /// Room for `array_bytes` at any offset up to 64 bytes.
  explicit Workspace(int64_t array_bytes);

  /// Normally distributed values, in both inputs.
  void fill_inputs(templates::DType dtype);

  /// Through the C API. Array k starts `offsets[k]` elements in; the output is the last.
  void call(const templates::Operation& operation, templates::DType dtype, int64_t n,
            std::array<int64_t, 3> offsets = {});

  /// Wall time for each of `repeats` runs back to back, from an idle stream to an idle stream.
  double seconds_each(int repeats, const std::function<void()>& work) const;

  Handle handle;
  Stream stream;
  std::array<Buffer<uint8_t>, 3> arrays;
};

}  // namespace ocblas::bench
