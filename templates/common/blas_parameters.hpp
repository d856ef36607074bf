#pragma once

#include "graph/band_view.hpp"
#include "templates/common/parameters.hpp"

/// These are the BLAS operands that the kernels without a graph take, for a struct of parameters to
/// hold and walk. Sizes, indices and steps are s64.
namespace ocblas::templates {

/// Each part of a scalar is at an address in device memory, or else is passed as bits.
template <class Side>
struct ScalarParameter {
  void walk(Side& side, size_t number) {
    for (size_t part = 0; part < 2; ++part) {
      side.word({"scalar{}_address{}", number, part}, ptxgen::Type::u64, addresses[part]);
      side.word({"scalar{}_bits{}", number, part}, ptxgen::Type::u64, bits[part]);
    }
  }

  std::array<typename Side::Word, 2> addresses;
  std::array<typename Side::Word, 2> bits;
};

template <class Side>
struct VectorParameter {
  void walk(Side& side, size_t number) {
    side.word({"vector{}", number}, ptxgen::Type::u64, first);
    side.word({"vector{}_step", number}, ptxgen::Type::s64, step);
  }

  typename Side::Word first;
  /// This counts bytes.
  typename Side::Word step;
};

/// The fields are those of a BandView, but `start` is the address of its element (0, 0).
template <class Side>
struct BandParameter {
  void walk(Side& side) {
    side.word("a", ptxgen::Type::u64, start);
    side.word("rows", ptxgen::Type::s64, rows);
    side.word("columns", ptxgen::Type::s64, columns);
    side.word("lowest", ptxgen::Type::s64, lowest);
    side.word("highest", ptxgen::Type::s64, highest);
    side.word("leading", ptxgen::Type::s64, leading);
    side.word("growth", ptxgen::Type::s64, growth);
  }

  typename Side::Word start;
  typename Side::Word rows;
  typename Side::Word columns;
  typename Side::Word lowest;
  typename Side::Word highest;
  typename Side::Word leading;
  typename Side::Word growth;
};

using ScalarArgument = ScalarParameter<ArgumentPacker>;
using VectorArgument = VectorParameter<ArgumentPacker>;
using DeclaredBand = BandParameter<ParameterDeclarer>;
using DeclaredVector = VectorParameter<ParameterDeclarer>;

ScalarArgument constant_scalar(DType dtype, double value);
BandParameter<ArgumentPacker> band_argument(const BandView& view);

/// Declares a kernel's parameters, and waits for the kernel before it.
template <template <class> class Parameters, class Spec>
Parameters<ParameterDeclarer> start_kernel(ptxgen::Builder& builder, const Spec& spec) {
  ParameterDeclarer declarer(builder);
  Parameters<ParameterDeclarer> parameters;
  parameters.walk(declarer, spec);
  wait_for_inputs(builder);
  return parameters;
}

ptxgen::Value value_of(const ScalarParameter<ParameterDeclarer>& scalar, DType dtype);
ptxgen::Value address_of(const DeclaredVector& vector, ptxgen::Value index);
ptxgen::Value address_of(const DeclaredBand& band, DType dtype, ptxgen::Value row,
                         ptxgen::Value column);

/// Returns a u32 index as an s64.
ptxgen::Value widened(ptxgen::Value index);
/// Returns an s64 as the nearest u32 from 0 to `most`.
ptxgen::Value clamped(ptxgen::Value index, ptxgen::Input most);

ptxgen::Value load_element(DType dtype, ptxgen::Value address, Predicate predicate = {});
void store_element(DType dtype, ptxgen::Value value, ptxgen::Value address);
/// Copies an element from global to shared memory, or else a zero. Where the target can, it goes on
/// beside the thread, in a group that `commit_element_copies` closes.
void copy_element(DType dtype, ptxgen::Value to, ptxgen::Value from, ptxgen::Value is_read);
void commit_element_copies(ptxgen::Builder& builder);
void wait_for_element_copies(ptxgen::Builder& builder, int pending);

}  // namespace ocblas::templates
