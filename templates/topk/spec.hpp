#pragma once

#include "templates/common/parameters.hpp"

/// These kernels select each row's largest elements. An element's key is its value and then its
/// position, so no two are equal. A row is dealt round some groups, of which only the k with the
/// largest keys can hold any of the k best elements. Those are divided again, until each group is
/// one element. For a long row, a first launch finds the largest keys of some middle-sized groups.
namespace ocblas::templates::topk {

enum class Stage : uint8_t { maxima, selection };

struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  /// This is the operand's type.
  DType dtype;
  Stage stage;
  uint8_t kept_rank;
  bool has_groups;
  /// The graph's first inputs stand for so many anchors, and each argtopk among them has a bit.
  uint8_t anchors = 0;
  uint8_t positions = 0;

  /// Returns the number of u64 in a key.
  int key_words() const { return bytes_of(dtype) == 8 ? 2 : 1; }
};

/// The arrays are the operand, the epilogue's other inputs and its outputs, and the groups' keys.
/// Each has its stride along the row, and then those of the kept axes.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    side.word("length", Type::u32, length);
    side.word("k", Type::u32, k);
    side.word("run_bits", Type::u32, run_bits);
    side.word("length_bits", Type::u32, length_bits);
    side.word("group_bits", Type::u32, group_bits);
    side.divisors("kept_", 64, std::span(kept).first(spec.kept_rank - 1U));
    side.scalars();
    side.arrays(1 + size_t{spec.kept_rank}, 64);
  }

  typename Side::Word length;
  typename Side::Word k;
  /// These are log2 of a sorted run, which is k rounded up, of the length rounded up, and of the
  /// groups whose maxima are stored.
  typename Side::Word run_bits;
  typename Side::Word length_bits;
  typename Side::Word group_bits;
  std::array<typename Side::Divisor, kMaxRank - 1> kept;
};

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::topk
