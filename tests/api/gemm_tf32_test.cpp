// These test what TF32 does to the numbers at the edges of f32.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "oracle/gemm.hpp"
#include "support/environment.hpp"

namespace ocblas::test::gemm_tf32_test {
namespace {

constexpr auto kEdges =
    std::to_array<uint32_t>({0x7F800001, 0xFF800001, 0x7F800FFF, 0x7F801000, 0x7F801FFF, 0x7FC00000,
                             0x7FFFFFFF, 0xFFFFFFFF, 0x7F800000, 0xFF800000, 0x7F7FFFFF, 0xFF7FFFFF,
                             0x7F7FF000, 0x7F7FEFFF, 0x3F801001, 0x3FFFFFFF});

bool is_half_of(float factor, float product) {
  if (std::isnan(factor)) return std::isnan(product);
  if (std::isinf(factor)) return product == factor;
  // This is halfway from the largest TF32 to 2^128, so from here on rounding may overflow.
  if (std::abs(factor) >= 0x1.FFEp127F && product == factor * HUGE_VALF) return true;
  return std::abs(product - factor / 2) <= std::abs(factor / 2) * 0x1p-11F;
}

/// Each of the first lines of one factor holds an edge among zeros, and the other factor is all
/// 0.5.
class Tf32Edges : public testing::TestWithParam<GemmKind> {
 protected:
  void expect_halves(const GemmShape& s, bool are_in_a) {
    SCOPED_TRACE(testing::Message() << s << (are_in_a ? ", in A" : ", in B"));
    const GemmKind& kind = GetParam();
    const size_t size = static_cast<size_t>((std::max(s.m, s.n) + s.padding) * (s.k + s.padding));
    const int64_t lines = std::min(are_in_a ? s.m : s.n, std::ssize(kEdges));
    const bool lies_along_k = are_in_a ? kind.opa == OCBLAS_OP_T : kind.opb == OCBLAS_OP_N;
    const int64_t step = are_in_a ? s.a(kind.opa).step : s.b(kind.opb).step;
    const auto edge = [](int64_t line) {
      return std::bit_cast<float>(kEdges[static_cast<size_t>(line)]);
    };
    std::vector<float> values(size);
    for (int64_t line = 0; line < lines; ++line) {
      const int64_t k = line * 37 % s.k;
      values[static_cast<size_t>(lies_along_k ? line * step + k : k * step + line)] = edge(line);
    }
    const Buffer<float> edges(h_, values);
    const Buffer<float> halves(h_, std::vector<float>(size, 0.5));
    Buffer<float> c(h_, std::vector<float>(static_cast<size_t>(s.c().step * s.n)));
    ASSERT_TRUE(call_gemm(h_, kind, s, {}, (are_in_a ? edges : halves).data(),
                          (are_in_a ? halves : edges).data(), c.data()));
    const std::vector<float> got = c.to_host();
    for (int64_t i = 0; i < s.m * s.n; ++i) {
      const int64_t line = are_in_a ? i % s.m : i / s.m;
      const float factor = line < lines ? edge(line) : 0;
      const float product = got[static_cast<size_t>(i / s.m * s.c().step + i % s.m)];
      ASSERT_TRUE(is_half_of(factor, product))
          << "half of " << std::hex << std::bit_cast<uint32_t>(factor) << " is " << product;
    }
  }

  void expect_halves(std::initializer_list<GemmShape> shapes) {
    for (const GemmShape& shape : shapes) {
      for (const bool are_in_a : {true, false}) expect_halves(shape, are_in_a);
    }
  }

  Handle h_;
};

// On sm_90, the first is for wgmma in TN, the second for mma, and the last two are sums.
TEST_P(Tf32Edges, KeepTheirKindInSmallProducts) {
  expect_halves({{32, 32, 32}, {19, 17, 21, 2}, {16, 1, 40}, {1, 16, 40}});
}

// These are repacked for wgmma if need be, split along k, and on a GPU shared by clusters.
TEST_P(Tf32Edges, KeepTheirKindInLargeProducts) {
  SKIP_WITHOUT_GPU_OR_SIMULATED_HOPPER();
  if (!on_gpu()) return expect_halves({{512, 256, 96}, {411, 409, 401}, {64, 64, 2048}});
  expect_halves({{2048, 2048, 512}, {515, 517, 519}, {64, 64, 1 << 15}, {16, 2048, 4096}});
}

std::vector<GemmKind> tf32_kinds() {
  std::vector<GemmKind> kinds = gemm_kinds();
  std::erase_if(kinds, [](const GemmKind& kind) { return kind.math != OCBLAS_MATH_TF32; });
  return kinds;
}

INSTANTIATE_TEST_SUITE_P(Layouts, Tf32Edges, testing::ValuesIn(tf32_kinds()), name_of_kind);

}  // namespace
}  // namespace ocblas::test::gemm_tf32_test
