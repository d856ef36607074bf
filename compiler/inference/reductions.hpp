#pragma once

#include <span>
#include <string_view>

#include "compiler/inference/promotion.hpp"

/// This file has the language's reductions, and the functions that are made of them.
namespace ocblas::compiler {

struct Reduction {
  std::string_view name;
  std::string_view parameters;
  size_t arity;
  Typed (*define)(Promotion& promotion, std::span<const Typed> x, const Domain& domain);
  std::string_view summary;
  /// A composite gives its operand's shape, and its default axis is the last.
  bool is_composite = false;
};

std::span<const Reduction> all_reductions();

/// Returns null if there is none of that name.
const Reduction* find_reduction(std::string_view name);

/// Takes the reduced axes away from a reduction's result, for `keepdims=False`.
Typed without_axes(const Typed& result, const Domain& domain);

/// Returns true if dropping these axes moves a long one. Shapes line up from the last axis, so
/// those after all of `axes` stay where they are.
bool moves_an_axis(const Shape& shape, AxisSet axes);

}  // namespace ocblas::compiler
