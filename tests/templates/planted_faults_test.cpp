// Plants faults in the library's own wgmma kernel, and checks that the simulator shows each one.

#include <gmock/gmock.h>

#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/tma.hpp"
#include "ptxgen/sim/trap.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/gemm_cases.hpp"

namespace ocblas::test::planted_faults_test {
namespace {

using ptxgen::Instruction;
using ptxgen::Opcode;

// There are more steps along k than any pipeline has stages, so every stage is used again.
constexpr int64_t kM = 64;
constexpr int64_t kN = 64;
constexpr int64_t kK = 14 * 64;

struct Launch {
  ptxgen::Kernel kernel;
  uint32_t blocks;
  std::vector<uint64_t> arguments;
};

/// Plans D = A B in f16 for one multiprocessor of an sm_90. A and D lie by rows, and B by columns.
Launch plan_product(const std::array<uint64_t, 3>& addresses) {
  const GemmCase own{{kF16, kM, kK},
                     {kF16, kK, kN, true},
                     1,
                     {},
                     {{kF32, kM, kN}},
                     {ptxgen::find_target(90).value(), 1}};
  const templates::gemm::Plan plan = own.plan();
  graph::Graph graph;
  graph.store("out", graph.array("product", graph::DType::f32));
  templates::KernelArguments arguments{};
  std::vector<templates::MapArgument> maps;
  plan.write(arguments, {}, maps);
  for (size_t i = 0; i < addresses.size(); ++i) arguments.address(i) += addresses[plan.view_of(i)];
  for (size_t i = 0; i < maps.size(); ++i) {
    const auto words = arguments.all().subspan(i * ptxgen::kTensorMapWords);
    ptxgen::sim::encode(maps[i].map, arguments.address(maps[i].array),
                        words.first<ptxgen::kTensorMapWords>());
  }
  return {emit("gemm", graph, plan.spec()),
          static_cast<uint32_t>(plan.blocks()),
          {arguments.all().begin(), arguments.all().end()}};
}

class PlantedFaults : public testing::Test {
 protected:
  uint64_t upload(const std::vector<int>& values) {
    Bits bits;
    for (const int value : values) bits.push_back(kF16.encode_double(value));
    const std::vector<uint8_t> bytes = to_bytes(2, bits);
    const uint64_t address = memory_.allocate(bytes.size()).value();
    memory_.write(address, bytes.data(), bytes.size(), false);
    return address;
  }

  std::vector<int> draw(size_t count) {
    std::vector<int> values(count);
    for (int& value : values) value = static_cast<int>(random_() % 7) - 3;
    return values;
  }

  /// Runs the kernel, and returns how many results are wrong.
  int wrong_results() {
    simulate(launch_.kernel, {.blocks = launch_.blocks, .arguments = launch_.arguments}, memory_);
    std::vector<float> d(kM * kN);
    memory_.read(d_, d.data(), 4 * d.size(), false);
    int wrong = 0;
    for (size_t i = 0; i < d.size(); ++i) {
      int exact = 0;
      for (size_t k = 0; k < kK; ++k) exact += a_[i / kN * kK + k] * b_[i % kN * kK + k];
      if (d[i] != static_cast<float>(exact)) ++wrong;
    }
    return wrong;
  }

  void expect_trap(const std::string& pattern) {
    EXPECT_THAT([&] { wrong_results(); },
                testing::ThrowsMessage<ptxgen::sim::Trap>(testing::ContainsRegex(pattern)));
  }

  size_t erase_all(Opcode opcode) {
    return std::erase_if(body_, [&](const Instruction& x) { return x.opcode == opcode; });
  }

  std::mt19937 random_{1};
  std::vector<int> a_ = draw(kM * kK);
  std::vector<int> b_ = draw(kN * kK);
  ptxgen::sim::GlobalMemory memory_;
  uint64_t d_ = memory_.allocate(4 * kM * kN).value();
  Launch launch_ = plan_product({upload(a_), upload(b_), d_});
  std::vector<Instruction>& body_ = launch_.kernel.body;
};

TEST_F(PlantedFaults, NoneLeavesTheProductExact) { EXPECT_EQ(wrong_results(), 0); }

TEST_F(PlantedFaults, AMissingWaitForTheTileTraps) {
  const auto product = std::ranges::find(body_, Opcode::wgmma, &Instruction::opcode);
  const auto wait = std::ranges::find(std::reverse_iterator(product), body_.rend(),
                                      Opcode::wait_for_mbarrier, &Instruction::opcode);
  ASSERT_NE(wait, body_.rend());
  body_.erase(std::prev(wait.base()));
  expect_trap("read before its mbarrier|may still be reading|comes from stale|next phase");
}

TEST_F(PlantedFaults, AMissingWaitForTheLastWgmmaTraps) {
  ASSERT_EQ(std::erase_if(body_,
                          [](const Instruction& x) {
                            return x.opcode == Opcode::wait_for_wgmmas &&
                                   x.operands[0].payload == 0;
                          }),
            1);
  expect_trap("accumulator is touched before");
}

TEST_F(PlantedFaults, AWrongSwizzleGivesWrongResults) {
  int descriptors = 0;
  for (Instruction& x : body_) {
    if (x.opcode != Opcode::join || !x.operands[1].is_constant || x.operands[1].payload >> 30 != 1)
      continue;
    // The descriptor's top two bits then ask for a swizzle of 64 bytes, and not of 128.
    x.operands[1].payload += 1U << 30;
    ++descriptors;
  }
  ASSERT_EQ(descriptors, 2);
  EXPECT_GT(wrong_results(), kM * kN / 2);
}

// The stage before is then released while its wgmmas may still be running.
TEST_F(PlantedFaults, AnEarlyReleaseOfAStageTraps) {
  const auto wait = std::ranges::find(body_, Opcode::wait_for_wgmmas, &Instruction::opcode);
  ASSERT_NE(wait, body_.end());
  ++wait->operands[0].payload;
  expect_trap("written while a wgmma of warp . may still be reading");
}

TEST_F(PlantedFaults, AMissingWgmmaFenceTraps) {
  ASSERT_GT(erase_all(Opcode::wgmma_fence), 0);
  expect_trap("no wgmma fence");
}

TEST_F(PlantedFaults, AMissingProxyFenceTraps) {
  ASSERT_GT(erase_all(Opcode::publish_shared), 0);
  expect_trap("no proxy fence");
}

TEST_F(PlantedFaults, AStageThatIsNeverReleasedDeadlocks) {
  ASSERT_GT(erase_all(Opcode::arrive), 0);
  expect_trap("deadlock");
}

}  // namespace
}  // namespace ocblas::test::planted_faults_test
