// Checks what TMA loads and stores, on the simulator and also on the GPU if that is an sm_90.

#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "driver/error.hpp"
#include "driver/sim/sim_device.hpp"
#include "oracle/formats.hpp"
#include "ptxgen/ir/async.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::tma_test {
namespace {

using namespace ptxgen;

constexpr Target kHopper = *find_target(90);
constexpr int kRows = 16;
constexpr int kBoxBytes = kRows * 128;
constexpr size_t kBoxWords = kBoxBytes / 4;

/// The tensor has two matrices of 12 rows, each with 40 words and then 8 of padding.
constexpr TensorMap kMap{4, false, {40, 12, 2}, {192, 12 * 192}, kRows};
constexpr size_t kTensorWords = 2 * 12 * 48;

/// Returns the place in shared memory of a word of the box.
size_t swizzled_word(size_t row, size_t column) {
  return row * 32 + (column / 4 ^ row % 8) * 4 + column % 4;
}

Box box_at(Builder& b, Value map, int x, int y, int z) {
  return {map, {b.integer(Type::s32, x), b.integer(Type::s32, y), b.integer(Type::s32, z)}};
}

/// Block 0 loads a box for its whole cluster, and each block copies its shared memory out.
Kernel loading_kernel(int blocks, int x, int y, int z) {
  Builder b("load_box", kHopper, 128);
  b.set_cluster_blocks(blocks);
  const Box box = box_at(b, b.tensor_map("map"), x, y, z);
  const Value tile = b.shared_memory(kBoxBytes, 1024);
  const Value full = b.shared_memory(8);
  const Value thread = b.thread_index();
  b.if_(thread == 0, [&] {
    b.init_mbarrier(full, 1);
    b.publish_mbarriers();
  });
  b.barrier();
  if (blocks > 1) {
    b.cluster_arrive();
    b.cluster_wait();
  }
  b.if_(thread == 0, [&] {
    b.expect_bytes(full, kBoxBytes);
    b.if_(b.block_index() == 0, [&] { load_tile(tile, full, box, blocks); });
  });
  b.wait_for_mbarrier(full, b.integer(Type::u32, 0));
  const Value own = convert(Type::u64, b.block_index() * kBoxBytes + thread * 16);
  b.store(b.parameter("out", Type::u64) + own, b.load(Type::u32, 4, tile + thread * 16));
  if (blocks > 1) {
    b.cluster_arrive();
    b.cluster_wait();
  }
  return std::move(b).finish();
}

Kernel storing_kernel(int x, int y, int z) {
  Builder b("store_box", kHopper, 128);
  const Box box = box_at(b, b.tensor_map("map"), x, y, z);
  const Value tile = b.shared_memory(kBoxBytes, 1024);
  const Value own = b.thread_index() * 16;
  b.store(tile + own, b.load(Type::u32, 4, b.parameter("in", Type::u64) + convert(Type::u64, own)));
  publish_shared(b);
  b.barrier();
  b.if_(own == 0, [&] {
    store_tile(tile, box);
    commit_tiles(b);
    wait_for_tiles(b, 0);
  });
  return std::move(b).finish();
}

Bits counting(size_t count, uint64_t first) {
  Bits words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

/// The parameter says whether the GPU runs the kernels.
class Tma : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    SKIP_WITHOUT_GPU();
    device_ = driver::open_device(std::nullopt);
    if (!device_->facts().target.has(kWgmma)) GTEST_SKIP() << "needs an sm_90";
  }

  /// Runs one cluster on `tensor_` and a plain array, and leaves both as they are afterwards.
  void run(const Kernel& kernel, const TensorMap& map, Bits& array) {
    const driver::ActiveDevice active(*device_);
    Bytes bytes = to_bytes(4, tensor_);
    const driver::OwnedMemory tensor = active->allocate_owned(bytes.size());
    active->copy(tensor.get(), bytes.data(), bytes.size(), nullptr);
    std::array<uint64_t, kTensorMapWords> words{};
    active->encode(map, std::bit_cast<uint64_t>(tensor.get()), words);
    array = from_bytes(4, run_kernel(*device_, kernel, static_cast<uint32_t>(kernel.cluster_blocks),
                                     {words.begin(), words.end()}, {to_bytes(4, array)}));
    active->copy(bytes.data(), tensor.get(), bytes.size(), nullptr);
    active->synchronize(nullptr);
    tensor_ = from_bytes(4, bytes);
  }

  std::shared_ptr<driver::Device> device_ = driver::open_sim_device(std::nullopt, 90);
  Bits tensor_ = counting(kTensorWords, 1);
};

TEST_P(Tma, LoadsASwizzledBoxWithZerosOutsideTheTensorIntoEveryBlock) {
  for (const auto& [blocks, x, y, z] :
       {std::array{1, 0, 0, 0}, {1, 16, 3, 1}, {2, -4, -2, 1}, {1, 0, 0, 2}}) {
    Bits expected(static_cast<size_t>(blocks) * kBoxWords);
    for (size_t i = 0; i < expected.size(); ++i) {
      const int row = y + static_cast<int>(i / 32 % kRows);
      const int column = x + static_cast<int>(i % 32);
      if (row < 0 || row >= 12 || column < 0 || column >= 40 || z >= 2) continue;
      expected[swizzled_word(i / 32, i % 32)] =
          static_cast<uint64_t>((z * 12 + row) * 48) + static_cast<uint64_t>(column) + 1;
    }
    Bits got(expected.size(), 7);
    run(loading_kernel(blocks, x, y, z), kMap, got);
    EXPECT_EQ(got, expected) << x << ", " << y << ", " << z;
  }
}

TEST_P(Tma, StoresOnlyWhatLiesInsideTheTensor) {
  Bits box = counting(kBoxWords, 5000);
  Bits expected = tensor_;
  for (size_t row = 3; row < 12; ++row) {
    for (size_t column = 16; column < 40; ++column)
      expected[row * 48 + column] = box[swizzled_word(row - 3, column - 16)];
  }
  run(storing_kernel(16, 3, 0), kMap, box);
  EXPECT_EQ(tensor_, expected);
}

// Only the bits that a tensor core reads are compared.
TEST_P(Tma, RoundsToTheNearestEvenTf32AndKeepsANan) {
  const Bits given{0x3F800FFF, 0x3F801000, 0x3F801001, 0xBF803000, 0x3FFFFFFF,
                   0x00003000, 0x7F7FFFFF, 0xFF800000, 0x7F800001};
  const Bits rounded{0x3F800000, 0x3F800000, 0x3F802000, 0xBF804000,
                     0x40000000, 0x00004000, 0x7F800000, 0xFF800000};
  std::ranges::copy(given, tensor_.begin());
  TensorMap map = kMap;
  map.rounds_to_tf32 = true;
  Bits got(kBoxWords);
  run(loading_kernel(1, 0, 0, 0), map, got);
  for (size_t i = 0; i < rounded.size(); ++i)
    EXPECT_EQ(got[i] & 0xFFFFE000, rounded[i]) << std::hex << given[i] << " gives " << got[i];
  EXPECT_GT(got[rounded.size()] & 0x7FFFE000, 0x7F800000U);
}

TEST_P(Tma, RefusesAMapThatBreaksTheDriversRules) {
  std::vector maps(3, kMap);
  maps[0].stride_bytes[0] = 200;
  maps[1].box_rows = 257;
  maps[2].sizes[1] = 0;
  Bits out(kBoxWords);
  for (const TensorMap& map : maps)
    EXPECT_THROW(run(loading_kernel(1, 0, 0, 0), map, out), driver::DeviceError);
}

INSTANTIATE_TEST_SUITE_P(On, Tma, testing::Bool(), [](const testing::TestParamInfo<bool>& own) {
  return own.param ? "Gpu" : "Simulator";
});

using TmaKernels = WithPtxas;

TEST_P(TmaKernels, AllAssemble) {
  expect_assembles(std::array{loading_kernel(2, -4, -2, 1), storing_kernel(16, 3, 0)});
}
INSTANTIATE_TEST_SUITE_P(Ptxas, TmaKernels, testing::Values(kHopper), target_name);

}  // namespace
}  // namespace ocblas::test::tma_test
