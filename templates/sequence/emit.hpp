#pragma once

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/parameters.hpp"

/// These kernels have one thread, and run the level 1 routines whose output has an increment of 0.
/// Each step reads what the one before it wrote, so the steps run in order, as in the reference
/// BLAS.
namespace ocblas::templates::sequence {

/// The sine of `rot` is real, and that of `complex_rot` is complex.
enum class Routine : uint8_t { axpy, swap, rot, rotm, complex_rot };

/// This says which vectors have an increment of 0. With `one_element` both do, and they are the
/// same.
enum class Fixed : uint8_t { x, y, both, one_element };

struct Spec {
  /// No other family's cache key starts with this value.
  uint64_t family = ~uint64_t{1};
  uint32_t sm;
  Routine routine;
  DType dtype;
  Fixed fixed;
  bool scalars_on_device;
};

/// Each part of a complex scalar counts as one.
constexpr size_t scalars_of(const Spec& spec) {
  if (spec.routine == Routine::axpy && is_complex(spec.dtype)) return 2;
  return std::array<size_t, 5>{1, 0, 2, 5, 3}[static_cast<size_t>(spec.routine)];
}

template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    side.word("n", Type::u64, n);
    side.word("x", Type::u64, x);
    side.word("y", Type::u64, y);
    side.word("stride", Type::u64, stride);
    const Type type = spec.scalars_on_device ? Type::u64 : carried_type(spec.dtype);
    for (size_t i = 0; i < scalars_of(spec); ++i) side.word({"scalar{}", i}, type, scalars[i]);
  }

  /// There is at least one step.
  typename Side::Word n;
  /// These are the addresses of the first elements.
  typename Side::Word x;
  typename Side::Word y;
  /// This counts the bytes between the elements of the vector that is not fixed.
  typename Side::Word stride;
  /// These are the routine's scalars, or their addresses.
  std::array<typename Side::Word, 5> scalars;
};

ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::sequence
