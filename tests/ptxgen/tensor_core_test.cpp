// Holds the simulator's mma and wgmma to a reference, and to the hardware, bit for bit.

#include "oracle/tensor_core.hpp"

#include <gmock/gmock.h>

#include <random>

#include "driver/sim/sim_device.hpp"
#include "ptxgen/ir/async.hpp"
#include "ptxgen/text.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::tensor_core_test {
namespace {

using namespace ptxgen;
using Values = std::vector<Value>;

constexpr Target kHopper = *find_target(90);

Format format_for(MmaType type) {
  return std::array{kF16, kBf16, kF32, kF64, kE4m3, kE5m2, kI8, kU8}[static_cast<size_t>(type)];
}

enum class Data : uint8_t { near_one, sparse, cancelling, any_exponent, tiny, edges };
constexpr std::array kDataNames{"NearOne", "Sparse", "Cancelling", "AnyExponent", "Tiny", "Edges"};

uint64_t draw(Data data, const Format& format, bool is_accumulator, std::mt19937& random) {
  if (!format.is_float()) return random() & format.mask();
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  const uint64_t sign = random() % 2 * format.sign_bit();
  const auto around = [&](int exponent, int spread) {
    const int field = format.bias() + exponent - spread +
                      static_cast<int>(random() % static_cast<unsigned>(2 * spread + 1));
    return sign | static_cast<uint64_t>(std::clamp(field, 0, 2 * format.bias())) * one |
           random() % one;
  };
  const uint64_t infinity = format.infinity();
  const std::array<uint64_t, 9> edges{
      0, 1, one - 1, one, infinity - 1, infinity, infinity + 1, infinity + one - 1, one / 2};
  switch (data) {
    case Data::near_one: return around(0, 6);
    case Data::sparse: return random() % 3 != 0 ? sign : around(0, 14);
    case Data::cancelling: return around(0, 0) | (one - 4);
    case Data::any_exponent: return sign | random() % infinity;
    case Data::tiny:
      if (is_accumulator) return random() % 2 == 0 ? sign : around(-127, 2);
      return format.bias() < 127 ? around(-14, 2) : around(-70, 6);
    default: return random() % 12 == 0 ? sign | edges[random() % edges.size()] : around(0, 1);
  }
}

/// Holds the operands of one instruction for each block. A and C lie by rows, and B by columns.
struct Product {
  void fill(Data data) {
    std::mt19937 random(1);
    for (size_t i = 0; i < blocks * m * k; ++i) a.push_back(draw(data, format, false, random));
    for (size_t i = 0; i < blocks * n * k; ++i) b.push_back(draw(data, b_format, false, random));
    for (size_t i = 0; i < blocks * m * n; ++i)
      c.push_back(draw(data, format.is_float() ? kF32 : kI32, true, random));
  }

  std::span<const uint64_t> row(size_t result) const { return {&a[result / n * k], k}; }
  std::span<const uint64_t> column(size_t result) const {
    return {&b[(result / (m * n) * n + result % n) * k], k};
  }

  Bits reference(int sm) const {
    if (!format.is_float()) return integer_reference();
    const bool is_fp8 = format.bytes == 1;
    const bool is_wide = is_fp8 ? sm == 90 : sm >= 90;
    const size_t step = std::min(k, static_cast<size_t>((is_wide ? 32 : 16) / format.bytes));
    const int kept_bits = is_fp8 && sm <= 90 ? 13 : sm >= 90 ? 25 : 24;
    Bits d = c;
    for (size_t i = 0; i < d.size(); ++i) {
      for (size_t first = 0; first < k; first += step) {
        d[i] = fused_dot(format, row(i).subspan(first, step), b_format,
                         column(i).subspan(first, step), d[i], kept_bits);
      }
    }
    return d;
  }

  Bits integer_reference() const {
    Bits d = c;
    for (size_t i = 0; i < d.size(); ++i) {
      for (size_t j = 0; j < k; ++j) {
        d[i] += static_cast<uint64_t>(format.decode_integer(row(i)[j]) *
                                      b_format.decode_integer(column(i)[j]));
      }
      d[i] &= kI32.mask();
    }
    return d;
  }

  void expect_same(const Bits& simulated, const Bits& expected) const {
    ASSERT_EQ(simulated.size(), expected.size());
    const auto list = [](std::span<const uint64_t> line) {
      std::string text;
      for (const uint64_t bits : line) text += format_text(" {:x}", bits);
      return text;
    };
    for (size_t i = 0; i < c.size(); ++i) {
      if (simulated[i] == expected[i]) continue;
      FAIL() << format_text("result {} is {:08x}, not {:08x}, for c {:08x}, a{}, b{}", i,
                            simulated[i], expected[i], c[i], list(row(i)), list(column(i)));
    }
  }

  Format format;
  size_t m;
  size_t n;
  size_t k;
  size_t blocks;
  Bits a{};
  Bits b{};
  Bits c{};
  Format b_format = format;
};

/// Passes a thread's share of C, the last parameter, through `multiply` and stores it back.
void update_accumulators(Builder& b, Type type, int rows, int columns,
                         const std::function<Values(const Values&)>& multiply) {
  const Value lane = b.lane_index();
  const Value row = b.block_index() * rows + (b.thread_index() >> 5) * 16 + (lane >> 2);
  const Value own =
      b.parameter("c", Type::u64) + convert(Type::u64, (row * columns + (lane & 3) * 2) * 4);
  const auto offset = [&](int i) { return 4 * (i / 2 % 2 * 8 * columns + i / 4 * 8 + i % 2); };
  Values c(static_cast<size_t>(columns / 2));
  for (int i = 0; Value & x : c) x = b.load(type, 1, own, offset(i++))[0];
  const Values d = multiply(c);
  for (int i = 0; const Value& x : d) b.store(own, {&x, 1}, offset(i++));
}

Kernel mma_kernel(const Mma& shape, const Target& target) {
  Builder b(format_text("mma_{}_{}_k{}", name_of(shape.factor), name_of(shape.b_factor), shape.k),
            target, kWarpSize);
  const int line_bytes = shape.k * bytes_of(shape.factor);
  const auto fragments = [&](const char* name, int lines) {
    const Value line = b.block_index() * lines + (b.lane_index() >> 2);
    const Value own = b.parameter(name, Type::u64) +
                      convert(Type::u64, line * line_bytes + (b.lane_index() & 3) * 4);
    Values words;
    for (int along = 0; along < line_bytes; along += 16) {
      for (int first = 0; first < lines; first += 8)
        words.push_back(b.load(Type::u32, 1, own, first * line_bytes + along)[0]);
    }
    return words;
  };
  const Values left = fragments("a", 16);
  const Values right = fragments("b", 8);
  update_accumulators(b, shape.accumulator_type(), 16, 8,
                      [&](const Values& c) { return b.multiply(shape, left, right, c); });
  return std::move(b).finish();
}

/// Describes a wgmma of 64 by 128, whose operands have one of the PTX manual's canonical layouts.
struct WgmmaCase {
  static constexpr int kStartOfB = 8192;
  static constexpr int kImageBytes = 3 * kStartOfB;

  size_t row_bytes() const { return std::array<size_t, 4>{16, 128, 64, 32}[swizzle]; }
  size_t stride() const { return swizzle == 0 ? 256 : 8 * row_bytes(); }
  size_t leading(bool is_transposed) const {
    return swizzle == 0 ? 128 : is_transposed ? 16 * row_bytes() : 16;
  }

  /// Returns where an element lies. The core matrices of eight rows follow each other densely.
  size_t place(size_t line, size_t k, bool is_transposed) const {
    const auto bytes = static_cast<size_t>(bytes_of(form.factor));
    const size_t width = row_bytes();
    const size_t along = (is_transposed ? line : k) * bytes;
    const size_t row = (is_transposed ? k : line) % 8;
    const size_t core = is_transposed  ? along / width * 2 + k / 8
                        : swizzle == 0 ? line / 8 * 2 + along / 16
                                       : line / 8;
    return (core * 8 + row) * width + (along % width ^ row * width / 128 * 16);
  }

  Bytes image(const Product& product) const {
    Bytes all(product.blocks * kImageBytes);
    const auto put = [&](const Bits& elements, size_t lines, size_t start, bool is_transposed) {
      for (size_t i = 0; i < elements.size(); ++i) {
        const size_t at = i / product.k / lines * kImageBytes + start +
                          place(i / product.k % lines, i % product.k, is_transposed);
        for (size_t byte = 0; byte < static_cast<size_t>(product.format.bytes); ++byte)
          all.at(at + byte) = static_cast<uint8_t>(elements[i] >> 8 * byte);
      }
    };
    put(product.a, product.m, 0, form.is_a_transposed);
    put(product.b, product.n, kStartOfB, form.is_b_transposed);
    return all;
  }

  Kernel kernel() const {
    Builder b(format_text("wgmma_form{}_swizzle{}", form.bits(), swizzle), kHopper, 128);
    const Value shared = b.shared_memory(kImageBytes, 1024);
    const Value own = b.thread_index() * 16;
    const Value from =
        b.parameter("image", Type::u64) + convert(Type::u64, b.block_index() * kImageBytes + own);
    for (int offset = 0; offset < kImageBytes; offset += 128 * 16)
      b.store(shared + own, b.load(Type::u32, 4, from, offset), offset);
    publish_shared(b);
    b.barrier();
    const auto descriptor = [&](Value start, bool is_transposed) {
      return join(((start & 0x3FFFF) >> 4) + (leading(is_transposed) / 16 << 16),
                  b.from_bits(Type::u32, swizzle << 30 | stride() / 16));
    };
    const Value left = descriptor(shared, form.is_a_transposed);
    const Value right = descriptor(shared + kStartOfB, form.is_b_transposed);
    update_accumulators(b, accumulator_type_of(form.factor), 64, 128, [&](const Values& c) {
      Values accumulators = b.variables(c);
      wgmma_fence(b);
      wgmma(form, accumulators, left, right);
      commit_wgmmas(b);
      wait_for_wgmmas(b, 0);
      return accumulators;
    });
    return std::move(b).finish();
  }

  Wgmma form;
  size_t swizzle;
};

/// These take every swizzle, both with and without a transpose, and every format.
constexpr auto kWgmmaCases = std::to_array<WgmmaCase>({
    {{MmaType::f16, false, true}, 0},
    {{MmaType::bf16, true, false}, 1},
    {{MmaType::f16, false, true}, 1},
    {{MmaType::bf16, false, true}, 2},
    {{MmaType::f16, true, false}, 3},
    {{MmaType::tf32, false, false}, 1},
    {{MmaType::e4m3, false, false}, 1},
    {{MmaType::e5m2, false, false, false, false, MmaType::e4m3}, 2},
    {{MmaType::s8, false, false, false, false, MmaType::u8}, 1},
});

/// Describes a launch that overwrites the product's C.
struct Trial {
  Bits run(driver::Device& device) const {
    return from_bytes(
        4, run_kernel(device, kernel, static_cast<uint32_t>(product.blocks), {}, arrays));
  }

  Product product;
  Kernel kernel;
  std::vector<Bytes> arrays;
};

Trial mma_trial(const Mma& shape, const Target& target, const Product& product) {
  const int bytes = product.format.bytes;
  return {product,
          mma_kernel(shape, target),
          {to_bytes(bytes, product.a), to_bytes(bytes, product.b), to_bytes(4, product.c)}};
}

std::vector<Trial> mma_trials(const Target& target, Data data, size_t blocks) {
  std::vector<Trial> trials;
  for (const Mma& shape : kMmas) {
    if (shape.factor == MmaType::f64 || shape.m != 16 || (shape.features & ~target.features) != 0)
      continue;
    Product product{format_for(shape.factor), 16, 8, static_cast<size_t>(shape.k), blocks};
    product.b_format = format_for(shape.b_factor);
    product.fill(data);
    trials.push_back(mma_trial(shape, target, product));
  }
  return trials;
}

std::vector<Trial> wgmma_trials(Data data, size_t blocks) {
  std::vector<Trial> trials;
  for (const WgmmaCase& own : kWgmmaCases) {
    const Format format = format_for(own.form.factor);
    Product product{format, 64, 128, static_cast<size_t>(32 / format.bytes), blocks};
    product.b_format = format_for(own.form.b_factor);
    product.fill(data);
    trials.push_back({product, own.kernel(), {own.image(product), to_bytes(4, product.c)}});
  }
  return trials;
}

class TensorCores : public testing::TestWithParam<Data> {
 protected:
  static void expect_reference(int sm, const std::vector<Trial>& trials) {
    const auto simulator = driver::open_sim_device(std::nullopt, sm);
    for (const Trial& trial : trials) {
      SCOPED_TRACE(format_text("{} on sm_{}", trial.kernel.name, sm));
      trial.product.expect_same(trial.run(*simulator), trial.product.reference(sm));
    }
  }

  static void expect_hardware(driver::Device& gpu, const std::vector<Trial>& trials) {
    const auto simulator = driver::open_sim_device(std::nullopt, gpu.facts().target.sm);
    for (const Trial& trial : trials) {
      SCOPED_TRACE(trial.kernel.name);
      trial.product.expect_same(trial.run(*simulator), trial.run(gpu));
    }
  }

  /// The GPU's own target must be known, since its adder runs even an older target's kernels.
  ScopedVariable no_limit_{"OCBLAS_MAX_SM", ""};
};

TEST_P(TensorCores, MmaMatchesTheReference) {
  for (const Target& target : kTargets)
    expect_reference(target.sm, mma_trials(target, GetParam(), 4));
}

TEST_P(TensorCores, WgmmaMatchesTheReference) { expect_reference(90, wgmma_trials(GetParam(), 1)); }

TEST_P(TensorCores, MmaIsTheSameOnTheGpuAndTheSimulator) {
  SKIP_WITHOUT_GPU();
  const auto gpu = driver::open_device(std::nullopt);
  expect_hardware(*gpu, mma_trials(gpu->facts().target, GetParam(), 512));
}

TEST_P(TensorCores, WgmmaIsTheSameOnTheGpuAndTheSimulator) {
  SKIP_WITHOUT_GPU();
  const auto gpu = driver::open_device(std::nullopt);
  if (!gpu->facts().target.has(kWgmma)) GTEST_SKIP() << "needs an sm_90";
  expect_hardware(*gpu, wgmma_trials(GetParam(), 8));
}

INSTANTIATE_TEST_SUITE_P(Adder, TensorCores,
                         testing::Values(Data::near_one, Data::sparse, Data::cancelling,
                                         Data::any_exponent, Data::tiny, Data::edges),
                         [](const testing::TestParamInfo<Data>& own) {
                           return kDataNames[static_cast<size_t>(own.param)];
                         });

/// Adds 16 products of the same value to c, in an sm_80 kernel on the chosen GPU.
double sixteen_added(int sm, double c, double term) {
  const Product product{kBf16,
                        16,
                        8,
                        16,
                        1,
                        Bits(256, kBf16.encode_double(term)),
                        Bits(128, kBf16.encode_double(1)),
                        Bits(128, kF32.encode_double(c))};
  const Target ampere = find_target(80).value();
  const Trial trial = mma_trial(*best_mma(MmaType::bf16, ampere), ampere, product);
  return kF32.decode(trial.run(*driver::open_sim_device(std::nullopt, sm))[0]);
}

TEST(TensorCoreAdder, KeepsOneMoreBitOnHopperAndCutsTowardZero) {
  EXPECT_EQ(sixteen_added(90, 1, 0x1p-25), 1 + 0x1p-21);
  EXPECT_EQ(sixteen_added(90, 1, 0x1.FEp-26), 1);
  EXPECT_EQ(sixteen_added(90, 1, -0x1.FEp-26), 1);
  EXPECT_EQ(sixteen_added(80, 1, 0x1p-24), 1 + 0x1p-20);
  EXPECT_EQ(sixteen_added(80, 1, 0x1p-25), 1);
}

using TensorCoreKernels = WithPtxas;

TEST_P(TensorCoreKernels, AllAssemble) {
  std::vector<Kernel> kernels;
  for (const Trial& trial : mma_trials(kHopper, Data::near_one, 1)) kernels.push_back(trial.kernel);
  for (const WgmmaCase& own : kWgmmaCases) kernels.push_back(own.kernel());
  expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, TensorCoreKernels, testing::Values(kHopper), target_name);

}  // namespace
}  // namespace ocblas::test::tensor_core_test
