#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// These numbers were tuned on an H100 80GB HBM3 with driver 580, and every GPU uses them. Each
/// section names the groups of scripts/bench that measure it. No result's accuracy depends on them.
namespace ocblas::templates::h100 {

/// The groups `bandwidth`, `fused`, `transposed` and `new-expressions` measure these. Fused kernels
/// run at the memory's limit, where cache hints and other block shapes gain nothing.
namespace elementwise {

inline constexpr uint16_t kBlockThreads = 256;

/// Single elements need several loads in flight to fill the memory's pipes.
inline constexpr uint16_t kScalarBlockThreads = 128;
inline constexpr uint8_t kScalarLoads = 4;
inline constexpr uint8_t kNarrowScalarLoads = 8;

/// Large blocks keep each array's accesses together, which gains about half a percent with several
/// streams. They overlap memory with arithmetic less well, and leave a thread only 64 registers.
inline constexpr uint16_t kLargeBlockThreads = 1024;
inline constexpr int64_t kLargeBlockElements = 1 << 24;
inline constexpr int kLargeBlockStreams = 3;
inline constexpr int kLargeBlockCostPerByte = 4;
inline constexpr int kLargeBlockCost = 100;

/// A thread of a tiled kernel takes so many elements, or fewer if they are single or wide.
inline constexpr int kTiledElements = 16;

/// These count instructions. The driver takes about 12 ms for a kernel, and 4 more for each 100
/// instructions. A loop has instructions of its own.
inline constexpr size_t kStraightBudget = 232;
inline constexpr size_t kIterationBudget = 160;
/// A gather's elements share their index work only in straight-line code, so that may be longer.
inline constexpr int kIndexedBudget = 4096;
/// In a large, light gather a thread takes two vectors, since each must first wait for its index.
/// Rotary embedding and dropout are past this cost, and lose 5% that way.
inline constexpr int64_t kManyIndexedElements = 1 << 21;
inline constexpr int kLightIndexedCost = 64;

/// This gives a named operation's vectors for each thread, by the type of its arrays.
struct Unrolling {
  std::string_view operation;
  uint8_t f32;
  uint8_t f64;
  uint8_t narrow;
  /// A kernel with one vector for each thread has kBlockThreads instead.
  uint16_t block_threads = 128;
};

/// One vector for each thread reaches the memory's speed and compiles soonest. These operations do
/// so much arithmetic that they need more loads in flight, and more elements to share their set-up.
inline constexpr auto kUnrolled = std::to_array<Unrolling>({
    {"sin", 1, 2, 1},
    {"cos", 1, 2, 1},
    {"tan", 1, 2, 2, 512},
    {"erfc", 1, 8, 1},
    {"gelu_erf", 1, 8, 1},
    {"softplus", 1, 2, 1},
    {"mish", 2, 2, 1},
    {"pow", 2, 2, 1},
    {"pow_scalar", 4, 2, 2},
    {"powi", 4, 2, 2},
    {"gelu_backward", 2, 2, 1},
    {"silu_backward", 1, 2, 1},
});

}  // namespace elementwise

/// The groups `rows`, `sums`, `small-reductions` and `gemv` measure these. Sums along a middle axis
/// run at the memory's limit, where neither block shapes nor cache hints move them by 0.5%.
/// Fewer or packed parameters do not shorten a small call's launch.
namespace reduce {

inline constexpr int kSmallBlockThreads = 128;
inline constexpr int kBlockThreads = 256;
inline constexpr int kWideBlockThreads = 512;

/// With so many registers of a row in each thread, two wide blocks fit a multiprocessor.
inline constexpr int kHeldWords = 32;
/// A thread takes no more elements at a time than make so many instructions, for the compile time.
inline constexpr int kMostInstructions = 8192;

/// A thread takes so many vectors of a row, or twice as many of single elements or of a long row.
inline constexpr int kVectorsPerThread = 4;
inline constexpr int64_t kLongRowVectors = 1024;

/// With fewer threads for each multiprocessor, rows are spread wider, which shortens a small call.
inline constexpr int64_t kFewestThreads = 64;
/// With so many threads for each multiprocessor, each may keep a short row to itself.
inline constexpr int64_t kEnoughThreads = 512;

/// A call with at most so many vectors is bound by latency, and not by memory.
inline constexpr int64_t kSmallCallVectors = 1 << 17;

/// Prefetches run so far ahead for each multiprocessor. Four times as far overflows the cache.
inline constexpr int64_t kPrefetchBytes = 32 << 10;

/// Rows along memory are split into so many blocks for each multiprocessor.
inline constexpr int64_t kSplitBlocks = 16;
/// Rows across memory are split into one wave of so many blocks for each multiprocessor. A part of
/// a wave, or a wave and a bit, leaves memory idle.
inline constexpr int kResidentBlocks = 4;

/// Past so many vectors in a block's rows, a few blocks are slower than a launch for each pass.
inline constexpr int64_t kSeparatePassVectors = 1 << 16;

}  // namespace reduce

/// The groups from `gemm` to `epilogues` measure these, but for `tiny-batches`.
///
/// These are no faster: clusters of four, tiles of 224 or 160 columns, cache hints, and starting or
/// prefetching for the next kernel early. For few rows, neither are two blocks to a multiprocessor
/// or filling several stages at once. Large products run at the card's power limit, so other tiles,
/// orders of tiles and cache hints do not make an epilogue faster than the plain product.
namespace gemm {

struct Tile {
  int m;
  int n;
  int warps_m;
  int warps_n;
  /// The pipeline has so many stages, if they fit.
  int stages = 12;
};

// clang-format off
inline constexpr auto kWgmmaTiles = std::to_array<Tile>({
    {128, 256, 8, 1}, {128, 192, 8, 1}, {128, 128, 8, 1}, {128, 64, 8, 1},
    {192, 192, 12, 1}, {192, 128, 12, 1},
    {64, 256, 4, 1}, {64, 192, 4, 1}, {64, 128, 4, 1}, {64, 64, 4, 1},
    {32, 256, 4, 1}, {32, 128, 4, 1}, {32, 64, 4, 1},
    {16, 256, 4, 1}, {16, 128, 4, 1}, {16, 64, 4, 1}});
inline constexpr auto kBf16x6Tiles = std::to_array<Tile>({
    {128, 128, 8, 1}, {128, 64, 8, 1}, {64, 128, 4, 1}, {64, 64, 4, 1},
    {32, 128, 4, 1}, {32, 64, 4, 1}, {16, 128, 4, 1}, {16, 64, 4, 1}});
inline constexpr auto kMmaTiles = std::to_array<Tile>({
    {128, 256, 2, 4, 3}, {128, 128, 2, 2, 3}, {128, 64, 2, 2, 4}, {64, 128, 2, 2, 4}, 
    {64, 64, 2, 2, 4}, {64, 32, 2, 2, 5}, {32, 64, 2, 2, 5}, {32, 32, 2, 2, 4}, {16, 64, 1, 4, 4}});
inline constexpr auto kFmaTiles = std::to_array<Tile>({
    {128, 256, 2, 4, 4}, {128, 128, 2, 2, 4}, {128, 64, 2, 2, 3}, {64, 64, 2, 2, 3},
    {32, 32, 1, 2, 4}, {16, 256, 1, 4, 3}, {16, 64, 1, 2, 4}});
/// Accumulators in f64 take twice the registers.
inline constexpr auto kF64TmaTiles = std::to_array<Tile>({
    {128, 128, 4, 2}, {128, 64, 4, 2}, {64, 128, 2, 4}, {64, 64, 2, 4}, {64, 32, 4, 2}, {32, 128, 1, 8}, {32, 64, 2, 4},
    {32, 32, 2, 2}, {16, 64, 1, 4}, {16, 32, 1, 4}});
inline constexpr auto kF64MmaTiles = std::to_array<Tile>({
    {128, 64, 2, 2, 3}, {64, 64, 2, 2, 3}, {32, 32, 2, 2, 4}, {16, 32, 1, 4, 4}});
inline constexpr auto kF64FmaTiles = std::to_array<Tile>({{64, 64, 2, 2, 3}, {16, 256, 1, 4, 3}});
/// Without TMA, a structured factor passes through registers, so a tile has few of its rows.
inline constexpr auto kF64StructuredTiles = std::to_array<Tile>({
    {64, 64, 2, 2, 3}, {32, 64, 1, 4, 4}, {32, 32, 2, 2, 4}, {16, 32, 1, 4, 4}});
inline constexpr auto kCf32Bf16x6Tiles = std::to_array<Tile>({
    {128, 64, 8, 1}, {64, 64, 4, 1}, {32, 64, 4, 1}, {16, 64, 4, 1}});
inline constexpr auto kCf32FmaTiles = std::to_array<Tile>({
    {64, 64, 2, 2, 3}, {32, 32, 1, 2, 4}, {16, 64, 1, 2, 4}});
inline constexpr auto kCf64TmaTiles = std::to_array<Tile>({
    {128, 64, 4, 2}, {64, 64, 2, 4}, {64, 32, 4, 2}, {16, 64, 2, 4}, {16, 32, 1, 4}});
/// A tile of 64 by 64 is no faster.
inline constexpr auto kCf64MmaTiles = std::to_array<Tile>({
    {32, 64, 1, 4, 4}, {32, 32, 2, 2, 4}, {16, 32, 1, 4, 4}});
inline constexpr auto kCf64FmaTiles = std::to_array<Tile>({{32, 32, 1, 2, 4}, {16, 64, 1, 2, 4}});
// clang-format on

/// With so many whole waves of tiles, the last one is not worth a kernel that can split it.
inline constexpr int64_t kUnsplitWaves = 8;
/// A merge takes up to so many splits of k in one round.
inline constexpr int64_t kMostMergedSplits = 12;
/// A band of tiles has so many rows. The tiles in work at one time then cover about a square of D.
inline constexpr int kBandRows = 2048;
inline constexpr int kTriangleBands = 16;

/// A product is worth one more launch, to repack a factor, from so many multiply-adds on.
inline constexpr double kRepackedMultiplyAdds = 1 << 26;
/// To be transposed for FMA, each element of a factor must also be used so many times.
inline constexpr int64_t kFmaRepackedUses = 2048;
/// A larger copy is made in panels. Thinner panels would not keep the tensor cores busy, and the
/// limit on their number keeps a plan small.
inline constexpr int64_t kMostRepackedBytes = 240 << 20;
inline constexpr int64_t kLeastPanelLines = 512;
inline constexpr int64_t kMostPanels = 128;
/// Aligning a factor to the cache's lines must bring the modelled time under this share.
inline constexpr double kAlignedShare = 0.93;

/// These are the cycles of the model in gemm/planning/cost.cpp. They were fitted to thousands of
/// timings of 400 shapes, over which the model's pick is on average 2% slower than the best.
namespace cycles {

/// Each kind of kernel has its own figures.
struct Kernel {
  double start;
  /// These two are for each work tile, and for each of its elements in the epilogue.
  double wave;
  double element;
  // These are for a step, a multiply-add in it, and an element read from shared memory.
  double step;
  double multiply_add;
  double shared_element;
  /// One warp alone on each scheduler leaves gaps, and is slower by this share.
  double lone_warp;
  /// Without TMA, a load takes so long to arrive.
  double latency;
  double l2_request;
  /// This is for each element of a factor that has no vectors.
  double single_element;
  // These are for merging the splits of k.
  double merge;
  double merge_element;
  double merge_column;
};

// clang-format off
inline constexpr Kernel kWgmma{3480, 251, 0.1, 57.8, 0.000386, 0.0161, 0.0821, 0, 0.016, 0, 1560, 0.128, 3.51};
inline constexpr Kernel kBf16x6{3490, 659, 0.133, 145, 0.00327, 0.169, 0.194, 0, 0.0213, 0, 698, 0.194, 4.98};
inline constexpr Kernel kF64Tma{3290, 321, 0.18, 89.4, 0.00591, 0.0247, 0.439, 0, 0.0166, 0, 1430, 0.605, 2.64};
inline constexpr Kernel kF64Mma{2930, 141, 0.398, 53.7, 0.00614, 0.0238, 0.465, 1050, 0.0124, 0.0709, 1670, 0.504, 2.37};
inline constexpr Kernel kMma{3290, 377, 0.288, 7.19, 0.000411, 0.00927, 2.08, 839, 0.0186, 0.108, 2030, 0.0165, 2.02};
inline constexpr Kernel kFma{3340, 45, 0.202, 75.6, 0.0111, 0.0298, 0.121, 1410, 0.026, 0.0333, 1650, 0.263, 0.362};
// clang-format on

inline constexpr double kClusterStart = 26.3;
inline constexpr double kPeerWait = 34.3;
inline constexpr double kLonePeerWait = 77.7;

// A line across two of the cache's lines, or across sectors, takes so many more requests.
inline constexpr double kStraddledLine = 0.533;
inline constexpr double kStraddledSector = 0.786;
inline constexpr double kReadByte = 0.000507;
inline constexpr double kWrittenByte = 0.000632;
/// With few rows, memory slows by this share for each line that is read side by side.
inline constexpr double kConcurrentLine = 2.51e-06;
/// A step of FMA takes only a part of each line of a B that lies along k, which slows memory so.
inline constexpr double kNarrowRead = 0.876;

inline constexpr double kMergeContention = 0.00203;
inline constexpr double kSecondMerge = 2500;

/// Splitting the last wave must gain this much to be worth its scratch. It must gain more where its
/// blocks start together with the others, since they are then placed unevenly.
inline constexpr double kSplitLastWave = 1.02;
inline constexpr double kUnevenLastWave = 1.15;

/// A longer product holds the card at its power limit, where a cluster's shared loads save time,
/// and f64 is faster without TMA. Clusters, mma's depth of 16 and larger tiles do not help f64
/// there.
inline constexpr double kPowerLimited = 3e6;
inline constexpr double kClusterPower = 0.96;
inline constexpr double kF64TmaPower = 1.1;

inline constexpr double kCopyLaunch = 4000;
inline constexpr double kCopyByte = 1.4e-3;

}  // namespace cycles
}  // namespace gemm

/// The group `tiny-batches` measures these.
namespace tiny_gemm {

/// Fewer matrices take one wave of the tiled kernels, which serve every size.
inline constexpr int64_t kFewestMatrices = 128;
inline constexpr int kBlockThreads = 128;
/// A block aims for so much shared memory. Dense matrices of odd sizes may need more, since only
/// eight of them together end on a vector.
inline constexpr int kSharedBytes = 24 << 10;
inline constexpr int kMostSharedBytes = 63 << 10;
/// A small batch is spread over so many blocks for each multiprocessor.
inline constexpr int kFewestBlocks = 4;
/// With more multiply-adds for each element that memory moves, 16-bit factors use mma.sync.
inline constexpr int kMostFmasPerElement = 3;

}  // namespace tiny_gemm

/// benches/quantized.py measures these.
namespace scan {

inline constexpr int kBlockThreads = 256;
/// A thread takes so many vectors of a chunk, or twice as many if they are short or the row is
/// split.
inline constexpr int kVectors = 4;
inline constexpr int kMostInstructions = 4096;
/// With fewer rows for each multiprocessor, a row of more chunks than this has a block for each.
inline constexpr int64_t kFewestRows = 4;
inline constexpr int64_t kMostUnsplitChunks = 4;
/// So many warps share rows that lie across memory, unless there are threads enough without that.
inline constexpr int kAcrossWarps = 16;
inline constexpr int64_t kEnoughThreads = 512;

}  // namespace scan

/// benches/quantized.py measures these.
namespace topk {

/// A block sorts so many runs at a time, if they have so many keys.
inline constexpr int kRuns = 8;
inline constexpr int kFewestKeys = 256;
inline constexpr int kMostKeys = 2048;
/// A longer row is narrowed down by the maxima of its groups first.
inline constexpr int64_t kLongestSortedRow = 4096;
inline constexpr int kMaximaThreads = 256;
inline constexpr int kMaximaLoads = 16;
inline constexpr int kSelectionLoads = 4;

}  // namespace topk

/// benches/quantized.py measures these.
namespace prologue {

inline constexpr int kWarps = 8;
inline constexpr int kResidentBlocks = 2;
/// A lane loads so many bytes a step ahead, or twice as many of wider weights for up to 8 rows.
inline constexpr int kStepBytes = 64;
/// Larger weights gain more from loads in flight than from sharing the rows, and so always take the
/// tile of 8 rows.
inline constexpr double kLargeBytes = 100 << 20;
inline constexpr int kMostAccumulators = 32;
/// A lane has at most 2^this columns.
inline constexpr int kMostColumnBits = 3;
/// Memory is slow to give a block shorter stretches than these.
inline constexpr int64_t kFewestBytesAcross = 64;
inline constexpr int kMostInstructions = 8192;
/// With gathers, a lane has at most 2^this elements in a step, or its registers would spill.
inline constexpr int kMostGatheredBits = 6;
/// Past so many tiles of rows for weights of 16 bits, or twice as many for narrower ones, it is
/// faster to store the factor.
inline constexpr int64_t kMostRowTiles = 2;
/// A wave of blocks that fills so much of the GPU reads as fast as a whole one.
inline constexpr double kFullWave = 0.85;
/// These weigh a block's costs in bytes of weights: a byte of the other factor, its start and end,
/// a merge of splits, and each sum that it merges.
inline constexpr double kStagedByte = 0.2;
inline constexpr double kBlockBytes = 4 << 10;
inline constexpr double kMergeBytes = 32 << 10;
inline constexpr double kPartialBytes = 2;

}  // namespace prologue

/// benches/attention.py measures these.
namespace attention {

/// With fewer queries for each key head, or too few tiles for many keys, wgmma loses to split keys.
inline constexpr int64_t kFewestWgmmaQueries = 33;
inline constexpr int64_t kMostUnsplitKeys = 2048;
/// So many bytes of keys and values stay in the L2 cache while blocks work on them.
inline constexpr int64_t kCachedBytes = 16 << 20;
inline constexpr int kConsumerWarps = 8;
/// From so many keys on, narrow heads take 192 keys at a time.
inline constexpr int64_t kFewestKeysForWideTiles = 3072;
/// These are for the other kernel.
inline constexpr int kWarps = 4;
inline constexpr int kResidentBlocks = 2;
/// A split has so many tiles of keys at the least, and one block merges at most so many rows.
inline constexpr int64_t kFewestSplitTiles = 2;
inline constexpr int64_t kMostMergedRows = 1024;
inline constexpr int64_t kMostSplits = 64;

}  // namespace attention

/// The group `structured` measures these.
namespace structured {

/// A thread loads so many bytes of its row at a time.
inline constexpr int kThreadBytes = 64;
/// Chunks are made narrower until there are so many for each multiprocessor. Half of a triangle's
/// are empty.
inline constexpr int kFewestBlocks = 8;
inline constexpr int kChunkUnit = 32;
/// With more, ptxas runs out of predicates, and waits for some loads before it starts the others.
inline constexpr int kMostUpdatedColumns = 8;
inline constexpr int kMostShortStripDiagonals = 1500;
inline constexpr uint16_t kShortStripRows = 64;
inline constexpr int kMostNarrowDiagonals = 72;
inline constexpr int kNarrowSharedBytes = 44 << 10;
inline constexpr int kMostNarrowOutputs = 1024;

}  // namespace structured

/// The group `solves` measures these.
namespace substitution {

/// A hand-over between blocks takes about as long as a step, so one vector has tall blocks.
inline constexpr uint8_t kVectorRowWarps = 4;
inline constexpr uint8_t kRowWarps = 2;
inline constexpr uint8_t kColumnWarps = 4;
/// So many right-hand sides hide each other's latency.
inline constexpr uint8_t kThreadColumns = 4;
inline constexpr int kSharedBytes = 110 << 10;
/// A triangle is cut in two if it has more blocks than so many for each multiprocessor, unless its
/// order is this at most.
inline constexpr int kResidentBlocks = 2;
inline constexpr int64_t kLeastPartOrder = 128;

}  // namespace substitution

/// The group `factorizations` measures these.
namespace factorization {

inline constexpr int kPanelColumns = 8;
inline constexpr uint16_t kLeastTeam = 8;
inline constexpr uint16_t kSmallBlock = 64;
inline constexpr uint16_t kLargeTeam = 256;
inline constexpr int64_t kMostSharedSide = 128;

}  // namespace factorization

}  // namespace ocblas::templates::h100
