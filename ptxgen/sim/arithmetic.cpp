// Evaluates arithmetic, logic and comparisons with the host's own.

#include "ptxgen/sim/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <type_traits>

#include "ptxgen/ir/error.hpp"
#include "ptxgen/sim/conversion.hpp"

namespace ocblas::ptxgen::sim {
namespace {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <class T>
T decode(uint64_t bits) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

template <class T>
uint64_t encode(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? 1 : 0;
  } else {
    return std::bit_cast<BitsOf<T>>(value);
  }
}

/// Applies a function of one, two or three T to every lane.
template <class T>
struct ForLanes {
  const Sources& in;
  Lanes& out;

  template <class Function>
  void operator()(Function function) const {
    for (size_t i = 0; i < kWarpSize; ++i) {
      const auto at = [&](size_t operand) { return decode<T>((*in[operand])[i]); };
      if constexpr (std::is_invocable_v<Function, T>) {
        out[i] = encode(function(at(0)));
      } else if constexpr (std::is_invocable_v<Function, T, T>) {
        out[i] = encode(function(at(0), at(1)));
      } else {
        out[i] = encode(function(at(0), at(1), at(2)));
      }
    }
  }
};

template <class T>
T flushed(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
}

/// Models an approximation that flushes subnormals. The f64 ones read and write the upper words
/// alone.
template <class T, class Function>
T approximated(T x, Function function) {
  const auto upper = [](T y) { return sizeof(T) == 4 ? y : decode<T>(encode(y) >> 32 << 32); };
  return upper(flushed(static_cast<T>(function(double{flushed(upper(x))}))));
}

uint64_t permuted(uint64_t low, uint64_t high, uint64_t selector) {
  uint64_t result = 0;
  for (int place = 0; place < 4; ++place, selector >>= 4) {
    const uint64_t byte = (high << 32 | low) >> 8 * (selector & 7) & 0xFF;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * place;
  }
  return result;
}

template <class U>
U high_product(U a, U b) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<U>(Wide{a} * b >> 8 * sizeof(U));
}

/// Where PTX leaves the result open, this gives one that no caller would want.
template <class T>
T quotient(T a, T b) {
  const bool overflows = a == std::numeric_limits<T>::min() && b == static_cast<T>(-1);
  return b == 0 || overflows ? T{0x5A5A5A5A} : a / b;
}

/// As in PTX, a NaN loses, and -0 is below +0.
template <class T>
T smaller(T a, T b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T larger(T a, T b) {
  return -smaller(-a, -b);
}

[[noreturn]] void unknown(Opcode opcode) {
  throw InvalidIr("the simulator cannot evaluate " + std::string(info_of(opcode).name));
}

template <class T>
void compare(Opcode opcode, const ForLanes<T>& each) {
  switch (opcode) {
    case Opcode::eq: return each([](T a, T b) { return a == b; });
    case Opcode::ne: return each([](T a, T b) { return a != b; });
    case Opcode::lt: return each([](T a, T b) { return a < b; });
    case Opcode::le: return each([](T a, T b) { return a <= b; });
    default: unknown(opcode);
  }
}

template <class T>
void evaluate_float(Opcode opcode, const ForLanes<T>& each) {
  constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  switch (opcode) {
    case Opcode::add: return each([](T a, T b) { return a + b; });
    case Opcode::sub: return each([](T a, T b) { return a - b; });
    case Opcode::mul: return each([](T a, T b) { return a * b; });
    case Opcode::div: return each([](T a, T b) { return a / b; });
    case Opcode::fma: return each([](T a, T b, T c) { return std::fma(a, b, c); });
    case Opcode::neg: return each([](T a) { return -a; });
    case Opcode::abs: return each([](T a) { return std::abs(a); });
    case Opcode::min: return each(smaller<T>);
    case Opcode::max: return each(larger<T>);
    case Opcode::min_nan:
      return each([](T a, T b) { return std::isunordered(a, b) ? kNan : smaller(a, b); });
    case Opcode::max_nan:
      return each([](T a, T b) { return std::isunordered(a, b) ? kNan : larger(a, b); });
    case Opcode::copysign: return each([](T sign, T size) { return std::copysign(size, sign); });
    case Opcode::sqrt: return each([](T a) { return std::sqrt(a); });
    case Opcode::floor: return each([](T a) { return std::floor(a); });
    case Opcode::ceil: return each([](T a) { return std::ceil(a); });
    case Opcode::round: return each([](T a) { return std::nearbyint(a); });
    case Opcode::trunc: return each([](T a) { return std::trunc(a); });
    case Opcode::lg2_approx: return each([](T a) { return std::log2(a); });
    case Opcode::rcp_approx:
      return each([](T a) { return approximated(a, [](double x) { return 1 / x; }); });
    case Opcode::rsqrt_approx:
      return each([](T a) { return approximated(a, [](double x) { return 1 / std::sqrt(x); }); });
    case Opcode::ex2_approx: return each([](T a) { return flushed(std::exp2(a)); });
    default: return compare(opcode, each);
  }
}

template <class T>
T shifted_right(T x, uint64_t count) {
  constexpr uint64_t kTop = 8 * sizeof(T) - 1;
  return count <= kTop ? x >> count : x >> kTop >> 1;
}

template <class T>
void evaluate_integer(Opcode opcode, const ForLanes<T>& each) {
  using U = std::make_unsigned_t<T>;
  const ForLanes<U> wrapping{each.in, each.out};
  switch (opcode) {
    case Opcode::add: return wrapping([](U a, U b) { return a + b; });
    case Opcode::sub: return wrapping([](U a, U b) { return a - b; });
    case Opcode::mul: return wrapping([](U a, U b) { return a * b; });
    case Opcode::mul_high: return wrapping(high_product<U>);
    case Opcode::div: return each(quotient<T>);
    case Opcode::neg: return wrapping([](U a) { return -a; });
    case Opcode::abs: return wrapping([](U a) { return std::min<U>(a, -a); });
    case Opcode::min: return each([](T a, T b) { return std::min(a, b); });
    case Opcode::max: return each([](T a, T b) { return std::max(a, b); });
    case Opcode::bit_and: return wrapping([](U a, U b) { return a & b; });
    case Opcode::bit_or: return wrapping([](U a, U b) { return a | b; });
    case Opcode::bit_xor: return wrapping([](U a, U b) { return a ^ b; });
    case Opcode::bit_not: return wrapping([](U a) { return ~a; });
    case Opcode::shl: return wrapping([](U a, U n) { return n < 8 * sizeof(U) ? a << n : U{0}; });
    case Opcode::shr: return each([](T a, T n) { return shifted_right(a, static_cast<U>(n)); });
    default: return compare(opcode, each);
  }
}

void evaluate_by_type(Opcode opcode, Type type, const Sources& in, Lanes& out) {
  switch (type) {
    case Type::f32: return evaluate_float<float>(opcode, {in, out});
    case Type::f64: return evaluate_float<double>(opcode, {in, out});
    case Type::s32: return evaluate_integer<int32_t>(opcode, {in, out});
    case Type::s64: return evaluate_integer<int64_t>(opcode, {in, out});
    case Type::u32: return evaluate_integer<uint32_t>(opcode, {in, out});
    default: return evaluate_integer<uint64_t>(opcode, {in, out});
  }
}

/// Adds half of TF32's last place. The addition rounds toward zero, so it never overflows.
uint64_t with_half_tf32_place(uint64_t a) {
  const uint64_t size = a & 0x7FFFFFFF;
  if (size > 0x7F800000) return 0x7FFFFFFF;
  if (size == 0x7F800000 || size < 0x800000) return a;
  const uint64_t sum = size + 0x1000;
  const uint64_t carried = (sum & 0x7F800000) | (sum & 0x7FFFFF) >> 1;
  return (a ^ size) | std::min<uint64_t>(sum >> 23 == size >> 23 ? sum : carried, 0x7F7FFFFF);
}

}  // namespace

void evaluate(const Instruction& instruction, const Sources& sources, Lanes& result) {
  using Bits = uint64_t;
  const ForLanes<Bits> each{sources, result};
  const Type from = instruction.operands[0].type;
  const Type to = instruction.results[0].type;
  const auto pair = [&](Type half) {
    each([&](Bits high, Bits low) {
      return converted(high, from, half) << 16 | converted(low, from, half);
    });
  };
  const auto fp8_pair = [&](MmaType type) {
    each([&](Bits high, Bits low) { return to_fp8(high, type) << 8 | to_fp8(low, type); });
  };
  const auto fma_pair = [&](Type half) {
    each([&](Bits a, Bits b, Bits c) {
      return fma_of_halves(a >> 16, b >> 16, c >> 16, half) << 16 |
             fma_of_halves(a & 0xFFFF, b & 0xFFFF, c & 0xFFFF, half);
    });
  };
  switch (instruction.opcode) {
    case Opcode::copy: result = *sources[0]; break;
    case Opcode::select: each([](Bits a, Bits b, Bits pick) { return pick != 0 ? a : b; }); break;
    case Opcode::convert: each([&](Bits a) { return converted(a, from, to); }); break;
    case Opcode::convert_toward_zero:
      each([&](Bits a) { return converted_toward_zero(a, from, to); });
      break;
    case Opcode::permute: each(permuted); break;
    case Opcode::to_tf32: each(with_half_tf32_place); break;
    case Opcode::pair_to_f16: pair(Type::f16); break;
    case Opcode::pair_to_bf16: pair(Type::bf16); break;
    case Opcode::pair_to_e4m3: fp8_pair(MmaType::e4m3); break;
    case Opcode::pair_to_e5m2: fp8_pair(MmaType::e5m2); break;
    case Opcode::e4m3_pair_to_f16:
      each([](Bits a) { return e4m3_to_f16(a >> 8) << 16 | e4m3_to_f16(a & 0xFF); });
      break;
    case Opcode::fma_f16_pair: fma_pair(Type::f16); break;
    case Opcode::fma_bf16_pair: fma_pair(Type::bf16); break;
    case Opcode::mask_and_flip: each([](Bits a, Bits b, Bits c) { return (a & b) ^ c; }); break;
    case Opcode::mul_wide: each([](Bits a, Bits b) { return a * b; }); break;
    case Opcode::join:
      each([&](Bits low, Bits high) { return high << bits_of(from) | low; });
      break;
    case Opcode::funnel_shr:
      each([](Bits low, Bits high, Bits count) { return (high << 32 | low) >> count % 32; });
      break;
    default: evaluate_by_type(instruction.opcode, from, sources, result);
  }
  for (Bits& lane : result) lane &= mask_of(to);
}

}  // namespace ocblas::ptxgen::sim
