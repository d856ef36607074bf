// Holds each GPU's adder and each operand format as a row of a table, and makes the adder's steps.

#include "ptxgen/sim/adder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "ptxgen/ir/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

constexpr auto kFormats = std::to_array<OperandFormat>({
    {MmaType::f16, 5, 10, 0},
    {MmaType::bf16, 8, 7, 0},
    {MmaType::tf32, 8, 10, 13},
    {MmaType::e4m3, 4, 3, 0, false},
    {MmaType::e5m2, 5, 2, 0},
});

struct AdderRow {
  int first_sm;
  MmaType type;
  Adder adder;
};

// The figures are those of Microsoft's MMA-Sim. The first row that fits a GPU applies, and those of
// e4m3 serve e5m2 too. sm_120 adds 32 of them in one step, which is modelled as two.
constexpr auto kAdders = std::to_array<AdderRow>({
    {90, MmaType::f16, {16, 25, 23, -133}},
    {90, MmaType::bf16, {16, 25, 23, -133}},
    {90, MmaType::tf32, {8, 25, 23, -133}},
    {120, MmaType::e4m3, {16, 25, 23, -133}},
    {90, MmaType::e4m3, {32, 13, 13, -133}},
    {89, MmaType::e4m3, {16, 13, 13, -132}},
    {75, MmaType::f16, {8, 24, 23, -132}},
    {80, MmaType::bf16, {8, 24, 23, -132}},
    {80, MmaType::tf32, {4, 24, 23, -132}},
});

// A product's significand is below 4, so the fast path can add a block of them in 32 bits.
static_assert(std::ranges::all_of(kAdders, [](const AdderRow& row) {
  return row.adder.block << (row.adder.aligned_bits + 2) <= size_t{1} << 31;
}));

// The compiler's vector types give SIMD code on every host and at every level of optimisation.
constexpr size_t kWidth = 4;
using Floats [[gnu::vector_size(4 * kWidth)]] = float;
using Ints [[gnu::vector_size(4 * kWidth)]] = int32_t;
using Words [[gnu::vector_size(4 * kWidth)]] = uint32_t;
using Doubles [[gnu::vector_size(8 * kWidth)]] = double;
using Longs [[gnu::vector_size(8 * kWidth)]] = int64_t;

constexpr uint32_t kExponentField = 0x7F800000;
constexpr float kLargestModerate = 0x1p50F;
constexpr float kLargestTerm = kLargestModerate * kLargestModerate;

template <class Vector>
[[gnu::always_inline]] inline Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

[[gnu::always_inline]] inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }

Floats power_of(Floats x) {
  return reinterpret_cast<Floats>(reinterpret_cast<Words>(x) & kExponentField);
}

bool any_of(Ints mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }

Ints is_extreme(Floats x, float limit) {
  const Floats power = power_of(x);
  return (power > limit) | ((power < 1 / limit) & (x != 0));
}

float cut_to_f32(double total, int fraction_bits) {
  if (total == 0) return 0;
  const int last_place = std::max(std::ilogb(total), -126) - fraction_bits;
  const double cut = std::ldexp(std::trunc(std::ldexp(total, -last_place)), last_place);
  // A sum that is cut to nothing loses its sign too.
  if (cut == 0) return 0;
  return static_cast<float>(std::abs(cut) < 0x1p128 ? cut : cut * HUGE_VAL);
}

/// Makes one step for one accumulator, whatever its numbers. Every operation in it is exact.
float add_block(const Adder& adder, const Factor& a, size_t row, const Factor& b, size_t column,
                size_t first, float accumulator) {
  const size_t end = std::min(first + adder.block, a.depth);
  const auto product = [&](auto array, size_t k) {
    return double{(a.*array)[k * a.lines + row]} * (b.*array)[k * b.lines + column];
  };
  double plain = accumulator;
  for (size_t k = first; k < end; ++k) plain += product(&Factor::values, k);
  if (std::isnan(plain)) return std::bit_cast<float>(0x7FFFFFFF);
  if (std::isinf(plain)) return static_cast<float>(plain);

  double top = std::ldexp(
      1.0, accumulator == 0 ? adder.min_exponent : std::max(std::ilogb(accumulator), -126));
  for (size_t k = first; k < end; ++k) top = std::max(top, product(&Factor::powers, k));
  const double unit = std::ldexp(top, -adder.aligned_bits);
  double total = std::trunc(accumulator / unit);
  for (size_t k = first; k < end; ++k) total += std::trunc(product(&Factor::values, k) / unit);
  return cut_to_f32(total * unit, adder.result_bits);
}

/// Makes the same step for several neighbours in a row, whose numbers must all be moderate.
/// `values` and `powers` hold the row of A, with each element repeated across a vector.
Floats add_moderate_block(const Adder& adder, std::span<const Floats> values, const Floats* powers,
                          const Factor& b, size_t start, Floats accumulators) {
  const float* b_values = &b.values[start];
  const float* b_powers = &b.powers[start];
  const size_t step = b.lines;
  Floats top = power_of(accumulators);
  Floats odd_top = Floats{} + 1 / kLargestTerm;
  for (size_t k = 0; k < values.size(); k += 2) {
    top = larger(top, powers[k] * load<Floats>(b_powers + k * step));
    odd_top = larger(odd_top, powers[k + 1] * load<Floats>(b_powers + (k + 1) * step));
  }
  // Arithmetic on the exponent fields divides by a power of two, and inverts it.
  const Words unit = reinterpret_cast<Words>(larger(top, odd_top)) -
                     (static_cast<uint32_t>(adder.aligned_bits) << 23);
  const auto scale = reinterpret_cast<Floats>((254U << 23) - unit);
  Ints products{};
  for (size_t k = 0; k < values.size(); k += 2) {
    products +=
        __builtin_convertvector(values[k] * load<Floats>(b_values + k * step) * scale, Ints);
    products += __builtin_convertvector(
        values[k + 1] * load<Floats>(b_values + (k + 1) * step) * scale, Ints);
  }
  const Ints old = __builtin_convertvector(accumulators * scale, Ints);
  const Doubles total =
      __builtin_convertvector(products, Doubles) + __builtin_convertvector(old, Doubles);
  const Longs cut = reinterpret_cast<Longs>(total) & -(int64_t{1} << (52 - adder.result_bits));
  return __builtin_convertvector(reinterpret_cast<Doubles>(cut), Floats) *
         reinterpret_cast<Floats>(unit);
}

/// Makes one step for a whole row of accumulators.
void add_to_row(const Adder& adder, const Factor& a, size_t row, const Factor& b, size_t first,
                std::span<float> accumulators) {
  std::array<Floats, 32> values;
  std::array<Floats, 32> powers;
  const size_t count = std::min(adder.block, a.depth - first);
  for (size_t k = 0; k < count; ++k) {
    values[k] = a.values[(first + k) * a.lines + row] - Floats{};
    powers[k] = a.powers[(first + k) * a.lines + row] - Floats{};
  }
  for (size_t column = 0; column < b.lines; column += kWidth) {
    const auto old = load<Floats>(&accumulators[column]);
    if (a.is_moderate && b.is_moderate && !any_of(is_extreme(old, kLargestTerm))) {
      const Floats next = add_moderate_block(adder, {values.data(), count}, powers.data(), b,
                                             first * b.lines + column, old);
      std::memcpy(&accumulators[column], &next, sizeof next);
      continue;
    }
    for (size_t i = column; i < column + kWidth; ++i)
      accumulators[i] = add_block(adder, a, row, b, i, first, accumulators[i]);
  }
}

}  // namespace

const OperandFormat& format_of(MmaType type) {
  for (const OperandFormat& format : kFormats) {
    if (format.type == type) return format;
  }
  throw InvalidIr(format_text("the simulator's adder has no format {}", name_of(type)));
}

const Adder& adder_of(int sm, MmaType type) {
  for (const AdderRow& row : kAdders) {
    if (row.type == (type == MmaType::e5m2 ? MmaType::e4m3 : type) && row.first_sm <= sm)
      return row.adder;
  }
  throw InvalidIr(format_text("sm_{} has no tensor cores for {}", sm, name_of(type)));
}

void Factor::decode(const OperandFormat& format) {
  const int size_bits = format.exponent_bits + format.fraction_bits;
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const uint32_t special = format.has_infinity
                               ? ((1U << format.exponent_bits) - 1) << 23
                               : ((1U << size_bits) - 1) << (23 - format.fraction_bits);
  const auto rebias = std::bit_cast<float>((254 - bias) << 23);
  const Floats smallest_power = Floats{} + std::bit_cast<float>((128 - bias) << 23);
  Ints extremes{};
  for (size_t i = 0; i < lines * depth; i += kWidth) {
    const Words raw = load<Words>(&bits[i]) >> format.ignored_bits;
    const Words size = (raw & ((1U << size_bits) - 1)) << (23 - format.fraction_bits);
    const auto scaled = reinterpret_cast<Words>(reinterpret_cast<Floats>(size) * rebias);
    const auto is_special = reinterpret_cast<Words>((size & special) == special);
    const auto value =
        reinterpret_cast<Floats>(scaled | (is_special & kExponentField) | raw >> size_bits << 31);
    const Floats power = value == 0 ? Floats{} : larger(power_of(value), smallest_power);
    extremes |= is_extreme(value, kLargestModerate);
    std::memcpy(&values[i], &value, sizeof value);
    std::memcpy(&powers[i], &power, sizeof power);
  }
  is_moderate = !any_of(extremes);
}

void multiply_add_integers(const Factor& a, MmaType a_type, const Factor& b, MmaType b_type,
                           std::span<float> accumulators) {
  const uint32_t a_sign = a_type == MmaType::s8 ? 0x80 : 0;
  const uint32_t b_sign = b_type == MmaType::s8 ? 0x80 : 0;
  for (size_t row = 0; row < a.lines; ++row) {
    for (size_t column = 0; column < b.lines; column += kWidth) {
      float* place = &accumulators[row * b.lines + column];
      auto sums = load<Words>(place);
      for (size_t k = 0; k < a.depth; ++k) {
        sums += ((a.bits[k * a.lines + row] ^ a_sign) - a_sign) *
                ((load<Words>(&b.bits[k * b.lines + column]) ^ b_sign) - b_sign);
      }
      std::memcpy(place, &sums, sizeof sums);
    }
  }
}

void multiply_add(const Adder& adder, const Factor& a, const Factor& b,
                  std::span<float> accumulators) {
  for (size_t first = 0; first < a.depth; first += adder.block) {
    for (size_t row = 0; row < a.lines; ++row)
      add_to_row(adder, a, row, b, first, accumulators.subspan(row * b.lines, b.lines));
  }
}

}  // namespace ocblas::ptxgen::sim
