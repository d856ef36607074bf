// A run may reuse what the one before it worked out, which must never show.

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "ocblas/ocblas.hpp"

namespace ocblas::test::repeats_test {
namespace {

constexpr int64_t kElements = 512;

/// This holds one call's arguments, which change a little at a time.
class Drifting {
 public:
  explicit Drifting(Buffer<int32_t>& memory) : memory_(memory) {
    for (size_t i = 0; i < tensors_.size(); ++i) reset(i);
  }

  void drift() {
    const auto i = static_cast<size_t>(below(3));
    ocblas_tensor_t& tensor = tensors_[i];
    switch (below(20)) {
      case 0: tensor.data = memory_.data() + below(kElements); break;
      case 1:
      case 2: tensor.data = memory_.data() + 4 * below(kElements / 4); break;
      case 3: tensor.data = tensors_[static_cast<size_t>(below(3))].data; break;
      case 4: tensor.shape[below(2)] = below(2); break;
      case 5: tensor.strides[below(2)] = 4 * below(5) - 8; break;
      case 6: tensor.dtype = OCBLAS_I8; break;
      case 7: tensor.rank = 1; break;
      case 8: tensor.capacity = static_cast<size_t>(below(4 * kElements)); break;
      case 9: std::swap(names_[0], names_[1]); break;
      case 10:
        k_ = below(2) == 0 ? OCBLAS_INTEGER("k", below(200)) : OCBLAS_REAL("k", below(200));
        break;
      default: reset(i);
    }
  }

  ocblas_status_t run(const Handle& handle, const Expr& expr) const {
    const std::array args{OCBLAS_TENSOR(names_[0], tensors_.data()), k_,
                          OCBLAS_TENSOR(names_[1], &tensors_[1]),
                          OCBLAS_TENSOR(names_[2], &tensors_[2])};
    return ocblas_expr_run(handle.get(), expr.get(), 4, args.data());
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() >> 1) % limit; }
  void reset(size_t i) {
    tensors_[i] = Tensor(memory_, {4, 128}).slice(1, 0, 8).get();
    tensors_[i].data = memory_.data() + 32 * i + 4 * below(4);
  }

  Buffer<int32_t>& memory_;
  std::mt19937_64 random_{1};
  std::array<ocblas_tensor_t, 3> tensors_{};
  std::array<const char*, 3> names_{"x", "y", "z"};
  ocblas_arg_t k_ = OCBLAS_INTEGER("k", 3);
};

TEST(RepeatedRuns, DoWhatANewExpressionWould) {
  const Handle handle;
  std::vector<int32_t> start(kElements);
  std::iota(start.begin(), start.end(), 1);
  Buffer<int32_t> memory(handle, start);
  const std::string source = "y = x * k + y; z = x + 1";
  const Expr reused(source);
  Drifting call(memory);
  const auto outcome = [&](const Expr& expr) {
    memory.from_host(start);
    const ocblas_status_t status = call.run(handle, expr);
    return std::pair(status, memory.to_host());
  };

  std::map<ocblas_status_t, int> seen;
  for (int step = 0; step < 1500; ++step) {
    call.drift();
    const auto expected = outcome(Expr(source));
    ASSERT_EQ(outcome(reused), expected) << "step " << step;
    ++seen[expected.first];
  }
  for (const ocblas_status_t status : {OCBLAS_STATUS_SUCCESS, OCBLAS_STATUS_INVALID_VALUE,
                                       OCBLAS_STATUS_BUFFER_TOO_SMALL, OCBLAS_STATUS_OVERLAP}) {
    EXPECT_GT(seen[status], 20) << ocblas_status_name(status);
  }
}

}  // namespace
}  // namespace ocblas::test::repeats_test
