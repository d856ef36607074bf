#pragma once

#include "templates/common/parameters.hpp"

/// These kernels compute softmax(scores) @ values a tile of keys at a time, and store no score. A
/// row is one query. Where several heads share their keys, each query has a row for each of them.
namespace ocblas::templates::attention {

/// The tensor cores take heads up to this size.
inline constexpr int kMostHead = 256;
inline constexpr int kMostScoreArrays = 24;
/// Each warp has so many rows, in the layout of mma's accumulators.
inline constexpr int kWarpRows = 16;

enum class Core : uint8_t { wgmma, mma, fma };

enum Factor : uint8_t { kQueries, kKeys, kValues };

struct Spec {
  VectorLayouts layouts{};
  /// These have a bit for each of the graph's arrays that changes from key to key, or from row to
  /// row.
  uint32_t by_key = 0;
  uint32_t by_row = 0;
  uint16_t sm;
  /// This is the length of a query and a key in shared memory, or 0 if they stay in global memory.
  uint16_t depth = 0;
  /// A block computes so many columns of the result at a time.
  uint16_t width = 0;
  uint16_t tile_keys = 0;
  Core core = Core::fma;
  /// The factors have this type in shared memory.
  DType dtype;
  /// The warps share out a tile's rows and its keys.
  uint8_t row_warps = 1;
  uint8_t key_warps = 1;
  /// Only the wgmma kernel may have more stages than these.
  uint8_t stages = 2;
  uint8_t query_stages = 1;
  uint8_t batch_rank = 1;
  /// The epilogue loads and stores so many columns at once.
  uint8_t vector_length = 1;
  /// Several blocks then share the tiles of keys, which are dealt round them.
  bool is_split = false;
  /// Every position is then below 2^kPositionBits in size, and steps by 0 or 1 from key to key.
  bool has_short_positions = false;
  /// A factor's rows then lie in aligned vectors.
  std::array<bool, 3> has_vectors{};
  std::array<uint8_t, 3> unused{};

  static constexpr int kPositionBits = 26;

  int warps() const { return row_warps * key_warps; }
  int tile_rows() const { return kWarpRows * row_warps; }
  int warp_keys() const { return tile_keys / key_warps; }
  /// Scores and sums have this type.
  DType sum_dtype() const { return computed_dtype(dtype); }
  ptxgen::Type sum_type() const { return carried_type(dtype); }

  /// Without wgmma, rows have a vector of padding, which puts neighbours in different banks.
  int pitch_of(int columns) const {
    return columns == 0 ? 0 : columns * bytes_of(dtype) + kVectorBytes;
  }
  int queries_bytes() const { return tile_rows() * pitch_of(depth); }
  int stage_bytes() const { return tile_keys * (pitch_of(depth) + pitch_of(width)); }
  /// A partial result is a row's sums, and then its peak and its total weight.
  int partial_bytes() const { return width * bytes_of(sum_dtype()) + kVectorBytes; }
  /// The warps' partial results take the place of the factors in the end.
  int staged_bytes() const {
    return std::max(queries_bytes() + stages * stage_bytes(),
                    warps() * kWarpRows * partial_bytes());
  }
};

/// An array's strides are along its last two axes, from head to head of those that share keys, and
/// then along the batch. Keys and values have keys on the first of those, and so have the arrays of
/// the scores. All others have rows on the second.
template <class Side>
struct Parameters {
  using Word = typename Side::Word;
  using Divisor = typename Side::Divisor;

  static constexpr size_t kHeadAxis = 2;
  static constexpr size_t kFirstBatchAxis = 3;

  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    for (size_t i = 0; spec.core == Core::wgmma && i < maps.size(); ++i)
      side.tensor_map(i, maps[i]);
    if (spec.is_split || spec.core == Core::wgmma) side.split_scratch(tickets, partials);
    side.word("rows", Type::u32, rows);
    side.word("keys", Type::u32, keys);
    side.word("depth", Type::u32, depth);
    side.word("columns", Type::u32, columns);
    side.word("row_tiles", Type::u32, row_tiles);
    side.word("key_tiles", Type::u32, key_tiles);
    side.word("work_tiles", Type::u32, work_tiles);
    side.word("blocks", Type::u32, blocks);
    side.divisors("splits_", 32, {&splits, 1});
    side.divisors("heads_", 32, {&heads, 1});
    side.divisors("section_", 32, section);
    side.divisors("batch_", 32, std::span(batch).first(spec.batch_rank - 1U));
    side.scalars();
    side.arrays(kFirstBatchAxis + spec.batch_rank, 64);
  }

  std::array<Word, 3> maps;
  Word tickets;
  Word partials;
  Word rows;
  Word keys;
  Word depth;
  Word columns;
  Word row_tiles;
  Word key_tiles;
  /// A work tile is one tile of rows of one matrix.
  Word work_tiles;
  Word blocks;
  Divisor splits;
  /// So many neighbouring rows are of one query.
  Divisor heads;
  /// The batch is done in sections whose keys fit the L2 cache. These count a section's matrices,
  /// and its work tiles.
  std::array<Divisor, 2> section;
  std::array<Divisor, kMaxRank - 1> batch;
};

/// Returns true if the node is `select(visible, score, -inf)`, and no product goes into `visible`.
bool is_masked(const Graph& graph, NodeId scores);

/// The graph has an `attention` node, its logsumexp or both.
ptxgen::Kernel emit_wgmma(std::string name, const Graph& graph, const Spec& spec);
ptxgen::Kernel emit_staged(std::string name, const Graph& graph, const Spec& spec);

/// Returns the shared memory of the wgmma kernel, with room for its alignment.
int wgmma_shared_bytes(const Spec& spec);

}  // namespace ocblas::templates::attention
