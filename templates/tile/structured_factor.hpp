#pragma once

#include "templates/common/array.hpp"

namespace ocblas::templates {

/// This reads a square factor of which one triangle is stored, an element at a time, and touches
/// nothing else. Indices are u32, and the factor is 0 outside its order.
class StructuredFactor {
 public:
  /// The array's strides are along k and along its lines. A lower triangle has k <= line.
  StructuredFactor(const Array& array, Structure structure, ptxgen::Value order);

  /// Reading has two halves, so that other work can hide the wait. This loads what is stored.
  ptxgen::Value fetch(ptxgen::Value line, ptxgen::Value k) const;
  /// This turns that into the element, but leaves any conjugation of the whole factor undone.
  ptxgen::Value complete(ptxgen::Value fetched, ptxgen::Value line, ptxgen::Value k) const;
  /// Returns true if the element is in the stored triangle or on the diagonal.
  ptxgen::Value is_in_triangle(ptxgen::Value line, ptxgen::Value k) const;

 private:
  DType dtype_;
  Structure structure_;
  ptxgen::Value start_;
  ptxgen::Value order_;
  // These are the strides in bytes of a stored element's larger index and of its smaller one.
  ptxgen::Value larger_stride_;
  ptxgen::Value smaller_stride_;
};

}  // namespace ocblas::templates
