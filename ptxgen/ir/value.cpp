// Turns each operation on values into instructions.

#include "ptxgen/ir/value.hpp"

#include <algorithm>
#include <string>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/ir/error.hpp"

namespace ocblas::ptxgen {
namespace {

using Inputs = std::initializer_list<Input>;

Value first_value(Inputs inputs) {
  for (const Input& input : inputs) {
    if (const Value* value = input.value()) return *value;
  }
  throw InvalidIr("an instruction needs one typed operand to give its numbers a type");
}

Value apply(Opcode opcode, Type result, Inputs inputs) {
  const Value model = first_value(inputs);
  std::vector<Value> operands;
  operands.reserve(inputs.size());
  for (const Input& input : inputs) operands.push_back(input.as(model.builder(), model.type()));
  return model.builder().compute(opcode, result, operands);
}

Value uniform(Opcode opcode, Inputs inputs) {
  return apply(opcode, first_value(inputs).type(), inputs);
}

bool is_complex(const Input& x) { return x.value() != nullptr && x.value()->is_complex(); }

bool has_complex(Inputs inputs) { return std::ranges::any_of(inputs, is_complex); }

Input real_part(const Input& x) { return is_complex(x) ? real(*x.value()) : x; }
Input imaginary_part(const Input& x) { return is_complex(x) ? Input(imag(*x.value())) : 0; }

/// Returns a b + c, where a real operand adds no term to the imaginary part. So an infinite part
/// times a real number leaves the other part alone.
Value complex_fma(Input a, Input b, std::optional<Input> c) {
  std::optional<Input> re;
  std::optional<Input> im;
  if (c) re = real_part(*c);
  if (c && is_complex(*c)) im = imaginary_part(*c);
  const auto add = [](std::optional<Input>& sum, Input x, Input y) {
    sum = sum ? fma(x, y, *sum) : x * y;
  };
  if (is_complex(a) && is_complex(b)) add(re, -imag(*a.value()), imaginary_part(b));
  if (is_complex(a)) add(im, imaginary_part(a), real_part(b));
  add(re, real_part(a), real_part(b));
  if (is_complex(b)) add(im, real_part(a), imaginary_part(b));
  return complex(*re.value().value(), *im.value().value());
}

/// `plain` drops NaN, so where the target has no form that keeps it, it is put back.
Value keeping_nan(Opcode keeping, Opcode plain, Input a, Input b) {
  const Value model = first_value({a, b});
  if (model.type() == Type::f32 && model.builder().target().has(kNanMinMax)) {
    return uniform(keeping, {a, b});
  }
  Value result = uniform(plain, {a, b});
  if (!kFloats.has(model.type())) return result;
  for (const Input& input : {a, b}) {
    if (const Value* x = input.value()) result = select(*x != *x, *x, result);
  }
  return result;
}

}  // namespace

Value Input::as(Builder& builder, Type type) const {
  if (const auto* real = std::get_if<double>(&content_)) return builder.real(type, *real);
  if (const auto* whole = std::get_if<int64_t>(&content_)) return builder.integer(type, *whole);
  return std::get<Value>(content_);
}

Value complex(Value real, Value imaginary) {
  if (real.is_complex() || imaginary.is_complex() || real.type() != imaginary.type() ||
      !kFloats.has(real.type()))
    throw InvalidIr("a complex value is two floats of one type");
  real.imaginary_ = imaginary.operand_;
  return real;
}

Value real(Value x) { return {x.builder(), x.operand()}; }

Value imag(Value x) {
  return x.imaginary_ ? Value(x.builder(), *x.imaginary_) : x.builder().real(x.type(), 0);
}

Value conj(Value x) { return x.is_complex() ? complex(real(x), -imag(x)) : x; }

Value operator+(Input a, Input b) {
  if (!has_complex({a, b})) return uniform(Opcode::add, {a, b});
  if (!is_complex(a)) std::swap(a, b);
  const Value im = imag(*a.value());
  return complex(real_part(a) + real_part(b), is_complex(b) ? im + imaginary_part(b) : im);
}

Value operator-(Input a, Input b) {
  if (!has_complex({a, b})) return uniform(Opcode::sub, {a, b});
  return complex(real_part(a) - real_part(b),
                 is_complex(b) ? imaginary_part(a) - imaginary_part(b) : imag(*a.value()));
}

Value operator*(Input a, Input b) {
  return has_complex({a, b}) ? complex_fma(a, b, std::nullopt) : uniform(Opcode::mul, {a, b});
}

Value operator-(Value x) {
  return x.is_complex() ? complex(-real(x), -imag(x)) : uniform(Opcode::neg, {x});
}

Value fma(Input a, Input b, Input c) {
  return has_complex({a, b, c}) ? complex_fma(a, b, c) : uniform(Opcode::fma, {a, b, c});
}

Value operator/(Input a, Input b) { return uniform(Opcode::div, {a, b}); }
Value mul_high(Input a, Input b) { return uniform(Opcode::mul_high, {a, b}); }
Value sqrt(Value x) { return uniform(Opcode::sqrt, {x}); }
Value abs(Value x) { return uniform(Opcode::abs, {x}); }
Value copysign(Input magnitude, Input sign) { return uniform(Opcode::copysign, {sign, magnitude}); }

Value floor(Value x) { return uniform(Opcode::floor, {x}); }
Value ceil(Value x) { return uniform(Opcode::ceil, {x}); }
Value round(Value x) { return uniform(Opcode::round, {x}); }
Value trunc(Value x) { return uniform(Opcode::trunc, {x}); }

Value min(Input a, Input b) { return uniform(Opcode::min, {a, b}); }
Value max(Input a, Input b) { return uniform(Opcode::max, {a, b}); }
Value min_nan(Input a, Input b) { return keeping_nan(Opcode::min_nan, Opcode::min, a, b); }
Value max_nan(Input a, Input b) { return keeping_nan(Opcode::max_nan, Opcode::max, a, b); }

Value to_tf32(Value bits) { return uniform(Opcode::to_tf32, {bits}); }

Value rcp_approx(Value x) { return uniform(Opcode::rcp_approx, {x}); }
Value rsqrt_approx(Value x) { return uniform(Opcode::rsqrt_approx, {x}); }
Value lg2_approx(Value x) { return uniform(Opcode::lg2_approx, {x}); }
Value ex2_approx(Value x) { return uniform(Opcode::ex2_approx, {x}); }

Value operator&(Input a, Input b) { return uniform(Opcode::bit_and, {a, b}); }
Value operator|(Input a, Input b) { return uniform(Opcode::bit_or, {a, b}); }
Value operator^(Input a, Input b) { return uniform(Opcode::bit_xor, {a, b}); }
Value operator~(Value x) { return uniform(Opcode::bit_not, {x}); }

Value operator<<(Value x, Input count) {
  return uniform(Opcode::shl, {x, count.as(x.builder(), Type::u32)});
}
Value operator>>(Value x, Input count) {
  return uniform(Opcode::shr, {x, count.as(x.builder(), Type::u32)});
}
Value funnel_shr(Input low, Input high, Input count) {
  return uniform(Opcode::funnel_shr, {low, high, count});
}
Value permute(Input low, Input high, Input selector) {
  return uniform(Opcode::permute, {low, high, selector});
}

Value mask_and_flip(Input x, Input mask, Input flipped) {
  return uniform(Opcode::mask_and_flip, {x, mask, flipped});
}

Value operator==(Input a, Input b) {
  if (!has_complex({a, b})) return apply(Opcode::eq, Type::pred, {a, b});
  return (real_part(a) == real_part(b)) & (imaginary_part(a) == imaginary_part(b));
}

Value operator!=(Input a, Input b) {
  return has_complex({a, b}) ? ~(a == b) : apply(Opcode::ne, Type::pred, {a, b});
}

Value operator<(Input a, Input b) { return apply(Opcode::lt, Type::pred, {a, b}); }
Value operator<=(Input a, Input b) { return apply(Opcode::le, Type::pred, {a, b}); }
Value operator>(Input a, Input b) { return b < a; }
Value operator>=(Input a, Input b) { return b <= a; }

Value select(Value condition, Input if_true, Input if_false) {
  // PTX has no choice between predicates.
  if (if_true.value() != nullptr && if_true.value()->type() == Type::pred)
    return (condition & if_true) | (~condition & if_false);
  if (!has_complex({if_true, if_false}))
    return uniform(Opcode::select, {if_true, if_false, condition});
  return complex(select(condition, real_part(if_true), real_part(if_false)),
                 select(condition, imaginary_part(if_true), imaginary_part(if_false)));
}

Value bitcast(Type type, Value x) {
  if (x.is_complex()) throw InvalidIr("a bitcast does not take a complex value");
  if (bits_of(type) != bits_of(x.type())) {
    throw InvalidIr(std::string("a bitcast cannot change the width: ")
                        .append(name_of(x.type()))
                        .append(" to ")
                        .append(name_of(type)));
  }
  Operand operand = x.operand();
  operand.type = type;
  return {x.builder(), operand};
}

Value convert(Type type, Value x) {
  return type == x.type() ? x : apply(Opcode::convert, type, {x});
}

Value convert_toward_zero(Type type, Value x) {
  return apply(Opcode::convert_toward_zero, type, {x});
}

Value convert_pair(Type half, Value low, Value high) {
  if (!kHalves.has(half)) throw InvalidIr("convert_pair gives f16 or bf16");
  const Opcode opcode = half == Type::f16 ? Opcode::pair_to_f16 : Opcode::pair_to_bf16;
  return apply(opcode, Type::u32, {high, low});
}

Value fma_pair(Type half, Input a, Input b, Input c) {
  if (!kHalves.has(half)) throw InvalidIr("fma_pair takes f16 or bf16");
  return uniform(half == Type::f16 ? Opcode::fma_f16_pair : Opcode::fma_bf16_pair, {a, b, c});
}

Value mul_wide(Input a, Input b) { return apply(Opcode::mul_wide, Type::u64, {a, b}); }

Value join(Input low, Input high) {
  const Type whole = first_value({low, high}).type() == Type::u32 ? Type::u64 : Type::u32;
  return apply(Opcode::join, whole, {low, high});
}

std::array<Value, 2> split(Value whole) {
  const Type half = whole.type() == Type::u64 ? Type::u32 : Type::u16;
  const std::vector<Value> halves = whole.builder().append(Opcode::split, half, 2, {&whole, 1});
  return {halves[0], halves[1]};
}

}  // namespace ocblas::ptxgen
