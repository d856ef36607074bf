#include "ptxgen/sim/simulator.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cfenv>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim::simulator_test {
namespace {

constexpr int kThreads = 64;
constexpr uint32_t kBytes = 4 * kThreads;

/// A kernel of two warps, with one word of global and one of shared memory for each thread.
class Simulator : public testing::Test {
 protected:
  Value load(Value address) { return b_.load(Type::u32, 1, address)[0]; }
  void store(Value address, Value value) { b_.store(address, {&value, 1}); }

  void run(bool host_memory_allowed = false, uint32_t blocks = 1) {
    simulate(
        std::move(b_).finish(),
        {.blocks = blocks, .arguments = {&buffer_, 1}, .host_memory_allowed = host_memory_allowed},
        memory_);
  }

  void expect_trap(TrapKind kind, const std::string& message) {
    EXPECT_THAT([&] { run(); }, testing::Throws<Trap>(testing::AllOf(
                                    testing::Property(&Trap::kind, kind),
                                    testing::Property(&Trap::what, testing::HasSubstr(message)))));
  }

  std::vector<uint32_t> words() {
    std::vector<uint32_t> result(kThreads);
    memory_.copy(std::bit_cast<uint64_t>(result.data()), buffer_, kBytes);
    return result;
  }

  GlobalMemory memory_;
  uint64_t buffer_ = memory_.allocate(kBytes).value();
  Builder b_{"probe", kTargets[1], kThreads};
  Value thread_ = b_.thread_index();
  Value global_ = b_.parameter("buffer", Type::u64) + convert(Type::u64, thread_ * 4);
  Value shared_start_ = b_.shared_memory(kBytes);
  Value shared_ = shared_start_ + thread_ * 4;
  Value mirrored_ = shared_start_ + (kThreads - 1 - thread_) * 4;
};

TEST_F(Simulator, ExchangesValuesAcrossABarrier) {
  store(shared_, thread_);
  b_.barrier();
  store(global_, load(mirrored_));
  run();
  for (uint32_t i = 0; i < kThreads; ++i) EXPECT_EQ(words()[i], kThreads - 1 - i);
}

TEST_F(Simulator, RunsNestedBranchesInTheirThreadsAlone) {
  store(global_, thread_ & 0);
  b_.if_(thread_ < 40, [&] { b_.if_((thread_ & 1) == 1, [&] { store(global_, thread_); }); });
  run();
  for (uint32_t i = 0; i < kThreads; ++i) EXPECT_EQ(words()[i], i < 40 && i % 2 == 1 ? i : 0);
}

TEST_F(Simulator, ReplacesAValueInTheChosenThreadsAlone) {
  const std::array<uint32_t, 2> table{100, 200};
  const auto from_table = [&] { return std::vector{b_.look_up(Type::u32, table, thread_)}; };
  store(global_, b_.replace_if(thread_ < 2, {&thread_, 1}, from_table)[0] + thread_);
  run();
  EXPECT_THAT(words(), testing::IsSupersetOf({100, 201, 4, 126}));
}

TEST_F(Simulator, LoopsEachThreadAsOftenAsItAsks) {
  const Value zero = b_.integer(Type::u32, 0);
  // The first two swap, and the condition is the old value of the last.
  const std::array initial{zero + 100, zero + 200, zero, thread_ > 0};
  const std::vector<Value> last = b_.loop(initial, [&](const std::vector<Value>& state) {
    return Builder::Iteration{{state[1], state[0], state[2] + 1, state[2] + 1 < thread_}, state[3]};
  });
  store(global_, last[0] + last[2]);
  run();
  for (uint32_t i = 0; i < kThreads; ++i) EXPECT_EQ(words()[i], (i % 2 == 0 ? 200 : 100) + i + 1);
}

TEST_F(Simulator, ShufflesWithinAWarpByTheLowFiveBits) {
  store(global_, b_.shuffle(thread_ * 10, thread_ + 35));
  run();
  for (uint32_t i = 0; i < kThreads; ++i) EXPECT_EQ(words()[i], (i / 32 * 32 + (i + 3) % 32) * 10);
}

TEST_F(Simulator, ShufflesBothHalvesOfAWideValue) {
  const auto [low, high] = split(b_.shuffle(join(thread_, thread_ * 100), thread_ ^ 1));
  store(global_, high - low);
  run();
  for (uint32_t i = 0; i < kThreads; ++i) EXPECT_EQ(words()[i], (i ^ 1) * 99);
}

TEST_F(Simulator, GivesTicketsInTurnAndStartsAgainAfterTheLast) {
  const uint32_t zero = 0;
  memory_.write(buffer_, &zero, sizeof zero, false);
  b_.if_(thread_ == 0, [&] {
    const Value ticket = b_.take_ticket(global_, b_.integer(Type::u32, 2));
    store(global_ + convert(Type::u64, b_.block_index() * 4 + 4), ticket);
  });
  run(false, 5);
  const std::vector<uint32_t> all = words();
  EXPECT_THAT(std::vector(all.begin(), all.begin() + 6), testing::ElementsAre(2, 0, 1, 2, 0, 1));
}

TEST_F(Simulator, PrefetchesAnyAddressWithoutReadingIt) {
  b_.prefetch(global_);
  b_.prefetch(global_ + kBytes + 1);
  EXPECT_NO_THROW(run());
}

TEST_F(Simulator, TrapsAShuffleInPartOfAWarp) {
  b_.if_(thread_ != 37, [&] { store(global_, b_.shuffle(thread_, thread_)); });
  expect_trap(TrapKind::divergent_barrier, "part of a warp reached a shuffle");
}

TEST_F(Simulator, TrapsATicketThatWasNeverZeroed) {
  b_.take_ticket(global_, thread_);
  expect_trap(TrapKind::unwritten_read, "global memory");
}

TEST_F(Simulator, TrapsALookUpPastItsTable) {
  b_.look_up(Type::u32, std::array<uint32_t, 2>{}, thread_);
  expect_trap(TrapKind::out_of_bounds, "thread 2: read at offset 8 of 8 bytes of constants");
}

TEST_F(Simulator, IgnoresTheHostsRoundingMode) {
  store(global_, bitcast(Type::u32, b_.real(Type::f32, 1) + 0x1p-30));
  std::fesetround(FE_UPWARD);
  run();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(words()[0], 0x3F800000U);
}

TEST_F(Simulator, TrapsAWritePastTheEnd) {
  store(global_ + 4, thread_);
  expect_trap(TrapKind::out_of_bounds,
              "probe, block 0: thread 63: access of 4 bytes at offset 256");
}

TEST_F(Simulator, TrapsAReadBeforeTheStart) {
  load(global_ - 4);
  expect_trap(TrapKind::out_of_bounds, "offset -4");
}

TEST_F(Simulator, TrapsFreedMemory) {
  store(global_, thread_);
  memory_.release(buffer_);
  expect_trap(TrapKind::out_of_bounds, "freed");
}

TEST_F(Simulator, TrapsHostMemory) {
  std::vector<uint32_t> host(kThreads);
  buffer_ = std::bit_cast<uint64_t>(host.data());
  store(global_, thread_);
  expect_trap(TrapKind::out_of_bounds, "in no allocation");
}

TEST_F(Simulator, TrapsAnOverrunEvenWhenHostMemoryIsAllowed) {
  store(global_ + 4, thread_);
  EXPECT_THROW(run(true), Trap);
}

TEST_F(Simulator, TrapsSharedMemoryPastItsEnd) {
  store(shared_ + 4, thread_);
  expect_trap(TrapKind::out_of_bounds, "shared memory");
}

TEST_F(Simulator, TrapsAVectorThatIsAlignedOnlyToItsElements) {
  b_.if_(thread_ == 1, [&] { b_.load(Type::u32, 4, global_); });
  expect_trap(TrapKind::misaligned, "16 bytes");
}

TEST_F(Simulator, TrapsAMisalignedSharedAccess) {
  store(shared_ + 2, thread_);
  expect_trap(TrapKind::misaligned, "4 bytes");
}

TEST_F(Simulator, TrapsAReadOfPartlyWrittenGlobalMemory) {
  store(global_, convert(Type::u16, thread_));
  load(global_);
  expect_trap(TrapKind::unwritten_read, "global memory");
}

TEST_F(Simulator, TrapsAReadOfACopyOfUnwrittenMemory) {
  memory_.copy(buffer_, memory_.allocate(kBytes).value(), kBytes);
  load(global_);
  expect_trap(TrapKind::unwritten_read, "global memory");
}

TEST_F(Simulator, TrapsAReadOfUnwrittenSharedMemory) {
  load(shared_);
  expect_trap(TrapKind::unwritten_read, "shared memory");
}

TEST_F(Simulator, TrapsAReadAfterAWriteWithNoBarrierEvenWithinAWarp) {
  store(shared_, thread_);
  load(shared_start_ + (thread_ ^ 1) * 4);
  expect_trap(TrapKind::shared_race, "thread 0: race with thread 1");
}

TEST_F(Simulator, TrapsAWriteAfterAReadWithNoBarrier) {
  store(shared_, thread_);
  b_.barrier();
  store(shared_, load(mirrored_));
  expect_trap(TrapKind::shared_race, "a barrier is missing");
}

TEST_F(Simulator, TrapsTwoWritesToOneWord) {
  store(shared_start_, thread_);
  expect_trap(TrapKind::shared_race, "offset 0");
}

TEST_F(Simulator, TrapsABarrierInPartOfAWarp) {
  b_.if_(thread_ != 5, [&] { b_.barrier(); });
  expect_trap(TrapKind::divergent_barrier, "part of a warp");
}

TEST_F(Simulator, TrapsABarrierThatAWarpSkips) {
  b_.if_(thread_ < 32, [&] { b_.barrier(); });
  expect_trap(TrapKind::divergent_barrier, "same barrier");
}

TEST_F(Simulator, TrapsWarpsAtDifferentBarriers) {
  b_.if_(thread_ < 32, [&] { b_.barrier(); });
  b_.if_(thread_ >= 32, [&] { b_.barrier(); });
  expect_trap(TrapKind::divergent_barrier, "same barrier");
}

}  // namespace
}  // namespace ocblas::ptxgen::sim::simulator_test
