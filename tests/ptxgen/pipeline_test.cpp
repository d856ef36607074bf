// Checks the simulator's traps for asynchronous pipelines. Each kernel runs with its producer both
// before and after its consumers, since no verdict may depend on which the simulator runs first.

#include <gmock/gmock.h>

#include "ptxgen/ir/async.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/tma.hpp"
#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim::pipeline_test {
namespace {

using Body = std::function<void()>;

constexpr int kTileBytes = 64 * 128;

/// A block has a warpgroup that produces, one that consumes, and one tile of 64 rows of f16 ones.
class Pipeline : public testing::TestWithParam<int> {
 protected:
  Pipeline() {
    b_.if_(b_.thread_index() == 0, [&] {
      b_.init_mbarrier(full_, 1);
      b_.init_mbarrier(empty_, 4);
      b_.publish_mbarriers();
    });
    b_.barrier();
  }

  Value number(int value) { return b_.integer(Type::u32, value); }
  void producer(const Body& body) { b_.if_(b_.thread_index() == 128 * GetParam(), body); }
  void consumers(const Body& body) { b_.if_((b_.thread_index() >> 7) != GetParam(), body); }
  void first_consumer(const Body& body) { b_.if_(thread_ == 0, body); }
  void wait(Value mbarrier, int parity) { b_.wait_for_mbarrier(mbarrier, number(parity)); }
  void release(int rank = 0) {
    b_.warp_barrier();
    b_.if_(b_.lane_index() == 0, [&] { b_.arrive(empty_, number(rank)); });
  }

  void fill() {
    b_.expect_bytes(full_, kTileBytes);
    load_tile(tile_, full_, box_);
  }
  void fill_twice() {
    producer([&] {
      fill();
      wait(empty_, 0);
      fill();
    });
  }
  void read_tile() { b_.load(Type::u32, 4, tile_ + thread_ * 16); }
  void write_tile() {
    for (int offset = 0; offset < kTileBytes; offset += 128 * 16)
      b_.store(tile_ + thread_ * 16, std::vector(4, number(0x3C003C00)), offset);
  }
  void start_store() {
    store_tile(tile_, box_);
    commit_tiles(b_);
  }

  void issue() {
    const Value descriptor = join(tile_ >> 4, number(1 << 30 | 64));
    wgmma({MmaType::f16, false, false}, accumulators_, descriptor, descriptor);
    commit_wgmmas(b_);
  }
  void issue_from(const std::vector<Value>& a) {
    wgmma({MmaType::f16, false, false, true, true}, accumulators_, a,
          join(tile_ >> 4, number(1 << 30 | 64)));
    commit_wgmmas(b_);
  }
  void multiply(int pending = 0) {
    wgmma_fence(b_);
    issue();
    wait_for_wgmmas(b_, pending);
  }
  void output(Value value) { b_.store(out_, {&value, 1}); }

  /// Returns the first consumer's output.
  float run(int blocks = 1) {
    GlobalMemory memory;
    const std::vector<uint16_t> ones(kTileBytes / 2, 0x3C00);
    const uint64_t tensor = memory.allocate(kTileBytes).value();
    memory.write(tensor, ones.data(), kTileBytes, false);
    std::array<uint64_t, kTensorMapWords + 1> arguments{};
    encode({2, false, {64, 64, 1}, {128, kTileBytes}, 64}, tensor,
           std::span(arguments).first<kTensorMapWords>());
    arguments.back() = memory.allocate(512).value();
    float result = -1;
    memory.write(arguments.back(), &result, sizeof result, false);
    b_.set_cluster_blocks(blocks);
    simulate(std::move(b_).finish(),
             {.blocks = static_cast<uint32_t>(blocks), .arguments = arguments}, memory);
    memory.read(arguments.back(), &result, sizeof result, false);
    return result;
  }

  /// A race may be seen from either of its sides, and so may have either of two messages.
  void expect_trap(const std::string& pattern, int blocks = 1) {
    EXPECT_THAT([&] { run(blocks); },
                testing::ThrowsMessage<Trap>(testing::ContainsRegex(pattern)));
  }

  Builder b_{"probe", *find_target(90), 256};
  Box box_{b_.tensor_map("map"),
           {b_.integer(Type::s32, 0), b_.integer(Type::s32, 0), b_.integer(Type::s32, 0)}};
  Value thread_ = b_.thread_index() & 127;
  Value out_ = b_.parameter("out", Type::u64) + convert(Type::u64, thread_ * 4);
  Value tile_ = b_.shared_memory(kTileBytes, 1024);
  Value full_ = b_.shared_memory(8);
  Value empty_ = b_.shared_memory(8);
  std::vector<Value> accumulators_ = b_.variables(std::vector(4, b_.real(Type::f32, 0)));
};
INSTANTIATE_TEST_SUITE_P(Producer, Pipeline, testing::Values(0, 1),
                         [](const testing::TestParamInfo<int>& own) {
                           return own.param == 0 ? "First" : "Last";
                         });

TEST_P(Pipeline, RunsWhenEveryWaitIsThere) {
  fill_twice();
  consumers([&] {
    for (const int parity : {0, 1}) {
      wait(full_, parity);
      read_tile();
      publish_shared(b_);
      multiply();
      release();
    }
    output(accumulators_[0]);
  });
  EXPECT_EQ(run(), 32);
}

// On an H100 this gives wrong results, since the second load overtakes the thread's.
TEST_P(Pipeline, TrapsALoadAfterAThreadsReadWithNoProxyFence) {
  fill_twice();
  consumers([&] {
    wait(full_, 0);
    read_tile();
    release();
    wait(full_, 1);
  });
  expect_trap("a thread that read it made no proxy fence");
}

TEST_P(Pipeline, MultipliesFromRegistersAndFromZero) {
  producer([&] { fill(); });
  consumers([&] {
    wait(full_, 0);
    multiply();
    // These are pairs of 3 in f16, and the tile holds ones.
    const std::vector<Value> threes = b_.variables(std::vector(4, number(0x42004200)));
    wgmma_fence(b_);
    issue_from(threes);
    wait_for_wgmmas(b_, 0);
    output(accumulators_[0]);
  });
  EXPECT_EQ(run(), 48);
}

TEST_P(Pipeline, TrapsALeftFactorThatIsWrittenAfterTheFence) {
  producer([&] { fill(); });
  consumers([&] {
    wait(full_, 0);
    wgmma_fence(b_);
    issue_from(b_.variables(std::vector(4, number(0))));
    wait_for_wgmmas(b_, 0);
  });
  expect_trap("the writing of its left factor");
}

TEST_P(Pipeline, TrapsAThreadsReadThatOnlyABarrierSeparatesFromTheLoad) {
  producer([&] { fill(); });
  b_.barrier();
  consumers([&] { read_tile(); });
  expect_trap("read before its mbarrier has been waited for");
}

TEST_P(Pipeline, TrapsAWgmmaThatHasNotWaited) {
  producer([&] { fill(); });
  consumers([&] {
    multiply();
    wait(full_, 0);
  });
  expect_trap("read before its mbarrier|a wgmma of warp . may still be reading");
}

TEST_P(Pipeline, TrapsATmaStoreThatHasNotWaited) {
  producer([&] {
    fill();
    start_store();
  });
  expect_trap("read before its mbarrier");
}

TEST_P(Pipeline, TrapsAWaitForTheWrongParity) {
  producer([&] { fill(); });
  consumers([&] { wait(full_, 1); });
  expect_trap("may complete its next phase");
}

TEST_P(Pipeline, TrapsALoadOverAStageThatWasReleasedEarly) {
  fill_twice();
  consumers([&] {
    wait(full_, 0);
    multiply(1);
    release();
    wait_for_wgmmas(b_, 0);
  });
  expect_trap("a wgmma of warp . may still be reading");
}

TEST_P(Pipeline, TrapsALoadOverWhatThreadsReadAfterTheirRelease) {
  fill_twice();
  consumers([&] {
    wait(full_, 0);
    release();
    b_.load(Type::u32, 1, tile_);
  });
  expect_trap("race with other threads");
}

TEST_P(Pipeline, TrapsAStoreOverWhatAnotherWarpsWgmmaReads) {
  producer([&] { fill(); });
  consumers([&] {
    wait(full_, 0);
    multiply();
    first_consumer([&] { b_.store(tile_, {&thread_, 1}); });
  });
  expect_trap("race with thread|a wgmma of warp . may still be reading");
}

TEST_P(Pipeline, LetsThreadsFeedWgmmaAndTmaThroughAProxyFence) {
  for (int round = 0; round < 2; ++round) {
    consumers([&] { write_tile(); });
    publish_shared(b_);
    b_.barrier();
    consumers([&] { multiply(); });
    producer([&] {
      start_store();
      wait_for_tiles(b_, 0);
    });
    b_.barrier();
  }
  consumers([&] { output(accumulators_[0]); });
  EXPECT_EQ(run(), 32);
}

TEST_P(Pipeline, TrapsAMissingProxyFence) {
  publish_shared(b_);
  consumers([&] { write_tile(); });
  b_.barrier();
  consumers([&] { multiply(); });
  expect_trap("no proxy fence");
}

TEST_P(Pipeline, TrapsAProxyFenceThatComesAfterTheBarrier) {
  consumers([&] { write_tile(); });
  b_.barrier();
  publish_shared(b_);
  producer([&] { start_store(); });
  expect_trap("no proxy fence");
}

TEST_P(Pipeline, TrapsAStoreByALaneThatDidNotWaitForTheTmaStore) {
  consumers([&] { write_tile(); });
  publish_shared(b_);
  b_.barrier();
  consumers([&] {
    first_consumer([&] { start_store(); });
    wait_for_tiles(b_, 0);
    b_.if_(thread_ < 2, [&] { b_.store(tile_ + thread_ * 4, {&thread_, 1}); });
  });
  expect_trap("thread (1|129): .* a TMA store of warp . may still be reading");
}

TEST_P(Pipeline, TrapsABlockThatEndsBeforeItsTmaStoreHasRead) {
  producer([&] {
    fill();
    wait(full_, 0);
    start_store();
    wait_for_tiles(b_, 1);
  });
  expect_trap("may end while a TMA store");
}

TEST_P(Pipeline, TrapsAnAccumulatorThatIsReadInFlight) {
  consumers([&] {
    multiply(1);
    output(accumulators_[0]);
  });
  expect_trap("accumulator is touched before");
}

TEST_P(Pipeline, TrapsAMissingWgmmaFence) {
  consumers([&] {
    multiply();
    b_.assign({accumulators_.data(), 1}, {accumulators_[0] * 2});
    issue();
  });
  expect_trap("no wgmma fence");
}

TEST_P(Pipeline, TrapsAWgmmaInPartOfAWarpgroup) {
  consumers([&] { b_.if_(thread_ < 96, [&] { multiply(); }); });
  expect_trap("part of a warpgroup");
}

TEST_P(Pipeline, AllowsUnwrittenOperandsWhoseProductIsDropped) {
  consumers([&] {
    multiply();
    output(select(thread_ < 128, 5, accumulators_[0] * 2));
  });
  EXPECT_EQ(run(), 5);
}

TEST_P(Pipeline, TrapsAProductOfUnwrittenOperandsThatReachesGlobalMemory) {
  const Value mailbox = b_.shared_memory(512) + thread_ * 4;
  consumers([&] {
    multiply();
    b_.store(mailbox, {accumulators_.data(), 1});
    output(b_.shuffle(b_.load(Type::f32, 1, mailbox)[0] + 1, thread_ ^ 1));
  });
  expect_trap("comes from stale or unwritten shared memory");
}

TEST_P(Pipeline, TrapsAProductOfAStaleTileThatReachesGlobalMemory) {
  producer([&] {
    fill();
    wait(empty_, 0);
    b_.expect_bytes(full_, 0);
  });
  consumers([&] {
    wait(full_, 0);
    release();
    wait(full_, 1);
    multiply();
    output(accumulators_[0]);
  });
  expect_trap("comes from stale or unwritten shared memory");
}

TEST_P(Pipeline, TrapsADeadlock) {
  fill_twice();
  consumers([&] {
    wait(full_, 0);
    wait(full_, 1);
  });
  expect_trap("deadlock: .*4 arrivals and 0 bytes short");
}

TEST_P(Pipeline, TrapsATakingOfRegistersThatNobodyGivesUp) {
  b_.set_resident_blocks(2);
  b_.if_((b_.thread_index() >> 7) == GetParam(), [&] { yield_registers(b_, 32); });
  consumers([&] { take_registers(b_, 232); });
  expect_trap("deadlock: .*registers");
}

TEST_P(Pipeline, TrapsABlockThatEndsWhileAPeerMayStillArrive) {
  b_.cluster_arrive();
  b_.cluster_wait();
  b_.if_(b_.block_index() != GetParam(), [&] { consumers([&] { release(GetParam()); }); });
  expect_trap("may have ended", 2);
}

}  // namespace
}  // namespace ocblas::ptxgen::sim::pipeline_test
