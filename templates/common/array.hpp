#pragma once

#include <array>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"
#include "templates/common/elements.hpp"

/// This file describes a kernel's arrays: how vectors lie in them, and how they are accessed.
namespace ocblas::templates {

/// This says how a vector of elements along a kernel's first axis lies in an array.
enum class VectorLayout : uint8_t {
  forward,
  backward,
  /// One element stands for the whole vector.
  broadcast,
  /// The array has no aligned vectors along that axis.
  strided,
};

/// This holds a layout for each input, and then for each output.
class VectorLayouts {
 public:
  VectorLayout operator[](size_t array) const {
    return static_cast<VectorLayout>(bits_[array / 32] >> (array % 32 * 2) & 3);
  }
  /// An array's layout may be set only once.
  void set(size_t array, VectorLayout layout) {
    bits_[array / 32] |= static_cast<uint64_t>(layout) << (array % 32 * 2);
  }

 private:
  std::array<uint64_t, 2> bits_{};
};

/// This is an input or an output, as the kernel's code sees it.
struct Array {
  /// Returns the address at `offset`, which counts elements. A 32-bit offset is signed.
  ptxgen::Value at_offset(ptxgen::Value offset) const;
  /// Returns the address of the element that has these indices on the first axes.
  ptxgen::Value at(std::span<const ptxgen::Value> indices) const;
  /// Returns the address of one of a vector's elements, from that of its first.
  ptxgen::Value element_of(ptxgen::Value vector, int position) const;

  /// `address` is that of the vector's first element. In a strided array, `length` must be 1.
  Values load(ptxgen::Value address, int length) const;
  void store(ptxgen::Value address, Values values) const;
  /// These move the bits of a forward vector, as the functions of the same names do.
  Values load_words(int bytes, ptxgen::Value address, Predicate condition) const;
  void store_words(int bytes, const Values& words, ptxgen::Value address) const;

  DType dtype;
  VectorLayout layout;
  ptxgen::Value start;
  /// The strides count elements.
  Values strides;
  Predicate predicate{};
  /// A vector is then moved an element at a time where its address is not aligned.
  bool may_be_misaligned = false;
  /// A load then touches no memory, and gives the elements' addresses as s64.
  bool gives_addresses = false;
};

/// These build and take apart a list that holds a thread's vectors of one array, end to end.
void append(Values& vectors, const Values& vector);
Values slice_of(const Values& vectors, size_t position, size_t length);
/// Returns true if a vector's elements are all in one register, as those of a broadcast are.
bool is_one_value(const Values& vector);

}  // namespace ocblas::templates
