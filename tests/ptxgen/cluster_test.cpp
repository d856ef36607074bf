// Blocks that send to each other: in the simulator, the verifier and the printer.

#include <gmock/gmock.h>

#include <bit>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim::cluster_test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr Target kHopper = *find_target(90);
constexpr uint32_t kThreads = 64;
constexpr uint32_t kClusterBlocks = 4;
constexpr uint32_t kBlocks = 2 * kClusterBlocks;
constexpr int kInboxBytes = 16 * kThreads;

/// Two clusters, in which each thread has 16 bytes of global memory and of its block's inbox.
class Clusters : public testing::Test {
 protected:
  Clusters() { b_.set_cluster_blocks(kClusterBlocks); }

  void set_up_mbarrier(int arrivals = 1) {
    b_.if_(thread_ == 0, [&] {
      b_.init_mbarrier(mbarrier_, arrivals);
      b_.publish_mbarriers();
    });
  }

  void meet() {
    b_.cluster_arrive();
    b_.cluster_wait();
  }

  void get_ready() {
    set_up_mbarrier();
    meet();
  }

  /// Four words that tell their sender, `width` at a time, to the next block of the cluster.
  void send(Value address, size_t width = 4) {
    const Value first = (b_.block_index() * kThreads + thread_) * 4;
    const std::array words{first, first + 1, first + 2, first + 3};
    const Value next = (b_.block_index() + 1) & (kClusterBlocks - 1);
    for (size_t i = 0; i < words.size(); i += width)
      b_.send_to_peer(next, address + 4 * i, {&words[i], width}, mbarrier_);
  }

  void wait_for(int bytes) {
    b_.if_(thread_ == 0, [&] { b_.expect_bytes(mbarrier_, bytes); });
    b_.wait_for_mbarrier(mbarrier_, b_.integer(Type::u32, 0));
  }

  void run() {
    simulate(std::move(b_).finish(), {.blocks = kBlocks, .arguments = {&buffer_, 1}}, memory_);
  }

  void expect_trap(TrapKind kind, const std::string& message) {
    EXPECT_THAT([&] { run(); }, testing::Throws<Trap>(testing::AllOf(
                                    testing::Property(&Trap::kind, kind),
                                    testing::Property(&Trap::what, HasSubstr(message)))));
  }

  GlobalMemory memory_;
  uint64_t buffer_ = memory_.allocate(kBlocks * kInboxBytes).value();
  Builder b_{"probe", kHopper, kThreads};
  Value thread_ = b_.thread_index();
  Value global_ = b_.parameter("buffer", Type::u64) +
                  convert(Type::u64, (b_.block_index() * kThreads + thread_) * 16);
  Value mbarrier_ = b_.shared_memory(8);
  Value inbox_ = b_.shared_memory(kInboxBytes) + thread_ * 16;
};

class ClustersSending : public Clusters, public testing::WithParamInterface<size_t> {};

TEST_P(ClustersSending, ReachTheChosenBlockOfTheirOwnCluster) {
  get_ready();
  send(inbox_, GetParam());
  wait_for(kInboxBytes);
  b_.store(global_, b_.load(Type::u32, 4, inbox_));
  run();

  constexpr std::array<uint32_t, kBlocks> kSenders{3, 0, 1, 2, 7, 4, 5, 6};
  constexpr uint32_t kWords = 4 * kThreads;
  std::vector<uint32_t> words(kBlocks * kWords);
  memory_.copy(std::bit_cast<uint64_t>(words.data()), buffer_, 4 * words.size());
  for (uint32_t i = 0; i < words.size(); ++i)
    ASSERT_EQ(words[i], kSenders[i / kWords] * kWords + i % kWords) << i;
}
INSTANTIATE_TEST_SUITE_P(Words, ClustersSending, testing::Values(1, 2, 4));

TEST_F(Clusters, TrapASendToAnMbarrierThatIsNotSetUp) {
  meet();
  send(inbox_);
  expect_trap(TrapKind::unwritten_read, "before it is set up");
}

TEST_F(Clusters, TrapAnArrivalAtAnMbarrierThatIsNotSetUp) {
  b_.if_(thread_ == 0, [&] { b_.expect_bytes(mbarrier_, 0); });
  expect_trap(TrapKind::unwritten_read, "before it is set up");
}

TEST_F(Clusters, TrapASendWithNoMeetingSinceTheSetUp) {
  set_up_mbarrier();
  b_.if_(b_.block_index() == kClusterBlocks - 1, [&] { send(inbox_); });
  expect_trap(TrapKind::shared_race, "block 3: thread 0: a block that may not have started");
}

TEST_F(Clusters, TrapAMisalignedSend) {
  get_ready();
  send(inbox_ + 8);
  expect_trap(TrapKind::misaligned, "16 bytes are sent");
}

TEST_F(Clusters, TrapASendPastSharedMemory) {
  get_ready();
  send(inbox_ + 16);
  wait_for(kInboxBytes);
  expect_trap(TrapKind::out_of_bounds, "shared memory");
}

TEST_F(Clusters, TrapAWaitForBytesThatNeverCome) {
  get_ready();
  send(inbox_);
  wait_for(kInboxBytes + 4);
  expect_trap(TrapKind::deadlock, "0 arrivals and 4 bytes short");
}

TEST_F(Clusters, TrapMoreBytesThanAreExpected) {
  get_ready();
  send(inbox_);
  wait_for(kInboxBytes - 4);
  expect_trap(TrapKind::deadlock, "-4 bytes short");
}

TEST_F(Clusters, TrapAWaitForAnArrivalThatNeverComes) {
  set_up_mbarrier(2);
  meet();
  send(inbox_);
  wait_for(kInboxBytes);
  expect_trap(TrapKind::deadlock, "1 arrivals and 0 bytes short");
}

TEST_F(Clusters, TrapASendThatNobodyWaitsFor) {
  get_ready();
  send(inbox_);
  expect_trap(TrapKind::out_of_bounds, "may have ended");
}

TEST_F(Clusters, TrapAReadBeforeTheWaitEvenAfterAMeeting) {
  get_ready();
  send(inbox_);
  meet();
  b_.load(Type::u32, 4, inbox_);
  wait_for(kInboxBytes);
  expect_trap(TrapKind::unwritten_read, "shared memory");
}

TEST_F(Clusters, TrapTwoSendsToOnePlace) {
  get_ready();
  send(inbox_);
  send(inbox_);
  wait_for(2 * kInboxBytes);
  expect_trap(TrapKind::shared_race, "other bytes may still arrive");
}

TEST_F(Clusters, TrapAMeetingThatABlockSkips) {
  b_.if_(b_.block_index() != 6, [&] { meet(); });
  expect_trap(TrapKind::divergent_barrier, "block 6: the blocks did not all reach");
}

TEST_F(Clusters, RefuseASendOfWhatIsNotAVectorOfWords) {
  const auto sending = [&](std::vector<Value> words) {
    return [this, words = std::move(words)] { b_.send_to_peer(thread_, inbox_, words, mbarrier_); };
  };
  for (const auto& words : {std::vector{global_}, std::vector(3, thread_), std::vector<Value>{}})
    EXPECT_THAT(sending(words), ThrowsMessage<InvalidIr>(HasSubstr("no instruction send_to_peer")));
}

Kernel empty_kernel(const Target& target, int cluster_blocks) {
  Builder b("blocks" + std::to_string(cluster_blocks), target, kThreads);
  b.set_cluster_blocks(cluster_blocks);
  return std::move(b).finish();
}

TEST(ClusterTargets, AloneHaveTheInstructions) {
  for (const Target& target : kTargets) {
    Builder b("probe", target, kThreads);
    const Value word = b.thread_index();
    const std::vector<std::function<void()>> instructions{
        [&] { b.cluster_arrive(); },
        [&] { b.cluster_wait(); },
        [&] { b.init_mbarrier(word, 1); },
        [&] { b.publish_mbarriers(); },
        [&] { b.expect_bytes(word, 4); },
        [&] { b.wait_for_mbarrier(word, word); },
        [&] {
          b.compute(Opcode::peer_address, Type::u32, std::array{word, word});
        },
        [&] {
          b.append(Opcode::send_to_peer, {}, 0, std::array{word, word, word});
        }};
    for (const std::function<void()>& append : instructions) {
      if (target.sm >= 90) {
        EXPECT_NO_THROW(append());
      } else {
        EXPECT_THAT(append, ThrowsMessage<InvalidIr>(HasSubstr(" lacks "))) << target.sm;
      }
    }
  }
}

TEST(ClusterTargets, LimitTheBlocks) {
  EXPECT_NO_THROW(empty_kernel(kHopper, 8));
  EXPECT_THAT([] { empty_kernel(kHopper, 9); },
              ThrowsMessage<InvalidIr>(HasSubstr("1 to 8 blocks, not 9")));
  EXPECT_THAT([] { empty_kernel(kHopper, 0); }, ThrowsMessage<InvalidIr>(HasSubstr("not 0")));
  EXPECT_THAT([] { empty_kernel(*find_target(89), 2); },
              ThrowsMessage<InvalidIr>(HasSubstr("sm_89 has 1 to 1 blocks")));
}

TEST(ClusterTargets, GetANewerPtxOnlyForAKernelWithClusters) {
  const std::array kernels{empty_kernel(kHopper, 1), empty_kernel(kHopper, 4)};
  EXPECT_THAT(print_ptx(kernels[0]), StartsWith(".version 7.8\n"));
  EXPECT_THAT(print_ptx(kernels[0]), testing::Not(HasSubstr("cluster")));
  EXPECT_THAT(print_ptx(kernels[1]), StartsWith(".version 8.1\n"));
  EXPECT_THAT(print_ptx(kernels[1]), HasSubstr(".reqnctapercluster 4, 1, 1\n"));
  EXPECT_THAT(print_ptx(kernels), StartsWith(".version 8.1\n"));
  EXPECT_THAT(print_ptx(empty_kernel(*find_target(100), 4)), StartsWith(".version 8.6\n"));
}

TEST(ClusterTargets, NeedADriverThatLoadsThatPtx) {
  const Target old = best_target(90, 12000).value();
  EXPECT_EQ(old.sm, 90);
  EXPECT_FALSE(old.has(kClusters));
  EXPECT_TRUE(old.has(kDependentLaunch));
  EXPECT_TRUE(best_target(90, 12010)->has(kClusters));
}

}  // namespace
}  // namespace ocblas::ptxgen::sim::cluster_test
