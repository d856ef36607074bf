#pragma once

#include "templates/common/parameters.hpp"
#include "templates/gemm/spec.hpp"

namespace ocblas::templates::gemm {

/// These are a GEMM kernel's parameters. The arrays are A, the Bs, the epilogue's other inputs and
/// its outputs. Each has strides along two axes and then the batch. Those axes are k and m for A, k
/// and n for B, and n and m for the rest.
template <class Side>
struct Parameters {
  using Word = typename Side::Word;
  using Divisor = typename Side::Divisor;

  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    for (size_t i = 0; i < spec.tensor_maps(); ++i) side.tensor_map(i, maps[i]);
    if (spec.is_split) {
      side.split_scratch(tickets, partials);
      side.divisors("splits_", 32, {&splits, 1});
      side.divisors("merged_", 32, {&merged_splits, 1});
      side.word("merges", Type::u32, merges);
      side.word("unsplit_tiles", Type::u32, unsplit_tiles);
    }
    side.word("m", Type::u64, m);
    side.word("n", Type::u64, n);
    side.word("k", Type::u64, k);
    side.word("steps", Type::u32, steps);
    side.word("split_steps", Type::u32, split_steps);
    side.word("whole_bands", Type::u32, whole_bands);
    side.divisors("matrix_", 32, {&tiles_in_matrix, 1});
    side.divisors("band_", 32, {&tiles_in_band, 1});
    side.divisors("height_", 32, {&band_height, 1});
    side.divisors("last_height_", 32, {&last_band_height, 1});
    side.divisors("batch_", 32, std::span(batch).first(spec.batch_rank - 1U));
    if (spec.uses_tma) {
      side.word("work_tiles", Type::u32, work_tiles);
      side.word("clusters", Type::u32, clusters);
    }
    for (size_t i = 0; i < spec.tensor_maps(); ++i) {
      for (size_t axis = 0; axis < spec.batch_rank; ++axis)
        side.word({"map{}_step{}", i, axis}, Type::u32, map_steps[i][axis]);
    }
    side.scalars();
    side.arrays(2 + size_t{spec.batch_rank}, 64);
  }

  /// Each factor has a tensor map, and then each output that TMA stores.
  std::array<Word, kMostTensorMaps> maps;
  /// These say how far a map's third index moves along each axis of the batch.
  std::array<std::array<Word, kMaxRank>, kMostTensorMaps> map_steps;

  Word tickets;
  Word partials;
  Divisor splits;
  /// A tile's splits are merged so many at a time, and then those merges are merged.
  Divisor merged_splits;
  Word merges;
  /// So many tiles come before those that are split.
  Word unsplit_tiles;

  Word m;
  Word n;
  Word k;
  /// These count steps of tile_k, in all of k and in one split of it.
  Word steps;
  Word split_steps;

  // A band is a few rows of tiles, and all but the last band have the same height.
  Word whole_bands;
  Divisor tiles_in_matrix;
  Divisor tiles_in_band;
  Divisor band_height;
  Divisor last_band_height;
  std::array<Divisor, kMaxRank - 1> batch;

  // The clusters of a persistent kernel share out the work tiles.
  Word work_tiles;
  Word clusters;
};

/// Adds the arrays of a kernel that multiplies, before its walk.
void add_arrays(ParameterDeclarer& declarer, DType dtype, DType b_dtype, size_t products,
                const VectorLayouts& layouts);

/// These are such a kernel's scalars and arrays, with their load predicates, after its walk.
struct Operands {
  Operands() = default;
  Operands(ParameterDeclarer& declarer, const Graph& graph, size_t products);

  Values scalars;
  /// The predicate of the first factor stands for all of them.
  std::vector<Array> factors;
  /// These are the epilogue's inputs, apart from the products, and then its outputs.
  std::vector<Array> others;
};

/// These are a kernel's parameters as it sees them.
struct Declared : Parameters<ParameterDeclarer>, Operands {
  Declared(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);
};

}  // namespace ocblas::templates::gemm
