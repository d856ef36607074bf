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

/// A thread of a tiled kernel takes so many elements, or half as many if they are single or wide.
inline constexpr int kTiledElements = 16;

/// These count instructions. The driver takes about 12 ms for a kernel, and 4 more for each 100
/// instructions. A loop has instructions of its own.
inline constexpr size_t kStraightBudget = 232;
inline constexpr size_t kIterationBudget = 160;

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

/// The groups `gemm`, `random-gemm`, `skinny-gemm` and `epilogues` measure these.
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
};

// clang-format off
inline constexpr auto kWgmmaTiles = std::to_array<Tile>({
    {128, 256, 8, 1}, {128, 192, 8, 1}, {128, 128, 8, 1}, {128, 64, 8, 1},
    {192, 192, 12, 1}, {192, 128, 12, 1},
    {64, 256, 4, 1}, {64, 192, 4, 1}, {64, 128, 4, 1}, {64, 64, 4, 1},
    {32, 256, 4, 1}, {32, 128, 4, 1}, {32, 64, 4, 1},
    {16, 256, 4, 1}, {16, 128, 4, 1}, {16, 64, 4, 1}});
// clang-format on
inline constexpr auto kMmaTiles =
    std::to_array<Tile>({{128, 128, 2, 2}, {64, 64, 2, 2}, {16, 128, 1, 4}});
inline constexpr auto kFmaTiles = std::to_array<Tile>(
    {{128, 256, 2, 4}, {128, 128, 2, 2}, {128, 64, 2, 2}, {64, 64, 2, 2}, {16, 256, 1, 4}});
/// Accumulators in f64 take twice the registers.
inline constexpr auto kF64MmaTiles =
    std::to_array<Tile>({{128, 64, 2, 2}, {64, 64, 2, 2}, {16, 128, 1, 4}});
inline constexpr auto kF64FmaTiles = std::to_array<Tile>({{64, 64, 2, 2}, {16, 256, 1, 4}});

inline constexpr int kMostWgmmaStages = 12;
/// A band of tiles has so many rows. The tiles in work at one time then cover about a square of D.
inline constexpr int kBandRows = 2048;

/// A product is worth one more launch, to repack a factor, from so many multiply-adds on.
inline constexpr double kRepackedMultiplyAdds = 1 << 26;
/// Each element of a factor must also be used so many times, by tensor cores or by FMA.
inline constexpr int64_t kRepackedUses = 32;
inline constexpr int64_t kFmaRepackedUses = 2048;
/// Aligning a factor to the cache's lines must bring the modelled time under this share.
inline constexpr double kAlignedShare = 0.93;

/// These are the cycles of the model in gemm/cost.cpp. They were fitted to 1,000 timings, over
/// which the model's pick is on average 2% slower than the best.
namespace cycles {

inline constexpr double kStart = 2500;
inline constexpr double kClusterStart = 3400;
inline constexpr double kWave = 300;
inline constexpr double kEpilogueElement = 0.08;

// These are for one step of a warpgroup. Narrow tiles are bound by reading shared memory.
inline constexpr double kWgmmaColumn = 1.86;
inline constexpr double kWgmmaSharedLine = 1.24;
inline constexpr double kWgmmaStep = 29;
inline constexpr double kPeerWait = 12;
inline constexpr double kLonePeerWait = 80;

// A multiprocessor does so many multiply-adds in a cycle, times the factors' bytes for mma.sync.
inline constexpr double kFmaRate = 128;
inline constexpr double kMmaByteRate = 2400;
// Loading a line of a warp's tile costs as much as so many multiply-adds.
inline constexpr double kFmaLine = 4;
inline constexpr double kMmaLine = 16;
/// One warp alone on each scheduler leaves gaps, and is slower by this factor.
inline constexpr double kLoneWarp = 1.15;

inline constexpr double kL2Request = 0.0184;
// A line across two of the cache's lines, or across sectors, takes so many more requests.
inline constexpr double kStraddledLine = 0.69;
inline constexpr double kStraddledSector = 0.5;
inline constexpr double kMemoryByte = 6e-4;
/// With few rows, memory slows by this share for each line that is read side by side.
inline constexpr double kConcurrentLine = 2e-6;
inline constexpr double kLoadLatency = 1500;

// These are for merging the splits of k.
inline constexpr double kMerge = 1050;
inline constexpr double kMergeElement = 0.06;
inline constexpr double kMergeContention = 0.002;
inline constexpr double kMergeColumn = 3.5;

inline constexpr double kCopyLaunch = 4000;
inline constexpr double kCopyByte = 1.4e-3;

}  // namespace cycles
}  // namespace gemm

}  // namespace ocblas::templates::h100
