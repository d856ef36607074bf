#pragma once

#include <numeric>

#include "templates/common/parameters.hpp"
#include "templates/tuning/h100.hpp"

/// These kernels compute a factor of a product in registers, as fragments for mma.sync. That factor
/// is called the weights, and has columns and k. The other has the rows, which are few.
///
/// A warp takes a tile of the weights at each step. Two bits of k and three of the column pick a
/// lane, and the others are register bits, which pick one of that lane's elements. The tensor cores
/// do not mind which bits are which, so the plan gives each lane what lies together in memory.
namespace ocblas::templates::prologue {

using h100::prologue::kWarps;
inline constexpr int kThreads = kWarps * ptxgen::kWarpSize;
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
  /// If the array is a part of records, this is one more than its first byte in them.
  uint8_t record_place;
};

enum class Use : uint8_t {
  multiply,
  /// The weights are stored along k, for a product with many rows.
  store,
};

struct Spec {
  uint16_t sm;
  /// Where a column's part of each tile is one stretch of memory, that is a record. If this
  /// is not 0, warps load records of so many bytes whole, and take them apart in shared memory.
  uint16_t record_bytes = 0;
  Use use;
  DType dtype;
  /// These are log2 of a tile's depth and width, and the first of the bits that pick a lane.
  uint8_t k_bits = 0;
  uint8_t k_lane_bit = 0;
  uint8_t column_bits = 0;
  uint8_t column_lane_bit = 0;
  /// Two elements of a unit that differ in this bit share a register.
  uint8_t pair_bit = 0;
  /// A block has so many groups of eight rows, and each thread stages so many units at a time.
  uint8_t row_groups = 1;
  uint8_t staged_units = 1;
  /// This array has most of the bytes.
  uint8_t lead = 0;
  /// So many tensors lie in records, two at most. The mask has a bit for each view of the second.
  uint8_t records = 0;
  uint8_t in_second_records = 0;
  uint8_t unused = 0;
  /// These count the axes into which k and the columns are unfolded.
  uint8_t k_rank = 1;
  uint8_t column_rank = 1;
  uint8_t index_bits = 32;
  uint8_t resident_blocks = h100::prologue::kResidentBlocks;
  bool is_split = false;
  /// The rows lie along k, in aligned vectors.
  bool has_row_vectors = false;
  /// These have a bit for each array that is the same in all columns, or for all k.
  uint8_t along_k_only = 0;
  uint8_t across_only = 0;
  /// Eight neighbouring lanes then have one k, and hand their weights to those that mma takes.
  bool has_lanes_across = false;
  /// The offset of every gather fits an s32.
  bool has_short_gathers = false;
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
  /// Returns the first element of one of a unit's four pairs.
  unsigned pair_start(unsigned pair) const { return spread(pair, pair_bit, 1); }

  /// A lane has 2^this units side by side along k.
  int run_bits() const { return k_lane_bit - kUnitBits; }
  /// Returns the bytes of shared memory for so many units of one row and part. A vector of padding
  /// after each lane's run puts the lanes in different banks.
  template <class Count>
  Count staged_bytes(Count units) const {
    return (run_bits() == 0 ? units : units + (units >> run_bits())) * kVectorBytes;
  }
  /// This is one part of one chunk of the rows, with the padding between them.
  int plane_bytes() const { return staged_bytes(kThreads * staged_units) + 8 * row_groups * 192; }
  int records_of(size_t array) const { return in_second_records >> array & 1; }
  /// So many aligned vectors cover a record, wherever it starts.
  int record_vectors() const {
    const int alignment = std::gcd(int{record_bytes}, kVectorBytes);
    return static_cast<int>(divide_up(record_bytes + kVectorBytes - alignment, kVectorBytes));
  }
  /// This is one warp's room for the records of one tensor.
  int records_bytes() const { return record_vectors() * kVectorBytes << column_bits; }
  int rows_bytes() const { return 2 * parts() * plane_bytes(); }
  /// The warps' sums take the place of the rows and the records in the end.
  int shared_bytes(size_t products) const {
    return std::max(
        rows_bytes() + kWarps * records * records_bytes(),
        kWarps * static_cast<int>(products) * 8 * row_groups * ((1 << column_bits) + 1) * 4);
  }

 private:
  static unsigned spread(unsigned bits, int place, int gap) {
    return (bits >> place << (place + gap)) | bits % (1U << place);
  }
};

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
  /// Shared memory holds the rows for so many steps at a time, a power of two, this many bytes
  /// apart.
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
