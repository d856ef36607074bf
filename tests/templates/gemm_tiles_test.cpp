// Every tile that the planner can pick. Small shapes on a real GPU reach few of them, so the cases
// are searched for, which also keeps tuning from moving a case off what it covers.

#include <gmock/gmock.h>

#include <bit>
#include <list>
#include <map>

#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/tma.hpp"
#include "support/environment.hpp"
#include "support/guarded_array.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/gemm_cases.hpp"

namespace ocblas::test::gemm_tiles_test {
namespace {

namespace gemm = templates::gemm;
using Cases = std::map<std::string, GemmCase>;
using Tiles = std::vector<std::string>;
using Element = std::function<double(int64_t row, int64_t column)>;

/// Of many drawn cases, the one with the least work for each tile.
Cases cheapest_by_tile(bool is_split, bool uses_tma, int draws,
                       const std::function<GemmCase(std::mt19937&)>& draw) {
  const auto work = [](const GemmCase& x) { return x.a.rows * x.b.columns * (x.a.columns + 512); };
  std::mt19937 random(1);
  Cases cases;
  for (int i = 0; i < draws; ++i) {
    const GemmCase own = draw(random);
    const gemm::Spec spec = own.plan().spec();
    if (spec.is_split != is_split || spec.uses_tma != uses_tma) continue;
    const std::string tile = format_text("{} {}x{}{}", name_of(spec.core), spec.tile_m, spec.tile_n,
                                         spec.cluster_blocks > 1 ? " cluster" : "");
    GemmCase& best = cases.try_emplace(tile, own).first->second;
    if (work(own) < work(best)) best = own;
  }
  return cases;
}

Tiles tiles_of(const Cases& cases) {
  Tiles tiles;
  for (const auto& [tile, own] : cases) tiles.push_back(tile);
  return tiles;
}

/// Line by line.
Doubles elements_of(const MatrixShape& shape, const Element& element) {
  Doubles values;
  for (int64_t line = 0; line < shape.lines(); ++line) {
    for (int64_t i = 0; i < shape.length(); ++i)
      values.push_back(shape.is_column_major ? element(i, line) : element(line, i));
  }
  return values;
}

void expect_elements(const Doubles& got, const MatrixShape& shape, const Element& element) {
  const Doubles exact = elements_of(shape, element);
  ASSERT_EQ(got.size(), exact.size());
  for (size_t i = 0; i < got.size(); ++i) {
    if (got[i] == exact[i]) continue;
    ASSERT_EQ(got[i], shape.format.decode(shape.format.encode_double(exact[i])))
        << shape.format.name << " element " << i << " in lines of " << shape.length();
  }
}

/// The simulator traps a read of what nothing wrote, so the gaps between lines are left so.
class SimulatedProduct {
 public:
  explicit SimulatedProduct(const GemmCase& own) : case_(own) {}

  void expect_exact() {
    const std::array exact{ExactProduct(case_.a.columns, 0), ExactProduct(case_.a.columns, 1)};
    std::vector addresses{upload(case_.a, std::bind_front(&ExactProduct::a, exact.data()))};
    for (size_t i = 0; i < case_.products; ++i)
      addresses.push_back(upload(case_.b, std::bind_front(&ExactProduct::b, &exact[i])));
    for (const MatrixShape& output : case_.outputs) addresses.push_back(allocate(output));
    run(addresses);
    for (size_t i = 0; i < case_.products; ++i) {
      expect_elements(download(case_.outputs[i], addresses[1 + case_.products + i]),
                      case_.outputs[i], std::bind_front(&ExactProduct::sum, &exact[i]));
    }
  }

 private:
  void run(const std::vector<uint64_t>& addresses) {
    const gemm::Plan plan = case_.plan();
    graph::Graph graph;
    for (size_t i = 0; i < case_.products; ++i) {
      graph.store(format_text("out{}", i),
                  graph.array(format_text("sum{}", i), plan.spec().accumulator_dtype()));
    }
    templates::KernelArguments arguments{};
    std::vector<templates::MapArgument> maps;
    plan.write(arguments, {}, maps);
    for (size_t i = 0; i < addresses.size(); ++i)
      arguments.address(i) += addresses[plan.view_of(i)];

    const Bytes zeros(4 * templates::kMaxTickets);
    const uint64_t tickets = memory_.allocate(zeros.size()).value();
    memory_.write(tickets, zeros.data(), zeros.size(), false);
    if (const std::optional<size_t> place = arguments.layout().tickets) {
      arguments.all()[*place] = tickets;
      arguments.all()[*place + 1] = memory_.allocate(plan.partial_bytes()).value();
    }
    for (size_t i = 0; i < maps.size(); ++i) {
      const auto words = arguments.all().subspan(i * ptxgen::kTensorMapWords);
      ptxgen::sim::encode(maps[i].map, arguments.address(maps[i].array),
                          words.first<ptxgen::kTensorMapWords>());
    }
    simulate(emit("gemm", graph, plan.spec()),
             {.blocks = static_cast<uint32_t>(plan.blocks()), .arguments = arguments.all()},
             memory_);
    Bytes left(zeros.size());
    memory_.read(tickets, left.data(), left.size(), false);
    EXPECT_TRUE(left == zeros) << "a ticket was left";
  }

  using Bytes = std::vector<uint8_t>;

  static size_t bytes_in(const MatrixShape& shape, int64_t elements) {
    return static_cast<size_t>(elements * shape.format.bytes);
  }

  uint64_t allocate(const MatrixShape& shape) {
    return memory_.allocate(bytes_in(shape, (shape.lines() - 1) * shape.step() + shape.length()))
        .value();
  }

  uint64_t upload(const MatrixShape& shape, const Element& element) {
    Bits bits;
    for (const double value : elements_of(shape, element))
      bits.push_back(shape.format.encode_double(value));
    const Bytes bytes = to_bytes(shape.format.bytes, bits);
    const uint64_t address = allocate(shape);
    for (int64_t line = 0; line < shape.lines(); ++line) {
      memory_.write(address + bytes_in(shape, line * shape.step()),
                    &bytes[bytes_in(shape, line * shape.length())], bytes_in(shape, shape.length()),
                    false);
    }
    return address;
  }

  /// Of a dense array.
  Doubles download(const MatrixShape& shape, uint64_t address) const {
    Bytes bytes(bytes_in(shape, shape.rows * shape.columns));
    memory_.read(address, bytes.data(), bytes.size(), false);
    Doubles values;
    for (const uint64_t bits : from_bytes(shape.format.bytes, bytes))
      values.push_back(shape.format.decode(bits));
    return values;
  }

  const GemmCase& case_;
  ptxgen::sim::GlobalMemory memory_;
};

struct Family {
  std::string name;
  int sm;
  Format format;
  Tiles tiles;
  templates::Math math = templates::Math::accurate;
  bool uses_tma = false;
};

const Tiles kFma{"fma 128x256", "fma 128x128", "fma 128x64", "fma 64x64",
                 "fma 32x32",   "fma 16x256",  "fma 16x64"};
// Two stages of 16x256 do not fit sm_75, which alone multiplies f64 so.
const Tiles kF64Fma{"fma 64x64"};
const Tiles kMma{"mma 128x128", "mma 128x64", "mma 64x128", "mma 64x64",
                 "mma 64x32",   "mma 32x64",  "mma 32x32",  "mma 16x64"};
const Tiles kF64Mma{"mma 128x64", "mma 64x64", "mma 32x32", "mma 16x32"};
const Tiles kF64Tma{"mma 128x128", "mma 128x64", "mma 64x128", "mma 64x64", "mma 64x32",
                    "mma 32x128",  "mma 32x64",  "mma 32x32",  "mma 16x64", "mma 16x32"};
const Tiles kBf16x6{"bf16x6 128x128", "bf16x6 128x64", "bf16x6 64x128", "bf16x6 64x64",
                    "bf16x6 32x128",  "bf16x6 32x64",  "bf16x6 16x128", "bf16x6 16x64"};

Tiles with_widest(Tiles tiles) {
  tiles.emplace_back("mma 128x256");
  return tiles;
}

using SimulatedTiles = testing::TestWithParam<std::tuple<Family, size_t, bool>>;

TEST_P(SimulatedTiles, AreExact) {
  const Family& family = std::get<0>(GetParam());
  const size_t products = std::get<1>(GetParam());
  ptxgen::Target target = ptxgen::find_target(family.sm).value();
  if (!family.uses_tma) target.features &= ~uint32_t{ptxgen::kWgmma};
  const Cases cases =
      cheapest_by_tile(std::get<2>(GetParam()), family.uses_tma, 4000, [&](std::mt19937& random) {
        const int64_t m = one_of(random, {13, 29, 61, 125, 251});
        const int64_t n = one_of(random, {29, 60, 61, 124, 125, 252, 253, 509});
        const int64_t k = one_of(random, {70, 104, 141, 203, 296, 411, 603});
        const auto factor = [&](int64_t rows, int64_t columns) {
          return MatrixShape{family.format, rows, columns, random() % 2 == 0,
                             one_of(random, {1, 8})};
        };
        const MatrixShape output{family.format.bytes == 8 ? kF64 : kF32, m, n};
        return GemmCase{factor(m, k),
                        factor(k, n),
                        products,
                        {},
                        std::vector(products, output),
                        {target, static_cast<int>(one_of(random, {1, 2, 3, 4, 8})), family.math}};
      });
  // A second product or a split of k rules some tiles out.
  EXPECT_THAT(tiles_of(cases), testing::IsSubsetOf(family.tiles));
  const bool is_plain = products == 1 && !std::get<2>(GetParam());
  EXPECT_GE(cases.size(), is_plain ? family.tiles.size() : (family.tiles.size() + 4) / 5)
      << testing::PrintToString(tiles_of(cases));
  for (const auto& [tile, own] : cases) {
    SCOPED_TRACE(tile + ": " + own.text());
    EXPECT_NO_THROW(SimulatedProduct(own).expect_exact());
  }
}

INSTANTIATE_TEST_SUITE_P(
    Gemm, SimulatedTiles,
    testing::Combine(
        testing::Values(
            Family{"Sm75F16", 75, kF16, kMma}, Family{"Sm75Bf16", 75, kBf16, kFma},
            Family{"Sm75F64", 75, kF64, kF64Fma}, Family{"Sm80F16", 80, kF16, with_widest(kMma)},
            Family{"Sm80F32", 80, kF32, kFma},
            Family{"Sm80Tf32", 80, kF32, with_widest(kMma), templates::Math::tf32},
            Family{"Sm80F64", 80, kF64, kF64Mma}, Family{"Sm90Bf16", 90, kBf16, with_widest(kMma)},
            Family{"Sm90F64", 90, kF64, kF64Mma}, Family{"Sm90F64Tma", 90, kF64, kF64Tma, {}, true},
            Family{"Sm90F32", 90, kF32, kBf16x6, {}, true}),
        testing::Values<size_t>(1, 2), testing::Bool()),
    [](const testing::TestParamInfo<SimulatedTiles::ParamType>& own) {
      return std::get<0>(own.param).name + (std::get<1>(own.param) == 2 ? "Pair" : "") +
             (std::get<2>(own.param) ? "Split" : "");
    });

// With so many splits, the merge takes two rounds. The second case splits only its last wave.
TEST(SimulatedSplits, AreExact) {
  const ptxgen::Target target = ptxgen::find_target(80).value();
  const GemmCase deep{{kF16, 13, 40'000}, {kF16, 40'000, 24}, 1, {},
                      {{kF32, 13, 24}},   {target, 108}};
  EXPECT_GT(deep.plan().tiling().merges(), 1);
  SimulatedProduct(deep).expect_exact();
  GemmCase last_wave{{kF32, 128, 1000},
                     {kF32, 1000, 256},
                     1,
                     {},
                     {{kF32, 128, 256}},
                     {ptxgen::find_target(90).value(), 4}};
  for (int64_t n = 320; last_wave.plan().tiling().unsplit_tiles == 0; n += 64) {
    ASSERT_LT(n, 4096);
    last_wave.b.columns = last_wave.outputs[0].columns = n;
  }
  SimulatedProduct(last_wave).expect_exact();
}

/// The outputs' formats, whether their width is odd, and whether k is split.
class WarpgroupTiles
    : public testing::TestWithParam<std::tuple<std::array<Format, 2>, bool, bool>> {
 protected:
  /// For y = x @ w + b + r; z = -y, on an H100.
  static Cases cases(int multiprocessors = 132) {
    const std::array<Format, 2> formats = std::get<0>(GetParam());
    const int64_t short_by = std::get<1>(GetParam()) ? 3 : 8;
    const Format format = formats[0].bytes == 2 ? kF16 : kBf16;
    return cheapest_by_tile(std::get<2>(GetParam()), true, 40000, [&](std::mt19937& random) {
      const auto multiple = [&](int64_t unit, int64_t most) {
        return unit * (1 + static_cast<int64_t>(random()) % most);
      };
      const int64_t m = random() % 4 == 0 ? one_of(random, {13, 29, 61})
                                          : multiple(64, one_of(random, {6, 48})) - 5;
      const int64_t n = multiple(64, one_of(random, {8, 64, m < 400 ? 520 : 64})) - short_by;
      const int64_t k = one_of(random, {200, 520, 1096, 2056, 4104, 8200, 16392});
      const auto factor = [&](int64_t rows, int64_t columns) {
        return MatrixShape{format, rows, columns, random() % 2 == 0, one_of(random, {32, 64})};
      };
      return GemmCase{factor(m, k),
                      factor(k, n),
                      1,
                      {{kF32, 1, n}, {format, m, n}},
                      {{formats[0], m, n}, {formats[1], m, n}},
                      {ptxgen::find_target(90).value(), multiprocessors}};
    });
  }
};

TEST_P(WarpgroupTiles, AreAllAmongTheCases) {
  Tiles expected;
  for (const char* tile :
       {"128x256", "128x192", "128x128", "192x192", "192x128", "64x256", "64x192", "64x128"})
    expected.push_back(format_text("wgmma {} cluster", tile));
  for (const char* tile : {"128x256", "128x192", "128x128", "128x64", "192x192", "192x128",
                           "64x256", "64x192", "64x128", "64x64", "32x64", "16x64"})
    expected.push_back(format_text("wgmma {}", tile));
  // With few rows, the planner narrows the tile before it splits k.
  for (const char* tile : {"32x256", "32x128", "16x256", "16x128"}) {
    if (!std::get<2>(GetParam())) expected.push_back(format_text("wgmma {}", tile));
  }
  const Cases all = cases();
  EXPECT_THAT(tiles_of(all), testing::UnorderedElementsAreArray(expected));
  for (const auto& [tile, own] : all) EXPECT_FALSE(own.is_repacked()) << own.text();
}

void expect_exact_through_api(const Handle& handle, const GemmCase& own) {
  const ExactProduct exact(own.a.columns, 0);
  const auto bias = [](int64_t /*row*/, int64_t column) {
    return static_cast<double>(column % 101);
  };
  const auto residual = [](int64_t row, int64_t column) {
    return static_cast<double>((row * 7 + column) % 53);
  };
  const auto unset = [](int64_t /*row*/, int64_t /*column*/) { return 0.5; };
  const std::array<Element, 6> elements{std::bind_front(&ExactProduct::a, &exact),
                                        std::bind_front(&ExactProduct::b, &exact),
                                        bias,
                                        residual,
                                        unset,
                                        unset};
  const std::array names{"x", "w", "b", "r", "y", "z"};
  std::list<GuardedArray> arrays;
  std::vector<Argument> arguments;
  for (const MatrixShape& shape : own.arrays()) {
    const size_t i = arguments.size();
    GuardedArray& array = arrays.emplace_back(handle, shape.format,
                                              Lines{shape.lines(), shape.step(), shape.length()},
                                              elements_of(shape, elements[i]));
    arguments.emplace_back(names[i], ocblas_tensor_t{array.data(),
                                                     nullptr,
                                                     0,
                                                     shape.format.dtype,
                                                     2,
                                                     {shape.rows, shape.columns},
                                                     {shape.row_stride(), shape.column_stride()}});
  }
  Expr("t = x @ w + b + r; y = t; z = -t").run(handle, arguments);
  const auto sum = [&](int64_t i, int64_t j) {
    return exact.sum(i, j) + bias(i, j) + residual(i, j);
  };
  expect_elements(arrays.back().read(), own.outputs[1],
                  [&](int64_t i, int64_t j) { return -sum(i, j); });
  arrays.pop_back();
  expect_elements(arrays.back().read(), own.outputs[0], sum);
}

// Any GPU must be right on these shapes, but only an H100 is sure to take each tile.
TEST_P(WarpgroupTiles, AreExactOnTheGpu) {
  SKIP_WITHOUT_GPU();
  const Handle handle;
  for (const auto& [tile, own] : cases()) {
    SCOPED_TRACE(tile + ": " + own.text());
    expect_exact_through_api(handle, own);
  }
}

TEST_P(WarpgroupTiles, AreExactOnTheSimulator) {
  if (!on_simulated_hopper()) GTEST_SKIP() << "needs OCBLAS_DEVICE=sim:90";
  Cases small = cases(4);
  std::erase_if(small, [](const auto& x) { return x.second.a.columns > 4104; });
  EXPECT_GE(small.size(), std::get<2>(GetParam()) ? 7 : 8);
  for (const auto& [tile, own] : small) {
    SCOPED_TRACE(tile + ": " + own.text());
    expect_exact_through_api(Handle(), own);
  }
}

// The planner pairs blocks only where there are many multiprocessors.
TEST(WarpgroupCase, IsExactInSimulatedClusters) {
  if (!on_simulated_hopper()) GTEST_SKIP() << "needs OCBLAS_DEVICE=sim:90";
  const ScopedVariable as_an_h100("OCBLAS_SIM_MULTIPROCESSORS", "132");
  for (const auto& [m, n] : {std::pair{251, 2104}, {187, 5048}}) {
    const GemmCase own{{kF16, m, 520},
                       {kF16, 520, n, m == 251},
                       1,
                       {{kF32, 1, n}, {kF16, m, n}},
                       {{kF16, m, n}, {kF32, m, n}},
                       {ptxgen::find_target(90).value(), 132}};
    EXPECT_EQ(int{own.plan().spec().cluster_blocks}, 2) << own.text();
    expect_exact_through_api(Handle(), own);
  }
}

// The GPU test's own workings, where there is no GPU.
TEST(WarpgroupCase, IsExactAtASmallSize) {
  expect_exact_through_api(Handle(), {{kF16, 13, 40, true, 32},
                                      {kF16, 40, 21, false, 32},
                                      1,
                                      {{kF32, 1, 21}, {kF16, 13, 21}},
                                      {{kF16, 13, 21}, {kF64, 13, 21}},
                                      {}});
}

INSTANTIATE_TEST_SUITE_P(Gemm, WarpgroupTiles,
                         testing::Combine(testing::Values(std::array{kF16, kF32},
                                                          std::array{kF64, kF16}),
                                          testing::Bool(), testing::Bool()),
                         [](const testing::TestParamInfo<WarpgroupTiles::ParamType>& own) {
                           const auto formats = std::get<0>(own.param);
                           return format_text("{}_{}{}{}", formats[0].name, formats[1].name,
                                              std::get<1>(own.param) ? "_odd" : "",
                                              std::get<2>(own.param) ? "_split" : "");
                         });

}  // namespace
}  // namespace ocblas::test::gemm_tiles_test
