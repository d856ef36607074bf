#include <gmock/gmock.h>
#include <sys/mman.h>

#include <thread>

#include "oracle/catalogue.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::refusals_test {
namespace {

constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

/// After each test, nothing has been launched or written, and the handle still works.
class Refusals : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
    EXPECT_THAT(in_.to_host(), testing::Each(-1));
    EXPECT_THAT(out_.to_host(), testing::Each(7));
    EXPECT_THAT(short_.to_host(), testing::Each(7));
    handle_.relu(in_, out_);
    EXPECT_THAT(out_.to_host(), testing::Each(0));
  }

  Handle handle_;
  ocblas_handle_t h_ = handle_.get();
  Buffer<float> in_{handle_, std::vector<float>(1000, -1)};
  Buffer<float> out_{handle_, std::vector<float>(1000, 7)};
  Buffer<float> short_{handle_, std::vector<float>(999, 7)};
};

TEST_F(Refusals, AShortOutputIsNamedWithItsNumbers) {
  EXPECT_EQ(ocblas_relu(h_, 1000, in_.data(), short_.data()), OCBLAS_STATUS_BUFFER_TOO_SMALL);
  EXPECT_STREQ(ocblas_last_error(), "ocblas_relu: out holds 999 elements of f32, 1000 are needed");
  int64_t expected = 0;
  int64_t actual = 0;
  EXPECT_OK(ocblas_last_error_sizes(&expected, &actual));
  EXPECT_EQ(expected, 1000);
  EXPECT_EQ(actual, 999);
}

TEST_F(Refusals, EveryArrayOfEveryOperationIsChecked) {
  for (const OperationCase& operation : catalogue()) {
    const std::string function =
        "ocblas_" + operation.name + (operation.op == Op::cast ? ": " : "_ex: ");
    const CallArguments good{
        operation.problem(kF32), 1000, {operation.inputs, in_.data()}, out_.data()};
    for (size_t k = 0; k < operation.inputs; ++k) {
      std::string name = operation.inputs == 1 ? "in" : std::string(1, "abc"[k]);
      if (operation.name.ends_with("_backward")) name = k == 0 ? "x" : "dy";
      CallArguments bad = good;
      bad.inputs[k] = short_.data();
      EXPECT_REFUSED(operation.call(h_, bad), BUFFER_TOO_SMALL, function + name + " holds 999");
      bad.inputs[k] = nullptr;
      EXPECT_REFUSED(operation.call(h_, bad), INVALID_POINTER, function + name + " is null");
      bad.inputs[k] = out_.data() + 1;
      bad.n = 10;
      EXPECT_REFUSED(operation.call(h_, bad), OVERLAP, function + "out", name + " (", "36 bytes");
    }
    CallArguments bad = good;
    bad.out = short_.data();
    EXPECT_REFUSED(operation.call(h_, bad), BUFFER_TOO_SMALL, function + "out holds 999");
    EXPECT_REFUSED(operation.call(nullptr, good), INVALID_VALUE, function + "handle is null");
  }
}

TEST_F(Refusals, TheExtentCountsFromThePointerAndInTheCallsType) {
  EXPECT_REFUSED(ocblas_relu(h_, 1000, in_.data() + 10, out_.data()), BUFFER_TOO_SMALL,
                 "in holds 990");
  EXPECT_REFUSED(ocblas_relu_ex(h_, OCBLAS_F64, 500, in_.data(), short_.data()), BUFFER_TOO_SMALL,
                 "out holds 499 elements of f64, 500 are needed");
}

TEST_F(Refusals, ACountWhoseBytesOverflowIsStillTooLarge) {
  for (const int64_t n : {kHuge, int64_t{1} << 62, (int64_t{1} << 62) + 1}) {
    EXPECT_REFUSED(ocblas_relu(h_, n, in_.data(), out_.data()), BUFFER_TOO_SMALL,
                   std::to_string(n));
  }
}

TEST_F(Refusals, WithoutPointerChecksTheCheapOnesRemain) {
  handle_.set_option(OCBLAS_OPTION_POINTER_CHECKS, 0);
  EXPECT_REFUSED(ocblas_relu(h_, 1, nullptr, out_.data()), INVALID_POINTER, "in is null");
  EXPECT_REFUSED(ocblas_relu(h_, 9, out_.data(), out_.data() + 1), OVERLAP, "32 bytes");
  EXPECT_REFUSED(ocblas_relu(h_, kHuge, out_.data(), out_.data()), INVALID_VALUE, "address space");
  EXPECT_REFUSED(ocblas_relu(h_, int64_t{1} << 50, out_.data(), out_.data()), LIMIT_EXCEEDED,
                 "n is 1125899906842624", "2147483647");
}

TEST_F(Refusals, ANegativeSize) {
  EXPECT_REFUSED(ocblas_relu(h_, -1, in_.data(), out_.data()), INVALID_VALUE, "n is -1");
}

TEST_F(Refusals, AnEmptyCallSucceedsWithAnyPointers) {
  EXPECT_OK(ocblas_add(h_, 0, nullptr, nullptr, nullptr));
  EXPECT_OK(ocblas_memcpy(h_, nullptr, nullptr, 0));
  EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 0);
}

TEST_F(Refusals, AnUnknownOrUnsupportedType) {
  for (const int dtype : {-1, OCBLAS_U4 + 1, 256}) {
    EXPECT_REFUSED(
        ocblas_gelu_ex(h_, static_cast<ocblas_dtype_t>(dtype), 1, in_.data(), out_.data()),
        INVALID_VALUE, "dtype is " + std::to_string(dtype));
  }
  const auto unknown = ocblas_dtype_t{15};
  EXPECT_REFUSED(ocblas_cast(h_, unknown, OCBLAS_F32, 1, in_.data(), out_.data()), INVALID_VALUE,
                 "from is 15");
  EXPECT_REFUSED(ocblas_cast(h_, OCBLAS_F32, unknown, 1, in_.data(), out_.data()), INVALID_VALUE,
                 "to is 15");
  for (const OperationCase& operation : catalogue()) {
    const std::string taken = operation.types == Takes::floats
                                  ? "f32, f64, f16, bf16"
                                  : "f32, f64, f16, bf16, i32, i64, i8, u8";
    for (const Format& format : kAllFormats) {
      if (operation.takes(format)) continue;
      const CallArguments call{
          operation.problem(format), 1, {operation.inputs, in_.data()}, out_.data()};
      EXPECT_REFUSED(operation.call(h_, call), NOT_SUPPORTED,
                     std::string("dtype is ") + format.name);
      EXPECT_THAT(ocblas_last_error(), testing::EndsWith("takes " + taken));
    }
  }
}

TEST_F(Refusals, ACastCountsEachArrayInItsOwnType) {
  EXPECT_REFUSED(ocblas_cast(h_, OCBLAS_I8, OCBLAS_F64, 501, in_.data(), out_.data()),
                 BUFFER_TOO_SMALL, "out holds 500 elements of f64");
  EXPECT_REFUSED(ocblas_cast(h_, OCBLAS_F32, OCBLAS_F16, 9, out_.data(), out_.data()), OVERLAP,
                 "18 bytes");
}

TEST_F(Refusals, APointerOffItsElement) {
  EXPECT_REFUSED(ocblas_relu_ex(h_, OCBLAS_F64, 1, in_.data(), out_.data() + 1), INVALID_POINTER,
                 "out (0x", "not aligned to the 8 bytes of f64");
}

TEST_F(Refusals, HostAndFreedMemory) {
  std::vector<float> host(1000);
  const float* freed = Buffer<float>(handle_, 1000).data();
  EXPECT_REFUSED(ocblas_relu(h_, 1000, in_.data(), host.data()), INVALID_POINTER, "out", "host");
  EXPECT_REFUSED(ocblas_relu(h_, 1000, freed, out_.data()), INVALID_POINTER, "in (0x", "freed");
  EXPECT_REFUSED(ocblas_memcpy(h_, out_.data(), freed, 4000), INVALID_POINTER, "src (0x");
}

TEST_F(Refusals, OverlapByOneElementFromEitherSide) {
  float* array = out_.data();
  EXPECT_REFUSED(ocblas_relu(h_, 999, array, array + 1), OVERLAP, "out (0x", "in (0x");
  EXPECT_REFUSED(ocblas_relu(h_, 500, array, array + 499), OVERLAP, "share 4 bytes");
  EXPECT_REFUSED(ocblas_relu(h_, 500, array + 499, array), OVERLAP, "share 4 bytes");
}

TEST_F(Refusals, CopiesAreCheckedToo) {
  std::vector<float> host(1000);
  EXPECT_REFUSED(ocblas_memcpy(h_, short_.data(), host.data(), 4000), BUFFER_TOO_SMALL,
                 "ocblas_memcpy: dst holds 3996", "4000 are needed");
  EXPECT_REFUSED(ocblas_memcpy_async(h_, host.data(), short_.data(), 4000), BUFFER_TOO_SMALL,
                 "src");
  EXPECT_REFUSED(ocblas_memcpy(h_, out_.data(), nullptr, 4), INVALID_POINTER, "src is null");
  EXPECT_REFUSED(ocblas_memcpy(h_, out_.data(), out_.data() + 1, 8), OVERLAP, "dst", "src");
}

TEST_F(Refusals, ACopyToReadOnlyOrFromPartlyUnmappedHostMemory) {
  constexpr size_t kPage = 1 << 16;
  auto* pages =
      static_cast<char*>(mmap(nullptr, 3 * kPage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (madvise(pages, kPage, 22) != 0) GTEST_SKIP() << "needs Linux 5.14";
  Buffer<uint8_t> device(handle_, 3 * kPage);
  EXPECT_OK(ocblas_memcpy(h_, device.data(), pages, 3 * kPage));
  EXPECT_REFUSED(ocblas_memcpy(h_, pages, device.data(), 16), INVALID_POINTER, "dst", "writable");
  mprotect(pages + kPage, kPage, PROT_NONE);
  EXPECT_REFUSED(ocblas_memcpy(h_, device.data(), pages, 3 * kPage), INVALID_POINTER, "src",
                 "readable");
  munmap(pages, 3 * kPage);
}

TEST_F(Refusals, AllocationsThatCannotBeMadeOrFreed) {
  void* pointer = &pointer;
  for (const size_t bytes : {size_t{1} << 50, ~size_t{0}}) {
    EXPECT_REFUSED(ocblas_malloc(h_, bytes, &pointer), ALLOC_FAILED, std::to_string(bytes));
  }
  EXPECT_EQ(pointer, &pointer);
  EXPECT_REFUSED(ocblas_free(h_, pointer), INVALID_POINTER, "not the start");
  EXPECT_REFUSED(ocblas_free(h_, out_.data() + 1), INVALID_POINTER, "not the start");
  ASSERT_OK(ocblas_malloc(h_, 8, &pointer));
  EXPECT_OK(ocblas_free(h_, pointer));
  EXPECT_REFUSED(ocblas_free(h_, pointer), INVALID_POINTER, "live allocation");
}

TEST_F(Refusals, NullResultsAndUnknownSettings) {
  int64_t value = 0;
  EXPECT_REFUSED(ocblas_create(nullptr), INVALID_VALUE, "handle is null");
  EXPECT_REFUSED(ocblas_malloc(h_, 4, nullptr), INVALID_VALUE, "pointer is null");
  EXPECT_REFUSED(ocblas_get_device(h_, nullptr), INVALID_VALUE, "device is null");
  EXPECT_REFUSED(ocblas_get_stream(h_, nullptr), INVALID_VALUE, "stream is null");
  EXPECT_REFUSED(ocblas_stream_create(h_, nullptr), INVALID_VALUE, "stream is null");
  EXPECT_REFUSED(ocblas_get_counter(h_, ocblas_counter_t{2}, &value), INVALID_VALUE, "which is 2");
  EXPECT_REFUSED(ocblas_get_option(h_, ocblas_option_t{-1}, &value), INVALID_VALUE, "which is -1");
  EXPECT_REFUSED(ocblas_set_option(h_, OCBLAS_OPTION_POINTER_CHECKS, 2), INVALID_VALUE,
                 "value is 2");
  EXPECT_EQ(handle_.option(OCBLAS_OPTION_POINTER_CHECKS), 1);
  EXPECT_EQ(ocblas_last_error_sizes(&value, &value), OCBLAS_STATUS_INVALID_VALUE);
}

TEST_F(Refusals, EachThreadHasItsOwnLastError) {
  ocblas_relu(h_, -1, nullptr, nullptr);
  std::thread([&] {
    EXPECT_STREQ(ocblas_last_error(), "");
    ocblas_relu(h_, -2, nullptr, nullptr);
  }).join();
  EXPECT_THAT(ocblas_last_error(), testing::HasSubstr("n is -1"));
}

}  // namespace
}  // namespace ocblas::test::refusals_test
