#include "compiler/views/size_terms.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"

namespace ocblas::compiler {

SizeTerms::SizeTerms(Graph& graph, size_t variables, const Sizes& sizes, const CallTensors* call)
    : graph_(graph), call_(call), sizes_(sizes), scalars_(2 * variables) {
  geometry_.variables = variables;
  if (call != nullptr) std::ranges::copy(call->scalars(), scalars_.begin());
}

Term SizeTerms::constant(int64_t value) const {
  return graph_.constant(Number::from_whole(value), DType::i64);
}

Term SizeTerms::input(const HostInput& input) {
  std::vector<HostInput>& all = geometry_.inputs;
  const auto place = static_cast<size_t>(std::ranges::find(all, input) - all.begin());
  if (place < all.size()) return inputs_[place];
  all.push_back(input);
  const DType dtype = input.kind == HostInput::Kind::name ? DType::i32 : DType::i64;
  inputs_.push_back(graph_.scalar("", dtype, {static_cast<uint32_t>(scalars_.size())}));
  if (input.kind == HostInput::Kind::size) {
    scalars_.push_back(Number::from_whole(sizes_[static_cast<Extent>(input.id)]));
  } else {
    scalars_.push_back(call_ != nullptr ? value_of(input, *call_) : Number{0});
  }
  return inputs_.back();
}

Term SizeTerms::size(Extent extent) {
  if (extent == kOne || extent == kEmpty) return constant(sizes_[extent]);
  const auto derived = derived_sizes_.find(extent);
  return derived != derived_sizes_.end() ? derived->second : input({HostInput::Kind::size, extent});
}

Term SizeTerms::stride(VariableId variable, const Shape& shape, size_t axis) {
  if (call_ != nullptr)
    return input({HostInput::Kind::stride, variable, static_cast<uint8_t>(axis)});
  Term count = constant(1);
  for (size_t inner = 0; inner < axis; ++inner) count = times(count, size(shape.extents[inner]));
  return count;
}

void SizeTerms::evaluate_up_to(NodeId last) {
  for (auto id = static_cast<NodeId>(values_.size()); id <= last; ++id) {
    const Node& node = graph_.nodes()[id];
    const bool is_known =
        node.operands.empty()
            ? node.primitive != Primitive::array && std::ranges::count(unknown_, id) == 0
            : can_evaluate(node.primitive, graph_.operand_dtype(node)) &&
                  std::ranges::all_of(node.operands,
                                      [&](NodeId x) -> bool { return is_known_[x]; });
    is_known_.push_back(is_known);
    values_.push_back(is_known ? value_on_host(graph_, node, scalars_, values_.data()) : Number{0});
  }
}

bool SizeTerms::is_known(Term term) {
  evaluate_up_to(term.node);
  return is_known_[term.node];
}

int64_t SizeTerms::peek(Term term) {
  evaluate_up_to(term.node);
  return values_[term.node].whole();
}

bool SizeTerms::holds(Term condition) {
  const bool answer = peek(condition) != 0;
  if (!condition.constant()) geometry_.guards.push_back({condition.node, answer});
  return answer;
}

Extent SizeTerms::extent_of(Term size) {
  const size_t before = sizes_.count();
  const Extent extent = sizes_.add(peek(size));
  if (sizes_.count() > before) derived_sizes_.emplace(extent, size);
  geometry_.sizes.emplace_back(size.node, extent);
  return extent;
}

Geometry SizeTerms::finish(std::vector<DerivedTensor> tensors,
                           std::vector<Temporary> buffers) const {
  Geometry result = geometry_;
  result.tensors = std::move(tensors);
  result.buffers = std::move(buffers);
  std::vector<NodeId*> uses;
  uses.reserve(result.guards.size() + result.sizes.size());
  for (Geometry::Guard& guard : result.guards) uses.push_back(&guard.condition);
  for (auto& [size, extent] : result.sizes) uses.push_back(&size);
  for (DerivedTensor& tensor : result.tensors) {
    uses.push_back(&tensor.offset);
    for (NodeId& stride : tensor.strides) uses.push_back(&stride);
  }
  std::vector<NodeId> roots(uses.size());
  std::ranges::transform(uses, roots.begin(), [](const NodeId* use) { return *use; });
  const auto copy = [](NodeId, std::span<const Term>) { return std::optional<Term>(); };
  const std::vector<NodeId> images = rewrite(graph_, result.terms, copy, reachable(graph_, roots));
  for (NodeId* use : uses) *use = images[*use];
  return result;
}

bool is_constant(Term term, int64_t value) { return term.constant() == Number::from_whole(value); }

Term plus(Term a, Term b) { return is_constant(a, 0) ? b : is_constant(b, 0) ? a : a + b; }

Term times(Term a, Term b) {
  if (is_constant(a, 0) || is_constant(b, 1)) return a;
  return is_constant(b, 0) || is_constant(a, 1) ? b : a * b;
}

}  // namespace ocblas::compiler
