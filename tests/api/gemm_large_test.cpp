// These test gemm on large shapes, with small integers so that every bit of the result is known.
// Each row of op(A) and each column of op(B) is one of a few random lines, so the host multiplies
// only those.

#include <cstring>

#include "oracle/gemm.hpp"
#include "support/environment.hpp"

namespace ocblas::test::gemm_large_test {
namespace {

using Shared = GemmShape::Shared;

constexpr size_t kLines = 23;
/// This bounds the factors' elements and C's old ones.
constexpr int kLargest = 3;
constexpr size_t kValues = 2 * kLargest + 1;

/// Picks are numbers below a bound, which pick a line or a value.
using Picks = std::vector<uint8_t>;

Picks random_picks(std::minstd_rand& random, int64_t count, size_t bound) {
  Picks picks(static_cast<size_t>(count));
  for (uint8_t& pick : picks) pick = static_cast<uint8_t>(random() % bound);
  return picks;
}

int value_of(size_t pick) { return static_cast<int>(pick) - kLargest; }

std::array<uint64_t, kValues> bits_of_values(const Format& format) {
  std::array<uint64_t, kValues> all{};
  for (size_t pick = 0; pick < kValues; ++pick) all[pick] = format.encode(value_of(pick));
  return all;
}

/// An Image is a batch of matrices as it lies in memory, with NaN around it and in its gaps.
class Image {
 public:
  /// `bits_at` takes a matrix, a line in it and a position in that line.
  template <class BitsAt>
  Image(const Format& format, const Lines& runs, int64_t shift, const BitsAt& bits_at)
      : start((kGuard + shift) * format.bytes),
        bytes(static_cast<size_t>(start + (runs.reach() + kGuard) * format.bytes), 0xFF) {
    if (format.bytes == 2) fill<uint16_t>(runs, bits_at);
    if (format.bytes == 4) fill<uint32_t>(runs, bits_at);
    if (format.bytes == 8) fill<uint64_t>(runs, bits_at);
  }

  int64_t start;
  std::vector<uint8_t> bytes;

 private:
  static constexpr int64_t kGuard = 4096;

  template <class Word, class BitsAt>
  void fill(const Lines& runs, const BitsAt& bits_at) {
    for (int64_t matrix = 0; matrix < runs.batch; ++matrix) {
      for (int64_t run = 0; run < runs.count; ++run) {
        uint8_t* next =
            bytes.data() + start + (matrix * runs.stride + run * runs.step) * int64_t{sizeof(Word)};
        for (int64_t i = 0; i < runs.length; ++i, next += sizeof(Word)) {
          const auto word = static_cast<Word>(bits_at(matrix, run, i));
          std::memcpy(next, &word, sizeof(Word));
        }
      }
    }
  }
};

/// A Factor holds op(A) by its rows, or op(B) by its columns.
class Factor {
 public:
  Factor(std::minstd_rand& random, const Lines& runs, bool runs_along_k)
      : runs_(runs),
        runs_along_k_(runs_along_k),
        outer_(runs_along_k ? runs.count : runs.length),
        inner_(runs_along_k ? runs.length : runs.count),
        values_(random_picks(random, inner_ * int64_t{kLines}, kValues)),
        lines_(random_picks(random, runs.batch * outer_, kLines)) {}

  size_t line_at(int64_t matrix, int64_t index) const {
    return lines_[static_cast<size_t>((runs_.batch == 1 ? 0 : matrix) * outer_ + index)];
  }

  size_t pick(size_t line, int64_t k) const {
    return values_[static_cast<size_t>(k) * kLines + line];
  }

  Image image(const Format& format, int64_t shift) const {
    const std::array bits = bits_of_values(format);
    return {format, runs_, shift, [&](int64_t matrix, int64_t run, int64_t i) {
              return bits[runs_along_k_ ? pick(line_at(matrix, run), i)
                                        : pick(line_at(matrix, i), run)];
            }};
  }

 private:
  Lines runs_;
  bool runs_along_k_;
  int64_t outer_;
  int64_t inner_;
  Picks values_;
  Picks lines_;
};

/// The results are indexed by A's line, B's line and C's old value.
Bits results_of(const Factor& a, const Factor& b, int64_t inner, const GemmScalars& scalars,
                const Format& format) {
  Bits all;
  for (size_t pair = 0; pair < kLines * kLines; ++pair) {
    int sum = 0;
    for (int64_t k = 0; k < inner; ++k)
      sum += value_of(a.pick(pair / kLines, k)) * value_of(b.pick(pair % kLines, k));
    for (size_t old = 0; old < kValues; ++old)
      all.push_back(format.encode_double(scalars.alpha * sum + scalars.beta * value_of(old)));
  }
  return all;
}

testing::AssertionResult holds(const std::vector<uint8_t>& got, const Image& expected,
                               const Format& format, const Lines& runs) {
  if (got == expected.bytes) return testing::AssertionSuccess();
  const int64_t place =
      (std::ranges::mismatch(got, expected.bytes).in1 - got.begin()) / format.bytes;
  const auto number_in = [&](const std::vector<uint8_t>& bytes) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data() + place * format.bytes, static_cast<size_t>(format.bytes));
    return format.decode(bits);
  };
  const int64_t offset = place - expected.start / format.bytes;
  return testing::AssertionFailure()
         << "row " << offset % runs.stride % runs.step << ", column "
         << offset % runs.stride / runs.step << " of matrix " << offset / runs.stride << " is "
         << number_in(got) << ", not " << number_in(expected.bytes);
}

class LargeGemm : public testing::TestWithParam<GemmKind> {
 protected:
  /// Every other shape adds to C, and starts elsewhere in each layout. Half of the layouts then
  /// take their scalars from the device.
  void expect_exact(std::initializer_list<GemmShape> shapes) {
    bool updates = GetParam().opa != GetParam().opb;
    const ocblas_pointer_mode_t mode =
        GetParam().opa == OCBLAS_OP_N ? OCBLAS_POINTER_MODE_HOST : OCBLAS_POINTER_MODE_DEVICE;
    for (const GemmShape& shape : shapes) {
      expect_exact(shape, updates ? GemmScalars{2, 1, mode} : GemmScalars{});
      updates = !updates;
    }
  }

 private:
  void expect_exact(const GemmShape& s, const GemmScalars& scalars) {
    SCOPED_TRACE(testing::Message() << s << ", " << scalars);
    const GemmKind& kind = GetParam();
    const Factor a(random_, s.a(kind.opa), kind.opa != OCBLAS_OP_N);
    const Factor b(random_, s.b(kind.opb), kind.opb == OCBLAS_OP_N);
    const auto old_at = [](int64_t matrix, int64_t column, int64_t row) {
      return static_cast<size_t>(matrix + column * 3 + row + row * column / 8) % kValues;
    };
    const std::array old_bits = bits_of_values(kind.result);
    const Image left = a.image(kind.factors, s.shift);
    const Image right = b.image(kind.factors, 3 * s.shift);
    const Image old(kind.result, s.c(), 5 * s.shift, [&](int64_t matrix, int64_t j, int64_t i) {
      return scalars.beta == 0 ? kind.result.mask() : old_bits[old_at(matrix, j, i)];
    });
    const Buffer<uint8_t> a_bytes(h_, left.bytes);
    const Buffer<uint8_t> b_bytes(h_, right.bytes);
    Buffer<uint8_t> c_bytes(h_, old.bytes);
    ASSERT_TRUE(call_gemm(h_, kind, s, scalars, a_bytes.data() + left.start,
                          b_bytes.data() + right.start, c_bytes.data() + old.start));

    const Bits results = results_of(a, b, s.k, scalars, kind.result);
    const Image expected(kind.result, s.c(), 5 * s.shift,
                         [&](int64_t matrix, int64_t j, int64_t i) {
                           const size_t pair = a.line_at(matrix, i) * kLines + b.line_at(matrix, j);
                           return results[pair * kValues + old_at(matrix, j, i)];
                         });
    EXPECT_TRUE(holds(c_bytes.to_host(), expected, kind.result, s.c()));
  }

  Handle h_;
  std::minstd_rand random_{1};
};

INSTANTIATE_TEST_SUITE_P(Kinds, LargeGemm, testing::ValuesIn(gemm_kinds()), name_of_kind);

TEST_P(LargeGemm, OfBigTilesAndMoreOfThemThanMultiprocessors) {
  SKIP_WITHOUT_GPU();
  expect_exact({{2952, 3000, 328, 8},
                {1032, 2568, 1096},
                {512, 512, 512},
                {264, 776, 2056, 8},
                {40'008, 136, 24}});
}

TEST_P(LargeGemm, OfOddLeadingDimensions) {
  SKIP_WITHOUT_GPU();
  expect_exact(
      {{1535, 1791, 1023}, {1024, 768, 520, 3}, {777, 515, 1027, 5, 1}, {640, 640, 640, 0, 1}});
}

TEST_P(LargeGemm, OfAFewRowsOrColumns) {
  SKIP_WITHOUT_GPU();
  expect_exact({{1032, 1, 4096},
                {1, 1032, 4096},
                {520, 7, 4104, 8},
                {5, 521, 4099, 0, 1},
                {4096, 16, 1024},
                {16, 520, 8192}});
}

TEST_P(LargeGemm, OfAFewRowsByMisalignedWeights) {
  SKIP_WITHOUT_GPU();
  expect_exact({{2051, 1, 2049}, {1, 2051, 2049}, {2051, 2, 2049}, {3, 2048, 2056, 0, 1}});
}

TEST_P(LargeGemm, OfASmallResultWithALongK) {
  SKIP_WITHOUT_GPU();
  expect_exact(
      {{64, 64, 32'768}, {136, 200, 16'392, 8}, {3, 5, 100'003}, {33, 47, 20'001, 0, 1, 3}});
}

TEST_P(LargeGemm, OfLargeBatches) {
  SKIP_WITHOUT_GPU();
  expect_exact({{136, 72, 64, 8, 0, 300},
                {5, 3, 7, 0, 0, 70'000},
                {264, 200, 136, 0, 0, 24, Shared::a},
                {129, 67, 131, 2, 1, 40, Shared::b}});
}

/// Each of these has factors of hundreds of MiB, so a few kinds must do.
class HugeGemm : public LargeGemm {};

INSTANTIATE_TEST_SUITE_P(
    Kinds, HugeGemm,
    testing::Values(GemmKind{kF32, kF32, OCBLAS_MATH_DEFAULT, OCBLAS_OP_N, OCBLAS_OP_T},
                    GemmKind{kF32, kF32, OCBLAS_MATH_TF32, OCBLAS_OP_N, OCBLAS_OP_N},
                    GemmKind{kBf16, kF32, OCBLAS_MATH_DEFAULT, OCBLAS_OP_T, OCBLAS_OP_N}),
    name_of_kind);

TEST_P(HugeGemm, OfMisalignedFactorsInPanels) {
  SKIP_WITHOUT_GPU();
  const int64_t k = 200'000 / GetParam().factors.bytes + 1;
  expect_exact({{1411, 1301, k}, {643, 515, 20'001, 0, 0, 11, Shared::b}});
}

}  // namespace
}  // namespace ocblas::test::gemm_large_test
