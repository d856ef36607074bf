// These test what holds for every plan of a product.

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <set>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/gemm_cases.hpp"

namespace ocblas::test::gemm_plan_test {
namespace {

namespace gemm = templates::gemm;
using graph::DType;

/// Picks sides from 1 to 32,768 times `unit`, as many of each order of magnitude.
GemmCase random_case(std::mt19937& random, int64_t unit = 1) {
  const auto side = [&] {
    const int64_t least = int64_t{1} << random() % 15;
    return (least + static_cast<int64_t>(random()) % least + unit - 1) / unit * unit;
  };
  const int64_t m = side();
  const int64_t n = side();
  const int64_t k = side();
  const Format format = kFloatFormats[random() % kFloatFormats.size()];
  const auto factor = [&](int64_t rows, int64_t columns) {
    return MatrixShape{format, rows, columns, random() % 2 == 0, one_of(random, {1, 8, 64})};
  };
  GemmCase own{factor(m, k),
               factor(k, n),
               random() % 4 == 0 ? 2U : 1U,
               {},
               {},
               {ptxgen::kTargets[random() % 2 == 0 ? 4 : random() % ptxgen::kTargets.size()],
                static_cast<int>(one_of(random, {1, 2, 16, 46, 108, 132, 188})),
                static_cast<templates::Math>(random() % 3)}};
  own.outputs.push_back({format, m, n, random() % 4 == 0});
  if (random() % 2 == 0)
    own.outputs.push_back({kFloatFormats[random() % kFloatFormats.size()], m, n});
  return own;
}

std::vector<uint64_t> all_of(const gemm::Plan& plan) {
  templates::KernelArguments arguments{};
  std::vector<templates::MapArgument> maps;
  plan.write(arguments, {}, maps);
  std::vector<uint64_t> words(sizeof(gemm::Spec) / 8 + 1);
  std::memcpy(words.data(), &plan.spec(), sizeof(gemm::Spec));
  words.insert(words.end(), arguments.all().begin(), arguments.all().end());
  words.push_back(static_cast<uint64_t>(plan.blocks()));
  words.push_back(plan.partial_bytes());
  return words;
}

TEST(GemmPlan, DependsOnNothingButTheProblemAndTheDevice) {
  std::mt19937 random(1);
  std::vector<std::pair<GemmCase, std::vector<uint64_t>>> planned;
  for (int i = 0; i < 1000; ++i) {
    const GemmCase own = random_case(random);
    planned.emplace_back(own, all_of(own.plan()));
  }
  std::ranges::reverse(planned);
  for (const auto& [own, words] : planned) ASSERT_EQ(all_of(own.plan()), words) << own.text();
}

TEST(GemmPlan, CountsOnlyTheResidentBlocksThatSmallSharedMemoryHolds) {
  std::mt19937 random(7);
  std::set<int> counts;
  for (int i = 0; i < 300; ++i) {
    GemmCase own = random_case(random);
    // These are each multiprocessor's shared memory in KiB, and what the driver keeps of it for a
    // block.
    const auto [sm, whole, kept] = i % 2 == 0 ? std::tuple(75, 64, 0) : std::tuple(89, 100, 1);
    own.hardware.target = ptxgen::find_target(sm).value();
    const gemm::Plan plan = own.plan();
    const gemm::Spec& spec = plan.spec();
    const int resident = resident_blocks(spec, own.hardware.target);
    const int factors =
        spec.stages * (spec.tile_m + spec.tile_n) * spec.tile_k * bytes_of(spec.dtype);
    ASSERT_LE(resident * (factors + 1024 * kept), 1024 * whole) << own.text();
    if (spec.is_split) {
      ASSERT_LE(plan.blocks() - plan.tiling().unsplit_tiles,
                std::max(resident, 2) * own.hardware.multiprocessors)
          << own.text();
    }
    counts.insert(resident);
  }
  EXPECT_THAT(counts, testing::ElementsAre(1, 2, 3, 4));
}

int64_t pieces(int64_t whole, int64_t piece) { return (whole + piece - 1) / piece; }

TEST(GemmPlan, CoversTheProductWithinTheLimitsOfScratch) {
  std::mt19937 random(2);
  int split_plans = 0;
  int last_wave_plans = 0;
  for (int i = 0; i < 5000 && !HasFailure(); ++i) {
    const GemmCase own = random_case(random);
    SCOPED_TRACE(own.text());
    const gemm::Plan plan = own.plan();
    const gemm::Spec& spec = plan.spec();
    const gemm::ProblemSize& sizes = plan.sizes();
    const int64_t splits = plan.tiling().splits;
    EXPECT_EQ(std::minmax(sizes.m, sizes.n), std::minmax(own.a.rows, own.b.columns));
    EXPECT_EQ(sizes.k, own.a.columns);

    // No split of k is empty.
    const int64_t steps = pieces(sizes.k, spec.tile_k);
    EXPECT_LT((splits - 1) * pieces(steps, splits), steps);
    EXPECT_EQ(bool{spec.is_split}, splits > 1);
    const int64_t cluster = spec.cluster_blocks;
    const int64_t tiles = pieces(sizes.m, spec.tile_m * cluster) * cluster *
                          pieces(sizes.n * static_cast<int64_t>(own.products), spec.tile_n);
    // Only the tiles of the last wave are split.
    const int64_t resident = own.hardware.multiprocessors / cluster * cluster;
    const int64_t split_tiles = splits > 1 ? tiles % resident : 0;
    const int64_t work_tiles = tiles + split_tiles * (splits - 1);
    // A kernel that loads by TMA is persistent, and takes one work tile after another.
    const int64_t most_blocks = spec.uses_tma ? std::min(work_tiles, resident) : work_tiles;
    ASSERT_GT(plan.blocks(), 0);
    EXPECT_LE(plan.blocks(), most_blocks);
    EXPECT_EQ(pieces(work_tiles, plan.blocks()), pieces(work_tiles, most_blocks));

    const int64_t sums = split_tiles * splits * spec.tile_m * spec.tile_n;
    EXPECT_EQ(plan.partial_bytes(), static_cast<size_t>(sums * std::max(own.a.format.bytes, 4)));
    EXPECT_LE(plan.partial_bytes(), size_t{16} << 20);
    if (splits == 1) continue;
    ++split_plans;
    last_wave_plans += split_tiles < tiles ? 1 : 0;
    const int64_t merges = pieces(splits, plan.tiling().merged_splits());
    EXPECT_LE(split_tiles * spec.finishing_warps() * (merges + 1), templates::kMaxTickets);
  }
  EXPECT_GT(split_plans, 500);
  EXPECT_GT(last_wave_plans, 50);
}

TEST(GemmPlan, DealsAShortRowOfTilesToEveryBlock) {
  const GemmCase own{{kBf16, 300, 4096},     {kBf16, 4096, 28'672, true},           1, {},
                     {{kBf16, 300, 28'672}}, {ptxgen::find_target(90).value(), 132}};
  ASSERT_EQ(own.plan().tiling().rows, 3);
  EXPECT_EQ(own.plan().blocks(), 131);
}

TEST(GemmPlan, FitsTheTargetsSharedMemory) {
  std::mt19937 random(3);
  std::set<std::string> seen;
  for (int i = 0; i < 3000; ++i) {
    const GemmCase own = random_case(random, 8);
    const gemm::Spec spec = own.plan().spec();
    EXPECT_GE(int{spec.stages}, 2) << own.text();
    // Emitting is slow, so take each tile once, and only where memory is short or all in use.
    const bool is_tight = spec.sm == 75 || spec.sm == 86 || spec.uses_tma;
    if (!is_tight || !seen.insert(format_text("{} {} {} {} {}", spec.sm, name_of(spec.core),
                                              spec.tile_m, spec.tile_n, own.a.format.bytes))
                          .second)
      continue;
    graph::Graph graph;
    std::vector<graph::Term> sums;
    sums.reserve(own.products);
    for (size_t j = 0; j < own.products; ++j)
      sums.push_back(graph.array(format_text("sum{}", j), spec.accumulator_dtype()));
    for (size_t j = 0; const MatrixShape& output : own.outputs)
      graph.store(format_text("out{}", j++), cast(sums.front() + sums.back(), output.view().dtype));
    EXPECT_LE(emit("gemm", graph, spec).shared_bytes,
              1024U * static_cast<unsigned>(own.hardware.target.shared_kib))
        << own.text();
  }
}

TEST(GemmPlan, CopiesNoAlignedFactorOfTensorCores) {
  std::mt19937 random(4);
  for (int i = 0; i < 3000; ++i) {
    const GemmCase own = random_case(random, 64);
    // A factor in f32 may be copied in order to transpose it.
    if (own.a.format.bytes == 4) continue;
    ASSERT_FALSE(own.is_repacked()) << own.text();
  }
}

TEST(GemmPlan, TakesNoScratchForALargeAlignedProduct) {
  for (const ptxgen::Target& target : ptxgen::kTargets) {
    for (const Format& format : {kF16, kBf16, kF64}) {
      for (const int64_t side : {4096, 8192}) {
        const MatrixShape square{format, side, side};
        const GemmCase own{square, square, 1, {}, {square}, {target, 132}};
        EXPECT_EQ(own.plan().partial_bytes(), 0U) << own.text();
      }
    }
  }
}

TEST(GemmPlan, CopiesAMisalignedFactorOnlyIfTheProductIsLarge) {
  for (const int64_t side : {255, 4095}) {
    const MatrixShape square{kF16, side, side};
    const GemmCase own{square, square, 1, {}, {square}, {ptxgen::find_target(90).value(), 132}};
    EXPECT_EQ(own.is_repacked(), side == 4095);
  }
}

TEST(GemmPlan, CopiesMisalignedWeightsOnlyForManyRows) {
  for (const int sm : {80, 90}) {
    for (const int64_t rows : {2, 16, 512}) {
      // Only the weights are misaligned.
      const GemmCase own{{kF16, rows, 4096},
                         {kF16, 4096, 4095},
                         1,
                         {},
                         {{kF16, rows, 4095}},
                         {ptxgen::find_target(sm).value(), 132}};
      EXPECT_EQ(own.is_repacked(), rows == 512) << own.text();
    }
  }
}

TEST(GemmPlan, SplitsF32IntoPartsWithBoundedScratch) {
  const auto product = [](int64_t side) {
    const MatrixShape square{kF32, side, side};
    return GemmCase{square, square, 1, {}, {square}, {ptxgen::find_target(90).value(), 132}};
  };
  for (const int64_t side : {4096, 100'000}) {
    EXPECT_EQ(product(side).plan().spec().core, gemm::Core::bf16x6);
    EXPECT_FALSE(product(side).is_repacked());
    EXPECT_EQ(product(side).plan().partial_bytes(), 0U);
  }
  // A panel of the last would have too few lines.
  EXPECT_TRUE(product(7001).is_repacked());
  EXPECT_TRUE(product(8193).is_repacked());
  EXPECT_FALSE(product(200'001).is_repacked());
}

TEST(GemmPlan, OneRowOf16BitsIsASumUnlessTensorCoresAreFaster) {
  const auto is_sum = [](const MatrixShape& weights) {
    const std::array views{MatrixShape{kF16, 1, weights.rows}.view(), weights.view(),
                           MatrixShape{kF16, 1, weights.columns}.view()};
    const std::array pointers{views.data(), &views[1], &views[2]};
    return is_faster_as_reduction(gemm::Layout({views[2], weights.rows, 1, 2, pointers}));
  };
  EXPECT_FALSE(is_sum({kF16, 4096, 4096}));
  EXPECT_TRUE(is_sum({kF16, 4096, 4096, true}));
  EXPECT_TRUE(is_sum({kF16, 4096, 4095}));
  EXPECT_TRUE(is_sum({kF16, 65'536, 64}));
}

TEST(GemmPlan, LoadsNoRunThatReachesPastADenseFactor) {
  const auto one_row = [](int64_t k) {
    return GemmCase{{kF16, 1, k}, {kF16, k, 32768},   1,
                    {},           {{kF16, 1, 32768}}, {ptxgen::find_target(80).value(), 108}};
  };
  EXPECT_TRUE(one_row(4096).plan().spec().a_has_vectors);
  EXPECT_FALSE(one_row(4095).plan().spec().a_has_vectors);
  EXPECT_FALSE(one_row(4095).is_repacked());
}

TEST(GemmPlan, CopiesAFactorIntoLittleMoreThanItsOwnSize) {
  const auto batch_of = [](DType dtype, int64_t count, int64_t rows, int64_t columns) {
    return graph::View{
        0, dtype, 3, {columns, rows, count}, {1, rows == 1 ? 0 : columns, rows * columns}};
  };
  const auto matrix = [](DType dtype, int64_t rows, int64_t columns) {
    return graph::View{0, dtype, 2, {columns, rows}, {1, columns}};
  };
  const auto copied = [](int sm, const std::array<graph::View, 3>& views, size_t factor) {
    const std::array pointers{views.data(), &views[1], &views[2]};
    const auto copy = repacked(gemm::Problem{views[2], 4096, 1, 2, pointers}, factor,
                               {ptxgen::find_target(sm).value(), 132});
    int64_t last = -1;
    for (size_t axis = 0; copy && axis < copy->rank; ++axis)
      last = std::max(last, copy->sizes[axis] * copy->strides[axis]);
    return last;
  };
  const graph::View rows = batch_of(DType::f32, 4096, 1, 4096);
  EXPECT_LE(copied(90, {rows, matrix(DType::f32, 4096, 4096), rows}, 0), rows.count());
  const graph::View thin = batch_of(DType::bf16, 4096, 4096, 3);
  EXPECT_LE(
      copied(80, {matrix(DType::bf16, 64, 4096), thin, batch_of(DType::bf16, 4096, 64, 3)}, 1),
      3 * thin.count());
}

using Dimensions = std::initializer_list<int64_t>;

std::string log_of_product(const char* level, Dimensions x, Dimensions w, Dimensions y) {
  const ScopedVariable variable("OCBLAS_LOG", level);
  testing::internal::CaptureStderr();
  const Handle handle;
  const Buffer<float> ones(handle, std::vector<float>(128, 1));
  Buffer<float> result(handle, std::vector<float>(15));
  Expr("y = x @ w")
      .run(handle, {{"x", Tensor(ones, x)}, {"w", Tensor(ones, w)}, {"y", Tensor(result, y)}});
  return testing::internal::GetCapturedStderr();
}

TEST(GemmPlan, IsLoggedAtDebugLevel) {
  const auto logged = [](const char* level) {
    return log_of_product(level, {3, 7}, {7, 5}, {3, 5});
  };
  EXPECT_THAT(logged("debug"), testing::ContainsRegex(
                                   "product 3 x 5 x 7 of f32, batch 1: fma, tile [0-9]+ x [0-9]+ x "
                                   "[0-9]+, stages [0-9]+, cluster 1, split-k 1"));
  EXPECT_THAT(logged("info"), testing::Not(testing::HasSubstr("product")));
  EXPECT_EQ(logged(""), "");
}

TEST(GemmPlan, OneRowIsASumUnlessABatchSharesTheMatrix) {
  const auto logged = [](int64_t rows_of_x, int64_t matrices) {
    return log_of_product("debug", {rows_of_x, 1, 7}, {matrices, 7, 5}, {rows_of_x, 1, 5});
  };
  EXPECT_THAT(logged(1, 1), testing::HasSubstr("product 1 x 5 x 7 of f32, batch 1: reduction_"));
  EXPECT_THAT(logged(3, 3), testing::HasSubstr("product 1 x 5 x 7 of f32, batch 3: reduction_"));
  EXPECT_THAT(logged(3, 1), testing::HasSubstr("product 3 x 5 x 7 of f32, batch 1: fma"));
}

}  // namespace
}  // namespace ocblas::test::gemm_plan_test
