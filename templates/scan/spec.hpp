#pragma once

#include "templates/common/parameters.hpp"

/// These kernels compute a graph with one cumsum. A row is the elements that one running sum goes
/// through. A thread group takes it a chunk at a time, and carries the sum from each to the next.
namespace ocblas::templates::scan {

struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  uint16_t group_threads;
  /// A thread has so many vectors in a chunk.
  uint8_t vectors;
  uint8_t vector_length = 1;
  uint8_t kept_rank = 1;
  uint8_t index_bits = 32;
  /// Neighbouring lanes take neighbouring rows, and a group has one thread in each warp.
  bool is_across = false;
  /// Each block takes one chunk, and looks back at what the earlier ones have posted.
  bool is_split = false;
  std::array<uint8_t, 4> unused{};
  VectorLayouts layouts{};

  int slots() const { return block_threads / group_threads; }
  /// Returns how many threads of a group are in one warp.
  int lanes() const { return is_across ? 1 : std::min<int>(group_threads, ptxgen::kWarpSize); }
  int warps() const { return group_threads / lanes(); }
  int chunk_vectors() const { return group_threads * vectors; }
};

/// Each array has its stride along the row, and then those of the kept axes. A split kernel's last
/// array has zeros, in which the chunks post their sums.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    side.word("rows", index_type(spec.index_bits), rows);
    side.word("row_vectors", index_type(spec.index_bits), row_vectors);
    if (spec.is_split) side.divisors("chunks_", 32, {&chunks, 1});
    side.divisors("kept_", spec.index_bits, std::span(kept).first(spec.kept_rank - 1U));
    side.scalars();
    side.arrays(1 + size_t{spec.kept_rank}, spec.index_bits);
  }

  typename Side::Word rows;
  typename Side::Word row_vectors;
  typename Side::Divisor chunks;
  std::array<typename Side::Divisor, kMaxRank - 1> kept;
};

/// A chunk's post has a u64 for each 32 bits of its sum.
inline constexpr int kPostBytes = 16;

const Node& cumsum_in(const Graph& graph);

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::scan
