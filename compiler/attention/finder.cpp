#include "compiler/attention/finder.hpp"

#include <set>

#include "compiler/attention/factors.hpp"
#include "compiler/attention/masks.hpp"
#include "compiler/inference/products.hpp"
#include "graph/rewrite.hpp"
#include "templates/attention/spec.hpp"

namespace ocblas::compiler {
namespace {

constexpr size_t kMostScoreNodes = 512;

/// Returns the nodes that reach the roots through pointwise ones alone, in their order. Those that
/// the host computes are left out.
std::vector<NodeId> pointwise_cone(std::initializer_list<Term> roots, SizeTerms& terms) {
  Graph& graph = *roots.begin()->graph;
  std::set<NodeId> waiting;
  for (const Term root : roots) waiting.insert(root.node);
  std::vector<NodeId> cone;
  while (!waiting.empty()) {
    const NodeId id = waiting.extract(std::prev(waiting.end())).value();
    if (terms.is_known({&graph, id})) continue;
    cone.push_back(id);
    const Node& node = graph.nodes()[id];
    if (is_pointwise(node.primitive)) waiting.insert(node.operands.begin(), node.operands.end());
  }
  std::ranges::reverse(cone);
  return cone;
}

/// Returns the last of the cone, with another value in the place of one of its nodes.
Term substituted(std::span<const NodeId> cone, NodeId old, Term fresh) {
  Graph& graph = *fresh.graph;
  std::map<NodeId, NodeId> images{{old, fresh.node}};
  for (const NodeId id : cone) {
    Node node = graph.nodes()[id];
    if (!is_pointwise(node.primitive)) continue;
    const std::vector<NodeId> before = node.operands;
    for (NodeId& operand : node.operands)
      operand = images.contains(operand) ? images[operand] : operand;
    if (node.operands != before) images[id] = graph.add(std::move(node)).node;
  }
  return {&graph, images.at(cone.back())};
}

/// A softmax may be rounded to 16 bits in any case, so casts to as many do not hide it.
const Node& under_casts(Term x) {
  const Node* node = &x.graph->nodes()[x.node];
  while (node->primitive == Primitive::cast && kFloatTypes.has(node->dtype) &&
         !kFp8Types.has(node->dtype))
    node = &x.graph->nodes()[node->operands[0]];
  return *node;
}

bool has_batch(const Typed& x) { return x.term.graph->nodes()[x.term.node].shape.long_axes() > 3; }

/// Returns the type that the weights are rounded to. `sources` are the factors as they are read.
DType weights_type(const Typed& queries, const Typed& values, std::span<const Term> sources,
                   bool is_f64) {
  const auto is_half = [](std::optional<DType> x) { return x == DType::f16 || x == DType::bf16; };
  const auto is_byte = [](std::optional<DType> x) { return x && bytes_of(*x) == 1; };
  std::optional<DType> half = is_byte(values.dtype) ? queries.dtype : values.dtype;
  if (is_byte(half)) half = DType::f16;
  const auto fits = [&](Term x) { return x.dtype() == half || is_byte(x.dtype()); };
  if (is_f64 || std::ranges::count(sources, DType::f64, &Term::dtype) > 0) return DType::f64;
  return is_half(half) && std::ranges::all_of(sources, fits) ? half.value() : DType::f32;
}

/// Without tensor cores or a mask, it pays to store scores that are no larger than a factor.
bool is_better_stored(const Attention& attention, SizeTerms& terms) {
  const Term head = max(terms.size(attention.depth), terms.size(attention.result.extents[0]));
  return (bytes_of(attention.weights) > 2 || terms.holds(head > templates::attention::kMostHead)) &&
         terms.holds(min(terms.size(attention.keys), terms.size(attention.result.extents[1])) <=
                     head);
}

/// Copies a graph with some nodes replaced by others, which may be later ones.
std::vector<NodeId> copy_replacing(const Graph& graph, Graph& result,
                                   const std::map<NodeId, NodeId>& replacements) {
  constexpr NodeId kWaiting = UINT32_MAX;
  std::vector<NodeId> images(graph.nodes().size(), kWaiting);
  while (std::ranges::count(images, kWaiting) > 0) {
    for (NodeId id = 0; id < images.size(); ++id) {
      if (images[id] != kWaiting) continue;
      std::vector<Term> operands;
      for (const NodeId operand : graph.nodes()[id].operands)
        operands.push_back({&result, images[operand]});
      if (replacements.contains(id)) {
        images[id] = images[replacements.at(id)];
      } else if (std::ranges::count(operands, kWaiting, &Term::node) == 0) {
        images[id] = copy_node(graph, id, result, operands).node;
      }
    }
  }
  for (const Port& port : graph.outputs())
    result.store(port.name, {&result, images[port.node]}, port.storage);
  return images;
}

}  // namespace

// A vector's product with a batch has matrices where the scores would have rows.
void AttentionFinder::note_product(Term result, std::span<const Typed> factors,
                                   const Contraction& contraction) {
  const Node& node = result.graph->nodes()[result.node];
  if (node.primitive == Primitive::product && kFloatTypes.has(node.dtype) &&
      contraction.has_columns && (contraction.has_rows || !has_batch(factors[1])))
    products_.emplace(result.node, Product{factors[0], factors[1], contraction});
}

void AttentionFinder::note_logsumexp(Term result, Term scores, const Domain& domain) {
  if (domain.axes == 1) {
    logsumexps_.push_back(
        {result.node, scores.node, domain.shape.reduced_along(1).extents, tensors_.store_count()});
  }
}

std::optional<NodeId> AttentionFinder::product_in(const Graph& graph, std::span<const NodeId> cone,
                                                  Extent keys) const {
  for (const NodeId id : cone) {
    if (products_.contains(id) && graph.nodes()[id].shape.extents[0] == keys) return id;
  }
  return std::nullopt;
}

std::optional<Typed> AttentionFinder::find(std::span<const Typed> factors,
                                           const Contraction& contraction) {
  Graph& graph = *factors[0].term.graph;
  const Node softmax = under_casts(factors[0].term);
  const Extent keys = contraction.inner;
  if (softmax.primitive != Primitive::softmax || has_complex(factors) || !contraction.has_columns ||
      (!contraction.has_rows && has_batch(factors[1])) || contraction.result.is_empty() ||
      keys == kOne || keys == kEmpty || std::get<Domain>(softmax.payload).axes != 1)
    return std::nullopt;
  const Term given{&graph, softmax.operands[0]};
  const std::vector<NodeId> cone = pointwise_cone({given}, terms_);
  const std::optional<NodeId> product = product_in(graph, cone, keys);
  if (!product || cone.size() > kMostScoreNodes) return std::nullopt;

  const Product& first = products_.at(*product);
  const DType score_type = common_type(std::array{first.queries, first.keys});
  const DType dtype = common_type(factors);
  const Term q = narrowest(stored_factor(first.queries, score_type));
  const KeyedFactor k = keyed_factor(stored_factor(first.keys, score_type), true, tensors_, terms_);
  const KeyedFactor v = keyed_factor(stored_factor(factors[1], dtype), false, tensors_, terms_);
  const Term dot = apply(Primitive::dot, {graph.constant({0}, graph.nodes()[*product].dtype)});
  const Term unsorted = substituted(cone, *product, v.guarded(k.guarded(dot)));
  const Term scores =
      with_masks_outside(unsorted, pointwise_cone({unsorted}, terms_), dot.node, terms_);

  const bool is_f64 = softmax.dtype == DType::f64 || dtype == DType::f64;
  const Attention attention{
      contraction.result.trimmed(), keys, first.contraction.inner,
      weights_type(first.queries, factors[1], std::array{q, k.term, v.term}, is_f64)};
  const auto gather = [&](Term x) {
    return graph.nodes()[x.node].primitive == Primitive::load ? x : dot;
  };
  const auto arrays = std::ranges::count_if(
      pointwise_cone({scores, gather(k.term), gather(v.term)}, terms_), [&](NodeId id) {
        const Primitive primitive = graph.nodes()[id].primitive;
        return primitive == Primitive::array || !is_pointwise(primitive);
      });
  if (arrays > templates::attention::kMostScoreArrays ||
      (!templates::attention::is_masked(graph, scores.node) && is_better_stored(attention, terms_)))
    return std::nullopt;
  const Term result = graph.apply(Primitive::attention, computed_dtype(dtype),
                                  {q, k.term, v.term, scores}, attention);
  attentions_.push_back(
      {result.node, given.node, attention.result.reduced_along(1).extents, tensors_.store_count()});
  return Typed{result, dtype};
}

// An attention that comes later must not need the logsumexp, even through memory.
void AttentionFinder::share_logsumexps(TypedGraph& typed) const {
  Graph& graph = typed.graph;
  std::map<NodeId, NodeId> replacements;
  for (const OverScores& wanted : logsumexps_) {
    const auto found = std::ranges::find_if(attentions_, [&](const OverScores& attention) {
      if (attention.scores != wanted.scores || attention.extents != wanted.extents) return false;
      const std::vector<bool> is_needed = reachable(graph, {&attention.node, 1});
      return attention.node < wanted.node ||
             (attention.stores == wanted.stores &&
              std::ranges::none_of(logsumexps_, [&](const OverScores& other) -> bool {
                return other.node >= wanted.node && is_needed[other.node];
              }));
    });
    if (found == attentions_.end()) continue;
    Node node = graph.nodes()[found->node];
    node.primitive = Primitive::attention_logsumexp;
    node.dtype = graph.nodes()[wanted.node].dtype;
    replacements[wanted.node] = graph.add(std::move(node)).node;
  }
  if (replacements.empty()) return;
  Graph result;
  typed.conditions.renumber(copy_replacing(graph, result, replacements));
  typed.graph = std::move(result);
}

}  // namespace ocblas::compiler
