// These test sizes and alignments. Results must have the bits of an aligned call, wherever an
// element falls.

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <span>

#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::layout_test {
namespace {

constexpr uint64_t kCanary = 0xA5A5A5A5A5A5A5A5;
constexpr size_t kGuard = 32;

struct Layout {
  size_t n;
  /// These are the offsets of each input and then of the output, in elements.
  std::vector<size_t> offsets;
  bool in_place = false;
};

void expect_layout(const Handle& handle, const OperationCase& operation, const Problem& problem,
                   const Layout& layout) {
  const Format& format = problem.from;
  const int out_bytes = problem.to.bytes;
  const size_t out_offset = layout.offsets.back();
  const auto width = static_cast<size_t>(format.bytes);
  std::vector<Bits> inputs;
  std::vector<Buffer<uint8_t>> buffers;
  CallArguments arguments{problem, static_cast<int64_t>(layout.n), {}, nullptr};
  for (size_t k = 0; k < operation.inputs; ++k) {
    // An input ends with its allocation and has unwritten memory before it, so that the simulator
    // and compute-sanitizer see any read outside it.
    const size_t start = layout.offsets[k] * width;
    const auto bytes =
        to_bytes(format.bytes, inputs.emplace_back(random_values(format, layout.n, k)));
    uint8_t* data = buffers.emplace_back(handle, static_cast<int64_t>(start + bytes.size())).data();
    ASSERT_OK(ocblas_memcpy(handle.get(), data + start, bytes.data(), bytes.size()));
    arguments.inputs.push_back(data + start);
  }

  Bits around(kGuard + out_offset + layout.n + kGuard, kCanary);
  const auto first = around.begin() + static_cast<int64_t>(kGuard + out_offset);
  if (layout.in_place) std::ranges::copy(inputs[0], first);
  Buffer<uint8_t> out(handle, to_bytes(out_bytes, around));
  arguments.out = out.data() + (kGuard + out_offset) * static_cast<size_t>(out_bytes);
  if (layout.in_place) arguments.inputs[0] = arguments.out;
  ASSERT_OK(operation.call(handle.get(), arguments));

  std::ranges::copy(evaluate(handle, problem, operation.call, inputs, layout.n), first);
  ASSERT_TRUE(out.to_host() == to_bytes(out_bytes, around))
      << operation.describe(problem) << ", n = " << layout.n << ", offsets "
      << testing::PrintToString(layout.offsets) << (layout.in_place ? ", in place" : "");
}

TEST(Layout, EverySmallSizeAtEveryOutputAlignment) {
  const Handle handle;
  const OperationCase& operation = operation_named("sub");
  for (const Format& format : {kI8, kF16, kF32, kF64}) {
    const auto per_sector = static_cast<size_t>(32 / format.bytes);
    for (size_t n = 1; n <= 3 * per_sector + 1; ++n) {
      for (size_t offset = 0; offset < per_sector; ++offset) {
        const Layout layout{n, {offset == 0 ? 0 : n % 16, 3 * offset % 16, offset}};
        ASSERT_NO_FATAL_FAILURE(
            expect_layout(handle, operation, operation.problem(format), layout));
      }
    }
  }
}

class EveryKernel : public testing::TestWithParam<Format> {};

TEST_P(EveryKernel, AtSeededSizesAndAlignments) {
  const Handle handle;
  std::mt19937_64 engine(7);
  for (const OperationCase& operation : catalogue()) {
    for (const Problem& problem : operation.problems()) {
      if (problem.from.dtype != GetParam().dtype) continue;
      const bool may_be_in_place = operation.inputs > 0 && problem.from.bytes == problem.to.bytes;
      const auto block = static_cast<size_t>(4096 / std::max(problem.from.bytes, problem.to.bytes));
      for (const bool aligned : {true, false}) {
        // The size is near a multiple of what a block takes at once.
        Layout layout{block * (1 + engine() % 4) + engine() % 160 - 80, {}};
        layout.in_place = may_be_in_place && engine() % 2 == 1;
        while (layout.offsets.size() < operation.inputs)
          layout.offsets.push_back(aligned ? 0 : engine() % 16);
        layout.offsets.push_back(aligned ? 0 : engine() % 32 | 1);
        ASSERT_NO_FATAL_FAILURE(expect_layout(handle, operation, problem, layout));
      }
    }
  }
}
INSTANTIATE_TEST_SUITE_P(Layout, EveryKernel, testing::ValuesIn(kAllFormats),
                         [](const auto& format) { return format.param.name; });

TEST(Layout, SlicesOneThreeAndFiveElementsOff) {
  const OperationCase& add = operation_named("add");
  expect_layout(Handle(), add, add.problem(kF16), {1001, {1, 3, 5}});
}

TEST(Layout, CountsPastThirtyOneAndThirtyTwoBits) {
  SKIP_WITHOUT_GPU();
  constexpr int64_t kTotal = (int64_t{1} << 32) + 64;
  constexpr int64_t kChunk = int64_t{1} << 26;
  constexpr uint16_t kOne = 0x3C00;
  constexpr uint16_t kTwo = 0x4000;
  const Handle handle;
  Buffer<f16> array(handle, kTotal);
  const Buffer<f16> ones(handle, std::vector<f16>(kChunk, {kOne}));
  std::vector<uint16_t> host(kChunk);
  for (const auto& [offset, n] : {std::pair{0, (int64_t{1} << 31) - 1},
                                  {0, (int64_t{1} << 31) + 5},
                                  {0, (int64_t{1} << 32) + 5},
                                  {3, (int64_t{1} << 32) + 5}}) {
    const int64_t end = n + offset + 32;
    const auto bytes_at = [&](int64_t at) {
      return static_cast<size_t>(2 * std::min(kChunk, end - at));
    };
    for (int64_t at = 0; at < end; at += kChunk) {
      ASSERT_OK(ocblas_memcpy(handle.get(), array.data() + at, ones.data(), bytes_at(at)));
    }
    handle.add_scalar(1, array.subspan(offset, n), array.subspan(offset, n));

    int64_t doubled = 0;
    for (int64_t at = 0; at < end; at += kChunk) {
      host.resize(bytes_at(at) / 2);
      ASSERT_OK(ocblas_memcpy(handle.get(), host.data(), array.data() + at, bytes_at(at)));
      doubled += std::count(host.begin(), host.end(), kTwo);
    }
    EXPECT_EQ(doubled, n);
    EXPECT_THAT(std::vector(host.end() - 31, host.end()), testing::Each(kOne));
  }
}

// Every other call in such a chain goes backward, unless its kernel cannot, as mish's. From 100
// up, mish changes nothing.
TEST(Layout, AChainOfLargeCallsTouchesEachElementOnce) {
  SKIP_WITHOUT_GPU();
  const Handle handle;
  const Expr add_one("y = x + 1");
  for (const auto& [n, offset] : {std::pair{1 << 22, 0}, {(1 << 22) + 1, 3}, {(1 << 22) - 7, 1}}) {
    std::vector<float> expected(static_cast<size_t>(n) + 8);
    std::iota(expected.begin(), expected.end(), 100.F);
    Buffer<float> memory(handle, expected);
    Buffer<float> other(handle, n);
    const Span<float> x = memory.subspan(offset, n);
    for (int i = 0; i < 2; ++i) handle.add_scalar(1, x, x);
    for (int i = 0; i < 2; ++i) add_one.run(handle, {{"x", x}, {"y", x}});
    handle.add_scalar(1, x, other);
    add_one.run(handle, {{"x", other}, {"y", x}});
    handle.add_scalar(1, x, x);
    handle.mish(x, other);
    handle.add_scalar(1, other, x);
    for (float& value : std::span(expected.begin() + offset, static_cast<size_t>(n))) value += 8;
    EXPECT_TRUE(memory.to_host() == expected) << n;
  }
}

TEST(LargeTensors, AreRightInEveryWalk) {
  SKIP_WITHOUT_GPU();
  const Handle handle;
  // The first gets the largest blocks, and the others have more than 2^32 elements.
  for (const int64_t side : {4112, 65552, 65553}) {
    std::vector<int32_t> counts(static_cast<size_t>(side));
    std::iota(counts.begin(), counts.end(), 0);
    const Buffer<int32_t> index(handle, counts);
    Buffer<f16> a_memory(handle, side * side);
    Buffer<f16> y_memory(handle, side * side);
    const Tensor a(a_memory, {side, side});
    const Tensor y(y_memory, {side, side});
    Expr("a = u8(3*i + j//5)")
        .run(handle, {{"a", a}, {"i", Tensor(index, {side, 1})}, {"j", index}});
    Expr("y = 2*t + a").run(handle, {{"y", y}, {"t", a.transpose()}, {"a", a}});
    Expr("y += a").run(handle, {{"y", y}, {"a", a}});

    for (const int64_t i : {int64_t{0}, side / 2 + 1, side - 1}) {
      std::vector<f16> row(counts.size());
      ASSERT_OK(
          ocblas_memcpy(handle.get(), row.data(), y_memory.data() + i * side, 2 * row.size()));
      for (int64_t j = 0; j < side; ++j) {
        ASSERT_EQ(kF16.decode(row[static_cast<size_t>(j)].bits),
                  2 * ((3 * j + i / 5) % 256 + (3 * i + j / 5) % 256))
            << side << ": " << i << ", " << j;
      }
    }
  }
}

}  // namespace
}  // namespace ocblas::test::layout_test
