#pragma once

#include <cstdint>

namespace ocblas::graph {

/// This says which of a matrix's elements are stored, and what the others are.
enum class Form : uint8_t {
  general,
  triangular,
  /// The diagonal is ones, and is not stored.
  unit_triangular,
  symmetric,
  /// The imaginary parts of the diagonal are taken to be 0.
  hermitian,
};

constexpr bool is_triangular(Form form) {
  return form == Form::triangular || form == Form::unit_triangular;
}

/// A structure says how a product reads or writes the matrices of a view, beyond its strides. Only
/// the BLAS routines give one.
struct Structure {
  /// Returns true if every element of the view is in memory, where its strides say.
  constexpr bool is_strided() const { return form == Form::general && !is_listed; }

  constexpr Structure transposed() const {
    return {form, form != Form::general && !is_lower, is_conjugated, is_listed, is_overwritten};
  }

  bool operator==(const Structure&) const = default;

  Form form = Form::general;
  /// The stored triangle is that where the index on axis 1, the row, is at least that on axis 0.
  bool is_lower = false;
  bool is_conjugated = false;
  /// The view's address is that of a list, which has the address of each matrix along axis 2.
  bool is_listed = false;
  /// The product's result replaces this factor, which must be copied first.
  bool is_overwritten = false;
};

}  // namespace ocblas::graph
