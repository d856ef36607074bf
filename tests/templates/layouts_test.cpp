// These test the strided and tiled kernels, below the checks that stand before them.

#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "compiler/inference/typing.hpp"
#include "driver/cuda/nvrtc.hpp"
#include "driver/error.hpp"
#include "graph/extract.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/cuda_printer.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "support/environment.hpp"
#include "support/ptxas.hpp"
#include "templates/common/indexing.hpp"
#include "templates/common/lower.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/plan.hpp"
#include "templates/givens/emit.hpp"

namespace ocblas::test::layouts_test {
namespace {

using namespace templates;
using graph::Graph;
using namespace templates::elementwise;
using testing::HasSubstr;
using testing::Not;

/// Every name is an array of one type, and f is a user's function that gives an f32.
Graph graph_of(const std::string& source, DType dtype) {
  const compiler::Ast program = compiler::parse(source, std::array<std::string, 1>{"f"});
  std::vector<compiler::Binding> bindings;
  bindings.reserve(program.variables.size());
  for (size_t id = 0; id < program.variables.size(); ++id) {
    bindings.push_back(
        {compiler::Binding::Kind::tensor, dtype, static_cast<compiler::VariableId>(id)});
  }
  const Graph whole =
      infer(program, {bindings, {}, nullptr, [](auto&&...) { return DType::f32; }}).graph;
  return extract(whole, whole.outputs());
}

/// The last axis comes first.
struct Layout {
  std::vector<int64_t> strides;
  uint64_t address = 1 << 20;
};

struct Planned {
  Planned(const Graph& graph, const std::vector<int64_t>& sizes, const std::vector<Layout>& layouts,
          int sm = 80) {
    std::vector<View> views(layouts.size());
    std::vector<const View*> operands;
    for (size_t i = 0; i < views.size(); ++i) {
      views[i] = {layouts[i].address, graph.dtype_of(graph.outputs()[0]), sizes.size(), {}, {}};
      std::ranges::copy(sizes, views[i].sizes.begin());
      std::ranges::copy(layouts[i].strides, views[i].strides.begin());
      operands.push_back(&views[i]);
    }
    Space space(views[graph.arrays().size()], operands);
    const Plan plan(space, {graph.arrays().size(), cost_of(graph), sm});
    spec = plan.spec();
    blocks = plan.blocks();
    plan.write(arguments, {});
    kernel = emit("layout", graph, spec);
  }

  Spec spec{};
  int64_t blocks = 0;
  KernelArguments arguments{};
  ptxgen::Kernel kernel{};
};

/// The graph has two inputs and two outputs.
std::vector<Planned> every_layout(const Graph& graph, int sm) {
  constexpr int64_t kFar = int64_t{1} << 32;
  const Layout dense{{1, 64}};
  const Layout across{{64, 1}};
  const Layout odd{{1, 64}, (1 << 20) + 8};
  const uint64_t last =
      (1 << 20) - static_cast<uint64_t>(bytes_of(graph.dtype_of(graph.outputs()[0])));
  return {{graph, {1 << 24}, {{{1}}, {{0}}, {{1}}, {{1}}}, sm},
          {graph, {4099}, {{{1}}, {{0}}, {{1}}, {{1}}}, sm},
          {graph, {64, 64}, {odd, dense, dense, dense}, sm},
          {graph, {64, 64}, {{{-1, 64}, last}, {{0, 1}}, dense, {{-1, kFar}, last}}, sm},
          {graph,
           {3, 3, 3, 3, 3},
           {{{2, 7, 0, 1, 5}}, {}, {{1, 3, 9, 27, 81}}, {{1, 3, 9, 27, 81}}},
           sm},
          {graph, {64, 64}, {across, across, dense, across}, sm},
          {graph, {63, 61}, {across, dense, dense, {{kFar, 1}}}, sm}};
}

constexpr const char* kTwoOutputs = "y = a * b + (a > 1 or 0); z = y / 3 - where(1, a, b)";

using LayoutKernels = WithPtxas;

TEST_P(LayoutKernels, AllAssembleWithoutSpills) {
  std::vector<ptxgen::Kernel> kernels;
  for (const DType dtype : {DType::u8, DType::bf16, DType::f32, DType::f64}) {
    for (Planned& planned : every_layout(graph_of(kTwoOutputs, dtype), GetParam().sm)) {
      EXPECT_EQ(may_launch_early(planned.kernel), GetParam().sm >= 90);
      planned.kernel.name += std::to_string(kernels.size());
      kernels.push_back(planned.kernel);
    }
  }
  expect_assembles(kernels);
}

TEST_P(LayoutKernels, SoDoTheRotationsOfOneThread) {
  std::vector<ptxgen::Kernel> kernels;
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const givens::Routine routine : {givens::Routine::rotg, givens::Routine::rotmg}) {
      kernels.push_back(givens::emit(
          {.sm = static_cast<uint32_t>(GetParam().sm), .routine = routine, .dtype = dtype}));
    }
  }
  expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, LayoutKernels,
                         testing::Values(*ptxgen::find_target(75), *ptxgen::find_target(90)),
                         target_name);

TEST(ElementwiseLayouts, KeepSixteenBytesAndNeverDivide) {
  const Graph graph = graph_of("y = a + b", DType::f16);
  const std::vector<Planned> plans{
      {graph, {64, 5}, {{{1, 128}}, {{1, 0}}, {{1, 64}}}},
      {graph, {64, 5, 7}, {{{-1, 64, 320}, 1022}, {{0, 1, 5}}, {{1, -448, 64}}}},
      {graph, {5, 64}, {{{64, 1}}, {{0, 1}}, {{64, 1}}}},
      {graph, {64, 72, 3}, {{{72, 1, 4608}}, {{1, 0, 0}}, {{1, 64, 4608}}}}};
  for (const Planned& planned : plans) {
    EXPECT_EQ(planned.spec.index_bits, 32);
    EXPECT_THAT(print_ptx(planned.kernel),
                testing::AllOf(HasSubstr("ld.global.v4.b32"), HasSubstr("st.global.v4.b32"),
                               Not(HasSubstr("st.global.b16")), Not(HasSubstr("div."))));
  }
  EXPECT_EQ(plans.back().spec.variant, Variant::tiled);
}

TEST(ElementwiseLayouts, MergeAxesThatFollowOn) {
  const Layout permuted{{24, 1, -6, 2}};
  const Planned planned(graph_of("y = -a", DType::f32), {5, 2, 4, 3}, {permuted, permuted});
  EXPECT_EQ(planned.spec.rank, 1);
}

TEST(FastDivisors, DivideExactlyUpToTheTopBit) {
  std::mt19937_64 random(1);
  for (const int bits : {32, 64}) {
    const uint64_t largest = ~uint64_t{0} >> (65 - bits);
    for (int trial = 0; trial < 20000; ++trial) {
      const uint64_t size =
          std::max<uint64_t>((random() & largest) >> random() % static_cast<unsigned>(bits), 1);
      const DivisorConstants axis = DivisorConstants::of(static_cast<int64_t>(size), bits);
      ASSERT_LE(axis.multiplier, 2 * largest + 1);
      for (const uint64_t n :
           {size - 1, size, largest, largest / size * size - 1, random() & largest}) {
        __extension__ using Wide = unsigned __int128;
        ASSERT_EQ(static_cast<uint64_t>(Wide{2 * n} * axis.multiplier >> bits) >> axis.shift,
                  n / size);
      }
    }
  }
}

/// The whole grid is too much to simulate, so this runs its last block, where `a` ends in 41.
void expect_last_element(int64_t rows, int64_t columns, bool transposes) {
  ptxgen::sim::GlobalMemory memory;
  const auto bytes = static_cast<size_t>(rows * columns);
  const uint64_t a = memory.allocate(bytes).value();
  const uint64_t y = memory.allocate(bytes).value();
  const Layout source = transposes ? Layout{{rows, 1}, a} : Layout{{1, 0}, a};
  const Planned planned(graph_of("y = a + 1", DType::u8), {columns, rows},
                        {source, {{1, columns}, y}});
  EXPECT_EQ(planned.spec.index_bits, bytes > INT32_MAX ? 64 : 32);

  std::vector<uint8_t> values(1 << 17, 7);
  const auto host = std::bit_cast<uint64_t>(values.data());
  const uint64_t end = a + (transposes ? bytes : static_cast<size_t>(columns));
  const auto line = static_cast<uint64_t>(transposes ? rows : columns);
  for (uint64_t k = 1; k <= (transposes ? 256 : 1); ++k) memory.copy(end - k * line, host, line);
  values[0] = 41;
  memory.copy(end - 1, host, 1);
  const auto last = static_cast<uint32_t>(planned.blocks - 1);
  simulate(planned.kernel, {.first_block = last, .arguments = planned.arguments.all()}, memory);
  memory.copy(host, y + bytes - 1, 1);
  EXPECT_EQ(values[0], 42) << rows << " " << columns << " " << transposes;
}

TEST(ElementwiseLayouts, IndexUpToAndPastThirtyTwoBits) {
  for (const int64_t rows : {32752, 32767, 32768, 65552}) {
    for (const int64_t columns : {65536, 65537}) {
      expect_last_element(rows, columns, false);
      expect_last_element(rows, columns, true);
    }
  }
}

TEST(ElementwiseLayouts, CompileWithAUsersFunctionInlined) {
  try {
    driver::cuda::Nvrtc::open();
  } catch (const driver::DeviceError& error) {
    ASSERT_FALSE(in_ci()) << error.what();
    GTEST_SKIP() << "needs NVRTC";
  }
  using Nvrtc = driver::cuda::Nvrtc;
  const std::vector<Planned> plans =
      every_layout(graph_of("y = f(a, b > 0); z = sin(y)", DType::f32), 90);
  for (ptxgen::Kernel kernel : {plans[2].kernel, plans[5].kernel}) {
    kernel.cuda_source = "float f(float x, bool flip) { return flip ? -tanhf(x) : x; }";
    EXPECT_THAT(Nvrtc::open().compile(print_cuda(kernel), 90, Nvrtc::Output::ptx),
                Not(HasSubstr("call")));
    EXPECT_THAT(Nvrtc::open().compile(print_cuda(kernel), 90, Nvrtc::Output::cubin),
                testing::StartsWith("\177ELF"));
  }
}

}  // namespace
}  // namespace ocblas::test::layouts_test
