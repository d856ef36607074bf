#include "compiler/frontend/functions.hpp"

#include <fmt/ranges.h>

#include "compiler/frontend/advice.hpp"
#include "compiler/frontend/characters.hpp"
#include "compiler/inference/complex_values.hpp"
#include "compiler/inference/reductions.hpp"

namespace ocblas::compiler {
namespace {

/// These are the functions of positions and shapes.
struct IndexFunction {
  std::string_view name;
  AstNode::Kind kind;
  size_t fewest_arguments;
  size_t most_arguments;
  std::string_view parameters;
};

constexpr auto kIndexFunctions = std::to_array<IndexFunction>({
    {"uniform", AstNode::Kind::uniform, 2, 2, "seed, index"},
    {"transpose", AstNode::Kind::transpose, 3, 3, "x, a, b"},
    {"reshape", AstNode::Kind::reshape, 1, SIZE_MAX, "x, sizes..."},
    {"concat", AstNode::Kind::concat, 1, SIZE_MAX, "a, b, axis=0"},
    {"arange", AstNode::Kind::arange, 1, 3, "n"},
    {"cumsum", AstNode::Kind::cumsum, 1, 1, "x, axis=k"},
    {"topk", AstNode::Kind::topk, 2, 2, "x, k"},
    {"argtopk", AstNode::Kind::argtopk, 2, 2, "x, k"},
});

void complete_index_function(const AstNode& call, const IndexFunction& function) {
  const bool takes_axis = call.kind == AstNode::Kind::concat || call.kind == AstNode::Kind::cumsum;
  const size_t count = call.operands.size();
  const std::string usage = format_text("; write {}({})", function.name, function.parameters);
  if (call.keepdims || (call.axes && (!takes_axis || call.axes->size() != 1)))
    fail(call.place, format_text("{} takes no such keyword{}", quoted(function.name), usage));
  if (count < function.fewest_arguments || count > function.most_arguments) {
    fail(call.place, format_text("{} does not take {} argument{}{}", quoted(function.name), count,
                                 count == 1 ? "" : "s", usage));
  }
}

std::vector<std::string> all_names(std::span<const std::string> user_functions) {
  std::vector<std::string> names(user_functions.begin(), user_functions.end());
  for (const Operation& operation : all_operations()) {
    if (!operation.is_cast) names.emplace_back(operation.name);
  }
  for (const Operation& function : complex_functions()) names.emplace_back(function.name);
  for (const DTypeInfo& info : kDTypes) names.emplace_back(info.name);
  for (const Reduction& reduction : all_reductions()) names.emplace_back(reduction.name);
  for (const IndexFunction& function : kIndexFunctions) names.emplace_back(function.name);
  return names;
}

std::pair<size_t, std::string> parameters_of(const AstNode& call) {
  if (call.reduction != nullptr)
    return {call.reduction->arity, std::string(call.reduction->parameters)};
  if (call.operation == nullptr) return {1, "x"};
  std::vector<std::string_view> names(call.operation->arrays.begin(), call.operation->arrays.end());
  names.insert(names.end(), call.operation->scalars.begin(), call.operation->scalars.end());
  return {names.size(), format_text("{}", fmt::join(names, ", "))};
}

}  // namespace

AstNode call_of(std::string_view name, Place place, std::span<const std::string> user_functions) {
  if (std::ranges::find(user_functions, name) != user_functions.end()) {
    return {.kind = AstNode::Kind::user_call, .place = place, .function = std::string(name)};
  }
  const std::string lower = lower_case(name);
  for (const std::string& function : user_functions) {
    if (lower_case(function) == lower) return call_of(function, place, user_functions);
  }
  const Operation* operation = find_operation(lower == "ln" ? "log" : lower);
  for (const Operation& function : complex_functions()) {
    if (function.name == lower) operation = &function;
  }
  if (operation != nullptr && !operation->is_cast) {
    return {.kind = AstNode::Kind::operation, .place = place, .operation = operation};
  }
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == lower)
      return {.kind = AstNode::Kind::cast, .place = place, .dtype = info.dtype};
  }
  if (const Reduction* reduction = find_reduction(lower))
    return {.kind = AstNode::Kind::reduction, .place = place, .reduction = reduction};
  for (const IndexFunction& function : kIndexFunctions) {
    if (function.name == lower) return {function.kind, place};
  }
  fail(place, advice_on_function(name, all_names(user_functions)));
}

std::string_view title_of(const AstNode& node) {
  if (node.reduction != nullptr) return node.reduction->name;
  const auto* function = std::ranges::find(kIndexFunctions, node.kind, &IndexFunction::kind);
  if (function != kIndexFunctions.end()) return function->name;
  if (node.kind == AstNode::Kind::retype) return "view";
  return node.kind == AstNode::Kind::product ? "'@'"
         : node.kind == AstNode::Kind::size  ? "shape"
                                             : "the subscript";
}

void complete(AstNode& call, std::string_view name) {
  const auto* function = std::ranges::find(kIndexFunctions, call.kind, &IndexFunction::kind);
  if (function != kIndexFunctions.end()) return complete_index_function(call, *function);
  const Reduction* namesake =
      call.operation == nullptr ? nullptr : find_reduction(call.operation->name);
  if (namesake != nullptr && (call.operands.size() == 1 || call.axes || call.keepdims)) {
    call.kind = AstNode::Kind::reduction;
    call.reduction = namesake;
  }
  const bool takes_axis = call.reduction != nullptr && call.reduction->arity == 1;
  if (call.keepdims && (call.reduction == nullptr || call.reduction->is_composite))
    fail(call.place, quoted(name) + " keeps its operand's shape, and takes no keepdims");
  if (call.axes && !takes_axis) {
    fail(call.place,
         quoted(name) + (call.reduction == nullptr ? " is not a reduction, and takes no axis"
                                                   : " takes no axis; it works along the last"));
  }
  if (call.axes && call.axes->size() != 1 && call.reduction->name.starts_with("arg"))
    fail(call.place, quoted(name) + " takes one axis, or none");
  if (call.kind == AstNode::Kind::user_call) return;
  const auto [count, parameters] = parameters_of(call);
  if (call.operands.size() == count) return;
  fail(
      call.place,
      format_text("{0} takes {1} argument{2}, not {3}; write {4}({5}){6}", quoted(name), count,
                  count == 1 ? "" : "s", call.operands.size(), name, parameters,
                  takes_axis || namesake != nullptr ? format_text(" or {}(x, axis=k)", name) : ""));
}

}  // namespace ocblas::compiler
