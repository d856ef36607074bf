#pragma once

#include "templates/common/parameters.hpp"
#include "templates/elementwise/spec.hpp"

namespace ocblas::templates::elementwise {

/// These are an elementwise kernel's parameters.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    const ptxgen::Type index = index_type(spec.index_bits);
    if (spec.variant == Variant::tiled) {
      side.word("first_size", index, sizes[0]);
      side.word("second_size", index, sizes[1]);
      side.word("first_side_bits", ptxgen::Type::u32, first_side_bits);
    } else if (spec.variant == Variant::strided) {
      side.word("vectors", index, count);
    } else if (spec.may_go_backward()) {
      side.signed_count(count);
    } else {
      side.word("n", ptxgen::Type::s64, count);
    }
    side.divisors("", spec.index_bits, std::span(axes).first(spec.rank - 1U));
    side.scalars();
    side.arrays(spec.is_contiguous() ? 0 : spec.rank, spec.index_bits);
  }

  /// A contiguous kernel counts elements, and a strided one counts vectors.
  typename Side::Word count;
  /// A tiled kernel takes the sizes of the first two axes, and log2 of a tile's first side.
  std::array<typename Side::Word, 2> sizes;
  typename Side::Word first_side_bits;
  /// These are the numbers of vectors or tiles along each axis but the last.
  std::array<typename Side::Divisor, kMaxRank - 1> axes;
};

}  // namespace ocblas::templates::elementwise
