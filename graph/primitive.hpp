#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// This file holds the table of primitives, which are what the nodes of a graph compute.
namespace ocblas::graph {

enum class PrimitiveClass : uint8_t {
  leaf,
  /// These work on one element at a time. The host can fold `cast`, `logic` and `arithmetic`.
  cast,
  logic,
  arithmetic,
  opaque,
  /// The decompose pass turns these into reductions and arithmetic.
  composite,
  reduction,
  /// These move or combine elements of different indices.
  structural,
};

enum PrimitiveTrait : uint8_t {
  /// The result may not fit a narrow type, so a kernel must wrap or round it.
  kMayOverflow = 1,
  /// The reduction has no value for an empty row.
  kNeedsElements = 2,
  /// The lowering has a faster form for results that are rounded to 16 bits.
  kHasCheapForm = 4,
};

// Each row has a name, the number of operands (or -1 for any), a class and traits. The host's fold
// is in number.cpp, and the lowering to PTX in templates/common/lower.cpp.
// clang-format off
#define OCBLAS_PRIMITIVES(X) \
  X(array, 0, leaf, 0) \
  X(scalar, 0, leaf, 0) \
  X(constant, 0, leaf, 0) \
  X(cast, 1, cast, kMayOverflow) \
  /* This reads a value's stored bits as another type of the same size. */ \
  X(reinterpret, 1, opaque, 0) \
  /* These join and take apart complex values, whose arithmetic is that of their parts. */ \
  X(complex, 2, opaque, 0) \
  X(real, 1, opaque, 0) \
  X(imag, 1, opaque, 0) \
  /* This calls a user's CUDA function. */ \
  X(call, -1, opaque, 0) \
  /* This reads the element that lies an offset of elements past an address. */ \
  X(load, 2, opaque, 0) \
  /* As an output, this stores its value at an offset, if a condition holds. */ \
  X(scatter, 3, opaque, 0) \
  /* This marks a value with a code that is 0 unless its index was bad, and where to report that. */ \
  X(checked, 3, opaque, 0) \
  /* This stores a code at an address, unless either is 0. */ \
  X(report, 2, opaque, 0) \
  /* This is its first operand, and keeps the second alive. */ \
  X(after, 2, opaque, 0) \
  /* This gives 32 random bits for a seed and an index. */ \
  X(philox, 2, opaque, 0) \
  /* In the scores of an attention, this is a query's product with a key. The operand is unused. */ \
  X(dot, 1, opaque, 0) \
  /* The condition is the last operand. */ \
  X(select, 3, logic, 0) \
  X(less, 2, logic, 0) \
  X(less_equal, 2, logic, 0) \
  X(equal, 2, logic, 0) \
  X(not_equal, 2, logic, 0) \
  X(logical_and, 2, logic, 0) \
  X(logical_or, 2, logic, 0) \
  X(logical_not, 1, logic, 0) \
  X(add, 2, arithmetic, kMayOverflow) \
  X(sub, 2, arithmetic, kMayOverflow) \
  X(mul, 2, arithmetic, kMayOverflow) \
  X(div, 2, arithmetic, kMayOverflow | kHasCheapForm) \
  X(fma, 3, arithmetic, kMayOverflow) \
  X(neg, 1, arithmetic, kMayOverflow) \
  X(abs, 1, arithmetic, kMayOverflow) \
  /* NaN wins in min and max, and loses in fmin and fmax. */ \
  X(min, 2, arithmetic, 0) \
  X(max, 2, arithmetic, 0) \
  X(fmin, 2, arithmetic, 0) \
  X(fmax, 2, arithmetic, 0) \
  /* A count outside the type's width shifts every bit out. */ \
  X(shift_left, 2, arithmetic, kMayOverflow) \
  X(shift_right, 2, arithmetic, 0) \
  X(bit_and, 2, arithmetic, 0) \
  X(bit_or, 2, arithmetic, 0) \
  X(bit_xor, 2, arithmetic, 0) \
  /* A math function stays one node until a back end lowers it. */ \
  X(fmod, 2, arithmetic, 0) \
  X(pow, 2, arithmetic, kHasCheapForm) \
  X(powi, 2, arithmetic, kHasCheapForm) \
  X(floor, 1, arithmetic, 0) \
  X(ceil, 1, arithmetic, 0) \
  X(round, 1, arithmetic, 0) \
  X(trunc, 1, arithmetic, 0) \
  X(sqrt, 1, arithmetic, 0) \
  X(rsqrt, 1, arithmetic, 0) \
  X(exp, 1, arithmetic, kHasCheapForm) \
  X(exp2, 1, arithmetic, kHasCheapForm) \
  X(expm1, 1, arithmetic, kHasCheapForm) \
  X(log, 1, arithmetic, kHasCheapForm) \
  X(log2, 1, arithmetic, kHasCheapForm) \
  X(log1p, 1, arithmetic, kHasCheapForm) \
  X(sin, 1, arithmetic, kHasCheapForm) \
  X(cos, 1, arithmetic, kHasCheapForm) \
  X(tan, 1, arithmetic, kHasCheapForm) \
  X(tanh, 1, arithmetic, kHasCheapForm) \
  X(erf, 1, arithmetic, kHasCheapForm) \
  X(erfc, 1, arithmetic, kHasCheapForm) \
  X(sigmoid, 1, arithmetic, kHasCheapForm) \
  X(silu, 1, arithmetic, kHasCheapForm) \
  X(softplus, 1, arithmetic, kHasCheapForm) \
  X(gelu, 1, arithmetic, kHasCheapForm) \
  X(gelu_erf, 1, arithmetic, kHasCheapForm) \
  X(mish, 1, arithmetic, kHasCheapForm) \
  X(sigmoid_slope, 1, arithmetic, kHasCheapForm) \
  X(tanh_slope, 1, arithmetic, kHasCheapForm) \
  X(silu_slope, 1, arithmetic, kHasCheapForm) \
  X(gelu_slope, 1, arithmetic, kHasCheapForm) \
  X(gelu_erf_slope, 1, arithmetic, kHasCheapForm) \
  X(softmax, 1, composite, kNeedsElements) \
  X(log_softmax, 1, composite, kNeedsElements) \
  /* These are rms_norm and layer_norm before their weights. The second operand is eps. */ \
  X(normalize, 2, composite, 0) \
  X(standardize, 2, composite, 0) \
  /* This is the language's `@`. */ \
  X(product, 2, structural, 0) \
  /* These take queries, keys, values and scores. The second gives the scores' logsumexp. */ \
  X(attention, 4, structural, 0) \
  X(attention_logsumexp, 4, structural, 0) \
  X(cumsum, 1, structural, 0) \
  X(topk, 1, structural, 0) \
  X(argtopk, 1, structural, 0) \
  /* This takes away axes of size 1. */ \
  X(drop_axes, 1, structural, 0) \
  X(sum, 1, reduction, 0) \
  X(mean, 1, reduction, 0) \
  /* This takes 1 from a sum of terms from 0 to 1, and keeps the digits of the others beside a 1. */ \
  X(sum_less_one, 1, reduction, 0) \
  /* The mean square is of the row times square_scale, a power of two that keeps it in range. */ \
  X(mean_square, 1, reduction, 0) \
  X(square_scale, 1, reduction, 0) \
  /* These are of the row times moment_scale. The mean comes as two floats, for more digits. */ \
  X(var, 1, reduction, 0) \
  X(mean_high, 1, reduction, 0) \
  X(mean_low, 1, reduction, 0) \
  X(moment_scale, 1, reduction, 0) \
  X(largest, 1, reduction, kNeedsElements) \
  X(smallest, 1, reduction, kNeedsElements) \
  X(argmax, 1, reduction, kNeedsElements) \
  X(argmin, 1, reduction, kNeedsElements)
// clang-format on

#define OCBLAS_ENUMERATOR(name, ...) name,
enum class Primitive : uint8_t { OCBLAS_PRIMITIVES(OCBLAS_ENUMERATOR) };
#undef OCBLAS_ENUMERATOR

struct PrimitiveInfo {
  std::string_view name;
  int arity;
  PrimitiveClass kind;
  uint8_t traits;
};

#define OCBLAS_ROW(name, arity, kind, traits) {#name, arity, PrimitiveClass::kind, traits},
inline constexpr auto kPrimitives = std::to_array<PrimitiveInfo>({OCBLAS_PRIMITIVES(OCBLAS_ROW)});
#undef OCBLAS_ROW

constexpr const PrimitiveInfo& info_of(Primitive primitive) {
  return kPrimitives[static_cast<size_t>(primitive)];
}
constexpr std::string_view name_of(Primitive primitive) { return info_of(primitive).name; }
constexpr PrimitiveClass class_of(Primitive primitive) { return info_of(primitive).kind; }
constexpr bool has_trait(Primitive primitive, PrimitiveTrait trait) {
  return (info_of(primitive).traits & trait) != 0;
}

constexpr bool is_reduction(Primitive primitive) {
  return class_of(primitive) == PrimitiveClass::reduction;
}

/// Returns true if a kernel's argument gives the node's value.
constexpr bool is_input(Primitive primitive) {
  return primitive == Primitive::array || primitive == Primitive::scalar;
}

/// Returns true if each element of the result depends only on the operands' elements at its index.
constexpr bool is_pointwise(Primitive primitive) {
  const PrimitiveClass kind = class_of(primitive);
  return kind != PrimitiveClass::composite && kind != PrimitiveClass::reduction &&
         kind != PrimitiveClass::structural;
}

}  // namespace ocblas::graph
