#include "templates/reduce/scaling.hpp"

#include "ptxgen/math/toolkit.hpp"

namespace ocblas::templates::reduce {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// This is well above 1, so that an element whose norm is a normal number is normal when it is
/// scaled.
constexpr int kScaledExponent = 20;

/// Returns one step of the exponent field.
int64_t binade(Type real) { return real == Type::f32 ? 1 << 23 : 1 << 20; }

int64_t exponent_of_one(Type real) { return (real == Type::f32 ? 127 : 1023) * binade(real); }

Value from_top_word(Value word, Type real) {
  return bitcast(real, real == Type::f32 ? word : join(0, bitcast(Type::u32, word)));
}

}  // namespace

Value least_exponent(ptxgen::Builder& builder, Type real) {
  return builder.integer(Type::s32, (kScaledExponent + 1) * binade(real));
}

Value unscaled_exponent(ptxgen::Builder& builder, Type real) {
  return builder.integer(Type::s32, exponent_of_one(real) + kScaledExponent * binade(real));
}

// An invalid chunk holds elements of the same row, so it may count too.
Value exponent_of(std::span<const Chunk> chunks) {
  const Type real = chunks[0].values[0].type();
  const int64_t field = INT32_MAX & -binade(real);
  Values sizes;
  for (const Chunk& chunk : chunks) {
    // The maximum of two f64 would take several instructions.
    for (const Value x : chunk.values)
      sizes.push_back(real == Type::f32 ? abs(x) : ptxgen::math::top_word(x) & field);
  }
  const Value largest = pairwise(sizes, [](Value a, Value b) { return max(a, b); });
  return max(bitcast(Type::s32, largest) & field, least_exponent(largest.builder(), real));
}

Value scale_of(Value exponent, Type real) {
  const int64_t sum = 2 * exponent_of_one(real) + kScaledExponent * binade(real);
  return from_top_word(sum - bitcast(Type::u32, exponent), real);
}

Value scale_between(Value from, Value to, Type real) {
  return from_top_word(max(from - to + exponent_of_one(real), 0), real);
}

}  // namespace ocblas::templates::reduce
