// These test the waits that a binding needs to keep several libraries' streams in order.

#include <gmock/gmock.h>

#include <bit>

#include "driver/fake_driver.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::ordering_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class Ordering : public testing::Test {
 protected:
  void SetUp() override {
    driver_ = {};
    handle_.emplace();
  }

  static ocblas_stream_t stream(uintptr_t address) {
    return std::bit_cast<ocblas_stream_t>(address);
  }

  ScopedVariable on_cuda_{"OCBLAS_DEVICE", "cuda"};
  FakeDriver& driver_ = fake_driver();
  std::optional<Handle> handle_;
};

TEST_F(Ordering, AStreamWaitsForAnotherAndTheHostDoesNot) {
  EXPECT_OK(ocblas_stream_wait(handle_->get(), stream(0x7000), nullptr));
  EXPECT_OK(ocblas_stream_wait(handle_->get(), nullptr, stream(0x8000)));
  EXPECT_THAT(driver_.waits, ElementsAre(Pair(0x7000, 0), Pair(0, 0x8000)));
  EXPECT_THAT(driver_.events, IsEmpty());
  EXPECT_EQ(driver_.synchronizations, 0);
}

TEST_F(Ordering, AFailedWaitKeepsNoEvent) {
  driver_.before_call = [](std::string_view symbol) {
    return symbol == "cuStreamWaitEvent" ? 999 : 0;
  };
  EXPECT_REFUSED(ocblas_stream_wait(handle_->get(), stream(0x7000), nullptr), EXECUTION_FAILED,
                 "cuStreamWaitEvent");
  EXPECT_THAT(driver_.events, IsEmpty());
}

TEST_F(Ordering, CapturedAndDestroyedStreamsAreRefused) {
  ocblas_handle_t handle = handle_->get();
  ocblas_stream_t own = nullptr;
  ASSERT_OK(ocblas_stream_create(handle, &own));
  ASSERT_OK(ocblas_set_stream(handle, own));
  int is_capturing = -1;
  EXPECT_OK(ocblas_is_capturing(handle, &is_capturing));
  EXPECT_EQ(is_capturing, 0);

  ASSERT_OK(ocblas_capture_begin(handle));
  EXPECT_OK(ocblas_is_capturing(handle, &is_capturing));
  EXPECT_EQ(is_capturing, 1);
  EXPECT_REFUSED(ocblas_stream_wait(handle, own, nullptr), INVALID_VALUE,
                 "waiter is being captured");
  EXPECT_REFUSED(ocblas_stream_wait(handle, nullptr, own), INVALID_VALUE,
                 "stream is being captured");
  EXPECT_REFUSED(ocblas_synchronize_device(handle), INVALID_VALUE, "capture");

  ocblas_graph_t graph = nullptr;
  ASSERT_OK(ocblas_capture_end(handle, &graph));
  ASSERT_OK(ocblas_graph_destroy(handle, graph));
  ASSERT_OK(ocblas_stream_destroy(handle, own));
  EXPECT_REFUSED(ocblas_stream_wait(handle, own, nullptr), INVALID_VALUE, "waiter");
  EXPECT_THAT(driver_.waits, IsEmpty());
}

TEST_F(Ordering, AWaitForTheDeviceEndsEveryStreamsWork) {
  driver_.is_slow = true;
  Buffer<float> x(*handle_, 8);
  handle_->set_stream(stream(0x7000));
  handle_->relu(x, x);
  handle_->set_stream(stream(0x8000));
  handle_->synchronize();
  ASSERT_EQ(driver_.running.size(), 1);
  EXPECT_OK(ocblas_synchronize_device(handle_->get()));
  EXPECT_THAT(driver_.running, IsEmpty());
}

}  // namespace

}  // namespace ocblas::test::ordering_test
