#pragma once

#include <array>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"
#include "templates/common/elements.hpp"

/// A kernel's arrays: what the spec says of them, what a launch passes, and how they are accessed.
namespace ocblas::templates {

/// How a run of elements along a kernel's first axis lies in an array.
enum class VectorLayout : uint8_t {
  forward,
  backward,
  broadcast,  ///< one element stands for all
  strided,    ///< the array has no aligned runs along that axis
};

/// For each input, and then for each output.
class VectorLayouts {
 public:
  VectorLayout operator[](size_t array) const {
    return static_cast<VectorLayout>(bits_[array / 32] >> (array % 32 * 2) & 3);
  }
  /// Once for an array.
  void set(size_t array, VectorLayout layout) {
    bits_[array / 32] |= static_cast<uint64_t>(layout) << (array % 32 * 2);
  }

 private:
  std::array<uint64_t, 2> bits_{};
};

/// An input or an output, inside a kernel.
struct Array {
  /// `offset` counts elements; a 32-bit one has a sign.
  ptxgen::Value at_offset(ptxgen::Value offset) const;
  /// The indices are those of the first axes.
  ptxgen::Value at(std::span<const ptxgen::Value> indices) const;

  /// `address` is that of the run's first element. One that lies across is a single element.
  Values load(ptxgen::Value address, int length) const;
  void store(ptxgen::Value address, Values values) const;

  DType dtype;
  VectorLayout layout;
  ptxgen::Value start;
  Values strides;  ///< in elements
  Predicate predicate{};
};

/// For a thread's runs of one array, end to end.
void append(Values& vectors, const Values& vector);
Values slice_of(const Values& vectors, size_t position, size_t length);

}  // namespace ocblas::templates
