#pragma once

#include "templates/common/parameters.hpp"
#include "templates/reduce/spec.hpp"

namespace ocblas::templates::reduce {

/// These are a reduction kernel's parameters. Each array has its kept strides and then its reduced
/// ones. If the graph needs positions, they come last, as the addresses of an array of bytes.
template <class Side>
struct Parameters {
  using Word = typename Side::Word;

  void walk(Side& side, const Spec& spec) {
    const ptxgen::Type index = index_type(spec.index_bits);
    if (spec.form == Form::split) {
      side.split_scratch(tickets, partials);
      side.word("splits", ptxgen::Type::u32, splits);
      side.word("tiles", ptxgen::Type::u32, tiles);
      side.word("split_vectors", index, split_vectors);
      side.divisors("tile_", 32, {&tile_divisor, 1});
    }
    side.word("slots", index, slots);
    side.word("length", index, length);
    side.divisors("kept_", spec.index_bits, std::span(kept).first(spec.kept_rank - 1U));
    side.divisors("reduced_", spec.index_bits, std::span(reduced).first(spec.reduced_rank - 1U));
    side.scalars();
    if (spec.prefetched != 0) side.word("ahead", index, slots_ahead);
    side.arrays(size_t{spec.kept_rank} + spec.reduced_rank, spec.index_bits);
  }

  // A split kernel has a block for each split of each tile, where a tile is a block's rows.
  Word tickets;
  Word partials;
  Word splits;
  Word tiles;
  Word split_vectors;
  typename Side::Divisor tile_divisor;

  /// This many slots have rows.
  Word slots;
  /// A row has this many elements.
  Word length;
  std::array<typename Side::Divisor, kMaxRank - 1> kept;
  std::array<typename Side::Divisor, kMaxRank - 1> reduced;
  /// A block prefetches for the slot that is this many after its own.
  Word slots_ahead;
};

/// These are a kernel's parameters as it sees them.
struct Declared : Parameters<ParameterDeclarer> {
  Declared(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, bool needs_positions) {
    ParameterDeclarer declarer(builder, graph);
    declarer.add_graph_arrays(spec.layouts);
    if (needs_positions) declarer.add_array("position", DType::u8, VectorLayout::strided);
    walk(declarer, spec);
    scalars = declarer.declared_scalars;
    arrays = declarer.declared_arrays;
  }

  Values scalars;
  std::vector<Array> arrays;
};

}  // namespace ocblas::templates::reduce
