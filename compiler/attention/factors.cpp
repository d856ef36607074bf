#include "compiler/attention/factors.hpp"

#include <cmath>

#include "compiler/views/reindexing.hpp"

namespace ocblas::compiler {
namespace {

bool keeps_values(DType to, DType from) {
  if (!kFloatTypes.has(to)) return to == from;
  return kFloatTypes.has(from) ? holds_all_of(to, from) : digits_of(to) >= digits_of(from);
}

/// Goes down through casts, and through a gather's guards if there is a list for them, as far as
/// every type on the way holds the values.
Term source_of(Term x, std::vector<NodeId>* guards) {
  const std::vector<Node>& nodes = x.graph->nodes();
  std::vector<NodeId> chain{x.node};
  const auto is_guard = [&](const Node& node) {
    if (node.primitive != Primitive::select) return node.primitive == Primitive::checked;
    const Node& filler = nodes[node.operands[1]];
    if (filler.primitive != Primitive::constant) return false;
    if (kFloatTypes.has(node.dtype)) return std::isnan(filler.number().real());
    // An integer's filler is 0, which only the check around it tells from a user's.
    return chain.size() > 1 && nodes[chain[chain.size() - 2]].primitive == Primitive::checked;
  };
  while (nodes[chain.back()].primitive == Primitive::cast ||
         (guards != nullptr && is_guard(nodes[chain.back()])))
    chain.push_back(nodes[chain.back()].operands[0]);
  for (;; chain.pop_back()) {
    const DType dtype = nodes[chain.back()].dtype;
    const auto holds_it = [&](NodeId id) { return keeps_values(nodes[id].dtype, dtype); };
    const bool is_readable = (kFloatTypes | kNarrowIntegerTypes).has(dtype) && !is_nibble(dtype);
    if (chain.size() == 1 || (is_readable && std::ranges::all_of(chain, holds_it))) break;
  }
  for (const NodeId id : std::span(chain).first(chain.size() - 1)) {
    if (nodes[id].primitive != Primitive::cast) guards->push_back(id);
  }
  return {x.graph, chain.back()};
}

Term transpose(Term x, Tensors& tensors, SizeTerms& terms) {
  Shape shape{x.graph->nodes()[x.node].shape.extents, kMaxRank};
  std::swap(shape.extents[0], shape.extents[1]);
  Selection picks = all_of_rank(kMaxRank, terms);
  std::swap(picks[0].to, picks[1].to);
  return Reindexing({shape, picks}, tensors, terms).of(x);
}

/// `x` has a column for each key.
std::optional<KeyedFactor> gather_in(Term x, const Tensors& tensors) {
  const Graph& graph = *x.graph;
  KeyedFactor factor{x};
  factor.term = source_of(x, &factor.guards);
  const Node& load = graph.nodes()[factor.term.node];
  const auto is_per_key = [&](NodeId id) { return graph.nodes()[id].shape.extents[1] == kOne; };
  if (load.primitive != Primitive::load || !is_per_key(load.operands[1]) ||
      tensors.is_stale(graph.port_of(graph.nodes()[load.operands[0]]).storage))
    return std::nullopt;
  for (const NodeId guard : factor.guards) {
    if (!std::ranges::all_of(std::span(graph.nodes()[guard].operands).subspan(1), is_per_key))
      return std::nullopt;
  }
  return factor;
}

bool is_load(Term x) { return x.graph->nodes()[x.node].primitive == Primitive::load; }

}  // namespace

Term narrowest(Term x) { return source_of(x, nullptr); }

Term KeyedFactor::guarded(Term dot) const {
  Graph& graph = *dot.graph;
  for (size_t i = guards.size(); i-- > 0;) {
    const Node guard = graph.nodes()[guards[i]];
    const Term last{&graph, guard.operands[2]};
    dot = guard.primitive == Primitive::select
              ? select(last, dot, NAN)
              : apply(Primitive::checked, {dot, {&graph, guard.operands[1]}, last});
  }
  return dot;
}

KeyedFactor keyed_factor(Term x, bool is_transposed, Tensors& tensors, SizeTerms& terms) {
  std::vector<NodeId> guards;
  if (is_load(source_of(x, &guards))) {
    if (auto gather = gather_in(is_transposed ? x : transpose(x, tensors, terms), tensors))
      return std::move(*gather);
  }
  const Term rows = is_transposed ? transpose(narrowest(x), tensors, terms) : narrowest(x);
  return {is_load(rows) ? tensors.shared_buffer(rows) : rows};
}

}  // namespace ocblas::compiler
