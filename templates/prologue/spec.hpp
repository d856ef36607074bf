#pragma once

#include "templates/common/parameters.hpp"
#include "templates/tuning/h100.hpp"

/// These kernels compute a factor of a product in registers, as fragments for mma.sync. That factor
/// is called the weights, and has columns and k. The other has the rows, which are few.
///
/// A warp takes a tile of the weights at each step. Two bits of k and three of the column pick a
/// lane, and the others are register bits, which pick one of that lane's elements. The tensor cores
/// do not mind which bits are which, so the plan gives each lane what lies together in memory.
namespace ocblas::templates::prologue {

inline constexpr size_t kMostArrays = 7;
inline constexpr int kMostRegisterBits = 8;
/// A unit is the eight neighbours along k that a lane has at the least.
inline constexpr int kUnitBits = 3;

/// This says how a lane's elements lie in one array. All of it counts elements.
struct ArrayTile {
  /// Such a step is known only at launch.
  static constexpr uint8_t kFar = 255;

  std::array<uint8_t, kMostRegisterBits> steps;
  /// The address of a lane's first element, and that after any far steps, is `phase` past a
  /// multiple of `alignment`.
  uint8_t alignment;
  uint8_t phase;
};

enum class Use : uint8_t {
  multiply,
  /// The weights are stored along k, for a product with many rows.
  store,
};

struct Spec {
  uint16_t sm;
  Use use;
  DType dtype;
  /// These are log2 of a tile's depth and width, and the first of the bits that pick a lane.
  uint8_t k_bits = 0;
  uint8_t k_lane_bit = 0;
  uint8_t column_bits = 0;
  uint8_t column_lane_bit = 0;
  /// A block has so many groups of eight rows.
  uint8_t row_groups = 1;
  /// These count the axes into which k and the columns are unfolded.
  uint8_t k_rank = 1;
  uint8_t column_rank = 1;
  uint8_t index_bits = 32;
  uint8_t resident_blocks = h100::prologue::kResidentBlocks;
  bool is_split = false;
  /// The rows lie along k, in aligned vectors.
  bool has_row_vectors = false;
  uint8_t unused = 0;
  std::array<ArrayTile, kMostArrays> tiles{};

  /// The register bits of k come first.
  int k_register_bits() const { return k_bits - 2; }
  int column_register_bits() const { return column_bits - 3; }
  int register_bits() const { return k_register_bits() + column_register_bits(); }

  /// These return the k or the column, in its tile, of the first lane's element of this number.
  unsigned k_of(unsigned element) const {
    return spread(element % (1U << k_register_bits()), k_lane_bit, 2);
  }
  unsigned column_of(unsigned element) const {
    return spread(element >> k_register_bits(), column_lane_bit, 3);
  }

  /// An f32 is three bf16.
  int parts() const { return dtype == DType::f32 ? 3 : 1; }
  /// Returns the bytes of shared memory that one row has for each step.
  int staged_bytes() const { return 2 * parts() << k_bits; }

 private:
  static unsigned spread(unsigned bits, int place, int gap) {
    return (bits >> place << (place + gap)) | bits % (1U << place);
  }
};

inline constexpr int kBlockThreads = h100::prologue::kWarps * ptxgen::kWarpSize;
inline constexpr int kMostSplits = 8;

/// The weights' arrays have a stride for each axis of k and then of the columns. In a product they
/// are followed by the rows, with strides along k and across it. The epilogue's arrays have strides
/// from column to column and from row to row. Stored weights have theirs as the rows do.
template <class Side>
struct Parameters {
  using Word = typename Side::Word;
  using Divisor = typename Side::Divisor;

  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    if (spec.is_split) side.split_scratch(tickets, partials);
    side.word("columns", Type::u32, columns);
    side.divisors("steps_", 32, {&steps, 1});
    if (spec.use == Use::multiply) {
      side.word("rows", Type::u32, rows);
      side.word("row_bits", Type::u32, row_bits);
      side.word("splits", Type::u32, splits);
      side.word("split_steps", Type::u32, split_steps);
      side.word("chunk_steps", Type::u32, chunk_steps);
      side.word("pitch", Type::u32, pitch);
      side.word("column_warp_bits", Type::u32, column_warp_bits);
      side.divisors("row_tiles_", 32, {&row_tiles, 1});
      side.divisors("tiles_", 32, {&tiles, 1});
    }
    side.divisors("k_", spec.index_bits, std::span(k_axes).first(spec.k_rank - 1U));
    side.divisors("column_", spec.index_bits, std::span(column_axes).first(spec.column_rank - 1U));
    side.scalars();
    side.arrays(size_t{spec.k_rank} + spec.column_rank, spec.index_bits);
  }

  Word tickets;
  Word partials;
  Word columns;
  Divisor steps;
  Word rows;
  /// A block has at most 2^row_bits rows.
  Word row_bits;
  Word splits;
  Word split_steps;
  /// Shared memory holds the rows for so many steps at a time, this many bytes apart.
  Word chunk_steps;
  Word pitch;
  /// So many of the bits of a warp's number pick its columns. The rest deal out the steps.
  Word column_warp_bits;
  Divisor row_tiles;
  Divisor tiles;
  std::array<Divisor, kMaxRank - 1> k_axes;
  std::array<Divisor, kMaxRank - 1> column_axes;
};

/// These are a kernel's parameters as it sees them.
struct Declared : Parameters<ParameterDeclarer> {
  Declared(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
    ParameterDeclarer declarer(builder, graph);
    declarer.add_graph_arrays({});
    walk(declarer, spec);
    scalars = declarer.declared_scalars;
    arrays = declarer.declared_arrays;
  }

  Values scalars;
  std::vector<Array> arrays;
};

/// The graph has a `product` of an array and a computed node for each of the launch's products.
void emit_multiply(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);
/// The graph's outputs are the weights.
void emit_store(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::prologue
