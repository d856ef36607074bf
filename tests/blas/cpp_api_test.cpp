#include <gmock/gmock.h>

#include "ocblas/ocblas.hpp"

namespace ocblas::test {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

template <class In, class Out>
concept CanRelu = requires(Handle handle, In in, Out out) {
  handle.relu(in, out);
};

static_assert(CanRelu<Buffer<float>, Span<float>> && CanRelu<Span<const bf16>, Buffer<bf16>>);
static_assert(!CanRelu<Buffer<float>, Buffer<double>> && !CanRelu<Span<f16>, Span<bf16>>);
static_assert(!CanRelu<std::vector<float>, Buffer<float>>);
static_assert(!std::is_convertible_v<Span<const float>, Span<float>>);

TEST(CppApi, EachMethodIsItsOperation) {
  const Handle h;
  const Buffer<float> a(h, std::vector<float>{-1});
  const Buffer<float> b(h, {4});
  Buffer<float> y(h, 10);
  int64_t used = 0;
  const auto next = [&] { return y.subspan(used++, 1); };
  h.relu(a, next());
  h.gelu(a, next());
  h.sigmoid(a, next());
  h.silu(a, next());
  h.tanh(a, next());
  h.scale(7, a, next());
  h.add(a, b, next());
  h.sub(a, b, next());
  h.mul(a, b, next());
  h.div(a, b, next());
  EXPECT_THAT(y.to_host(),
              ElementsAre(0, FloatEq(-0.15880801F), FloatEq(0.26894142F), FloatEq(-0.26894142F),
                          FloatEq(-0.76159416F), -7, 3, -5, -4, -0.25));
}

TEST(CppApi, ASpanIsHeldToItsOwnSize) {
  const Handle h;
  Buffer<double> x(h, std::vector<double>(10, 1));
  try {
    h.add(x.subspan(0, 4), x.subspan(0, 5), x.subspan(5, 5));
    FAIL() << "nothing was thrown";
  } catch (const BufferTooSmall& error) {
    EXPECT_STREQ(error.what(), "ocblas_add: a holds 4 elements of f64, 5 are needed");
    EXPECT_EQ(error.expected, 5);
    EXPECT_EQ(error.actual, 4);
  }
  EXPECT_THROW(h.relu(x.subspan(0, 5), x.subspan(5, 4)), BufferTooSmall);
  EXPECT_THROW(x.from_host(std::vector<double>(11)), BufferTooSmall);
  EXPECT_THROW(x.subspan(8, 3), Error);
  EXPECT_THAT(x.to_host(), testing::Each(1));
}

TEST(CppApi, TheLibrarysRefusalsAreThrown) {
  const Handle h;
  Buffer<float> x(h, std::vector<float>(10));
  const Span<float> overstated(x.data(), 12);
  EXPECT_THAT([&] { h.relu(overstated, overstated); },
              testing::Throws<BufferTooSmall>(testing::Field(&BufferTooSmall::actual, 10)));
  EXPECT_THAT([&] { h.relu(x.subspan(0, 5), x.subspan(1, 5)); },
              testing::Throws<Error>(testing::Property(&Error::status, OCBLAS_STATUS_OVERLAP)));
  EXPECT_THROW(Buffer<float>(h, -1), Error);
  EXPECT_THROW(Buffer<double>(h, (int64_t{1} << 61) + 1), Error);
}

TEST(CppApi, BuffersMayBeEmptyBeMovedAndOutliveTheirHandle) {
  Buffer<bool> flags(Handle(), std::vector<bool>{true, false});
  const Buffer<bool> moved = std::move(flags);
  EXPECT_THAT(moved.to_host(), ElementsAre(true, false));

  const Handle h;
  Buffer<float> empty(h, 0);
  h.relu(empty, empty);
  EXPECT_TRUE(empty.to_host().empty());
}

}  // namespace
}  // namespace ocblas::test
