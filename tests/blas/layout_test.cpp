// Sizes and alignments. Results must have the bits of an aligned call, wherever an element falls.

#include <gmock/gmock.h>

#include <random>

#include "support/catalogue.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test {
namespace {

constexpr uint64_t kCanary = 0xA5A5A5A5A5A5A5A5;
constexpr size_t kGuard = 32;

struct Layout {
  size_t n;
  std::vector<size_t> offsets;  ///< of each input and then of the output, in elements
  bool in_place = false;
};

void expect_layout(const Handle& handle, const OperationCase& operation, const Format& format,
                   const Layout& layout) {
  const size_t out_offset = layout.offsets.back();
  const auto width = static_cast<size_t>(format.bytes);
  std::vector<Bits> inputs;
  std::vector<Buffer<uint8_t>> buffers;
  CallArguments arguments{format.dtype, static_cast<int64_t>(layout.n), {}, nullptr};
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
  Buffer<uint8_t> out(handle, to_bytes(format.bytes, around));
  arguments.out = out.data() + (kGuard + out_offset) * width;
  if (layout.in_place) arguments.inputs[0] = arguments.out;
  ASSERT_OK(operation.call(handle.get(), arguments));

  std::ranges::copy(evaluate(handle, operation, format, inputs), first);
  ASSERT_TRUE(out.to_host() == to_bytes(format.bytes, around))
      << operation.name << " " << format.name << ", n = " << layout.n << ", offsets "
      << testing::PrintToString(layout.offsets) << (layout.in_place ? ", in place" : "");
}

TEST(Layout, EverySmallSizeAtEveryOutputAlignment) {
  const Handle handle;
  for (const Format& format : kFormats) {
    const auto per_sector = static_cast<size_t>(32 / format.bytes);
    for (size_t n = 1; n <= 3 * per_sector + 1; ++n) {
      for (size_t offset = 0; offset < per_sector; ++offset) {
        const Layout layout{n, {offset == 0 ? 0 : n % 8, 3 * offset % 8, offset}};
        ASSERT_NO_FATAL_FAILURE(expect_layout(handle, operation_named("sub"), format, layout));
      }
    }
  }
}

TEST(Layout, SeededSizesAndAlignmentsOfEveryOperation) {
  const Handle handle;
  std::mt19937_64 engine(7);
  for (const OperationCase& operation : catalogue()) {
    for (const Format& format : kFormats) {
      for (int round = 0; round < 4; ++round) {
        // Near a multiple of 512, where blocks end.
        Layout layout{512 * (1 + engine() % 9) + engine() % 80 - 40, {}, round % 2 == 1};
        while (layout.offsets.size() <= operation.inputs) {
          layout.offsets.push_back(round < 2 ? 0 : engine() % 16);
        }
        ASSERT_NO_FATAL_FAILURE(expect_layout(handle, operation, format, layout));
      }
    }
  }
}

TEST(Layout, SlicesOneThreeAndFiveElementsOff) {
  expect_layout(Handle(), operation_named("add"), kF16, {1001, {1, 3, 5}});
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
    handle.scale(2, array.subspan(offset, n), array.subspan(offset, n));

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

}  // namespace
}  // namespace ocblas::test
