// Gives the IR's values their arithmetic, as C++ operators and functions.

#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

class Builder;

/// A value is typed and immutable, and belongs to the kernel being built. Each function below
/// appends one instruction to that kernel, and throws InvalidIr at once if the types do not fit.
/// A complex value is a pair of floats, which only the functions that say so take.
class Value {
 public:
  /// Such a value must be assigned before it is used.
  Value() = default;
  Value(Builder& builder, Operand operand) : builder_(&builder), operand_(operand) {}

  Builder& builder() const { return *builder_; }
  const Operand& operand() const { return operand_; }
  /// A complex value has the type of its parts.
  Type type() const { return operand_.type; }
  bool is_complex() const { return imaginary_.has_value(); }

  friend Value complex(Value real, Value imaginary);
  friend Value imag(Value x);

 private:
  Builder* builder_ = nullptr;
  Operand operand_{};
  std::optional<Operand> imaginary_;
};

/// An input is a value, or a C++ number that takes the type of the values beside it.
class Input {
 public:
  Input(Value value) : content_(value) {}
  Input(double number) : content_(number) {}
  template <std::integral Integer>
  Input(Integer number) : content_(static_cast<int64_t>(number)) {}

  const Value* value() const { return std::get_if<Value>(&content_); }
  Value as(Builder& builder, Type type) const;

 private:
  std::variant<Value, double, int64_t> content_;
};

// These four cost no instruction but conj's negation. They take a real value as it is.
Value complex(Value real, Value imaginary);
Value real(Value x);
Value imag(Value x);
Value conj(Value x);

// Float arithmetic rounds to nearest, keeps subnormals and is never contracted. Integers wrap.
// +, -, *, fma, ==, != and select take complex values, alone or beside real ones.
Value operator+(Input a, Input b);
Value operator-(Input a, Input b);
Value operator*(Input a, Input b);
/// For integers it truncates, and is unspecified for a zero divisor or an overflow.
Value operator/(Input a, Input b);
Value operator-(Value x);
Value fma(Input a, Input b, Input c);
/// Returns the upper half of an unsigned product.
Value mul_high(Input a, Input b);
/// Returns the whole product of two u32.
Value mul_wide(Input a, Input b);
Value sqrt(Value x);
Value abs(Value x);
Value copysign(Input magnitude, Input sign);

// These round to a whole number of the same float type. `round` takes ties to even.
Value floor(Value x);
Value ceil(Value x);
Value round(Value x);
Value trunc(Value x);

/// A NaN operand loses.
Value min(Input a, Input b);
Value max(Input a, Input b);
/// A NaN operand wins. That takes one instruction for f32 on most targets, and else a few.
Value min_nan(Input a, Input b);
Value max_nan(Input a, Input b);

// These are the hardware's approximations. All but lg2 flush subnormal inputs and results to zero.
Value rcp_approx(Value x);    ///< It is within 1 ULP in f32, and about 2^-20 in f64.
Value rsqrt_approx(Value x);  ///< It is within 2^-22.9 in f32, and about 2^-20 in f64.
Value ex2_approx(Value x);    ///< It is within 2 ULP.
Value lg2_approx(Value x);    ///< It is within 2^-22, absolute from 0.5 to 2 and else relative.

// These are bitwise on integers, and logical on predicates.
Value operator&(Input a, Input b);
Value operator|(Input a, Input b);
Value operator^(Input a, Input b);
Value operator~(Value x);

// Counts are u32, and those past the width shift everything out. Signed values keep their sign.
Value operator<<(Value x, Input count);
Value operator>>(Value x, Input count);
/// Returns the low word of (high:low) >> (count mod 32).
Value funnel_shr(Input low, Input high, Input count);
/// Each of the selector's four low hex digits picks a byte of (high:low), or with 8 added, that
/// byte's sign.
Value permute(Input low, Input high, Input selector);
/// Returns (x & mask) ^ flipped in one instruction, where ptxas would take two for two constants.
Value mask_and_flip(Input x, Input mask, Input flipped);

// With a NaN operand, only != holds.
Value operator==(Input a, Input b);
Value operator!=(Input a, Input b);
Value operator<(Input a, Input b);
Value operator<=(Input a, Input b);
Value operator>(Input a, Input b);
Value operator>=(Input a, Input b);
Value select(Value condition, Input if_true, Input if_false);

/// Returns the same bits as another type of the same width. It costs no instruction.
Value bitcast(Type type, Value x);
/// Integers are extended by the source's sign, or cut. Floats round to nearest.
Value convert(Type type, Value x);
/// This is the only way from a float to an integer. It saturates; what NaN gives depends on the
/// types.
Value convert_toward_zero(Type type, Value x);
/// Rounds an f32's fraction to the 10 bits that the tensor cores keep. Ties go away from zero.
Value to_tf32(Value bits);
/// Rounds two f32 values to `half`, and packs them into a u32.
Value convert_pair(Type half, Value low, Value high);
/// Multiplies and adds u32 that hold two of `half` each, with one rounding.
Value fma_pair(Type half, Input a, Input b, Input c);
/// Joins two u16 into a u32, or two u32 into a u64.
Value join(Input low, Input high);
/// Returns the low and high halves of a u32 or u64.
std::array<Value, 2> split(Value whole);

}  // namespace ocblas::ptxgen
