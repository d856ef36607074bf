#include "templates/family.hpp"
#include "graph/rewrite.hpp"
#include "ptxgen/text.hpp"
#include "templates/attention/plan.hpp"

namespace ocblas::templates::attention {
namespace {

constexpr size_t kScores = 3;

/// Returns one graph for the factors, the scores, the anchors and the epilogue.
Graph joined(const Subgraph& subgraph) {
  Graph graph;
  Graph scores = subgraph.prologue;
  const std::vector<Port> computed = scores.take_outputs();
  std::vector<Term> stored;
  for (const auto& [storage, dtype] :
       std::span(subgraph.anchor_operands).first(kScores + 1 - computed.size()))
    stored.push_back(graph.array(format_text("factor{}", stored.size()), dtype, storage));
  const std::vector<NodeId> images =
      rewrite(scores, graph, [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
        const Node& node = scores.nodes()[id];
        if (!is_input(node.primitive)) return std::nullopt;
        const Port& port = scores.port_of(node);
        return node.primitive == Primitive::array
                   ? graph.array("scores_" + port.name, node.dtype, port.storage)
                   : graph.scalar("scores_" + port.name, node.dtype, port.storage);
      });
  std::vector<NodeId> operands;
  for (size_t i = 0, next = 0; i <= kScores; ++i) {
    const bool is_computed = (subgraph.computed_operands >> i & 1) != 0;
    operands.push_back(is_computed ? images[computed[next++].node] : stored[i - next].node);
  }
  const Graph& epilogue = subgraph.graph;
  rewrite(epilogue, graph, [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
    const Node& node = epilogue.nodes()[id];
    if (node.primitive != Primitive::array || node.index() >= subgraph.anchors.size())
      return std::nullopt;
    return graph.add({subgraph.anchors[node.index()].primitive, node.dtype, operands});
  });
  // A result of one column has no other outputs than those of rows.
  const bool has_columns = subgraph.domain.shape.extents[0] != kOne;
  for (size_t i = 0; has_columns && i < epilogue.outputs().size(); ++i) {
    if (epilogue.outputs()[i].per_row) graph.set_per_row(graph.arrays().size() + i);
  }
  return graph;
}

struct Joined {
  Prepared prepared;
  /// This has a bit for each factor that is gathered.
  unsigned gathers;
};

class Attentions final : public Family {
 public:
  std::string_view name() const override { return "attention"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return std::holds_alternative<Attention>(node.payload);
  }

  FusionRules fusion_rules() const override {
    return {.reads_operands_from_memory = true, .most_anchors = 2};
  }

  bool computes_operand(const Graph& graph, const Node& anchor, size_t operand) const override {
    return operand == kScores ||
           (operand != kQueries &&
            graph.nodes()[anchor.operands[operand]].primitive == Primitive::load);
  }

  // Outputs with one element in each row can then go with it, as they do with a reduction.
  Domain domain_of(const Node& anchor) const override {
    return {std::get<Attention>(anchor.payload).result, 1};
  }

  bool can_fuse(const Graph& /*graph*/, const Node& first, const Node& other) const override {
    return first.operands == other.operands && first.payload == other.payload;
  }

  std::any prepare(const Subgraph& subgraph, const KernelGraph& /*kernel*/,
                   const OpFactory& factory) const override {
    if (subgraph.anchors.empty()) return {};
    return Joined{{std::get<Attention>(subgraph.anchors[0].payload),
                   OpFactory{.intern = factory.intern}.make({this, joined(subgraph)})},
                  subgraph.computed_operands};
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const auto& [prepared, gathers] = std::any_cast<const Joined&>(op.prepared);
    for (const Factor factor : {kKeys, kValues}) {
      if ((gathers >> factor & 1) == 0) operands.transpose(prepared.parts.factors[factor].array);
    }
    attention::plan(prepared, operands, planner);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    return (spec.core == Core::wgmma ? emit_wgmma : emit_staged)(std::move(entry), graph, spec);
  }

  KernelDescription describe(const AnySpec& any) const override {
    constexpr std::array<std::string_view, 3> kCores{"wgmma", "mma", "fma"};
    const auto spec = any.as<Spec>();
    const std::string_view core = kCores[static_cast<size_t>(spec.core)];
    return {format_text("attention_{}_{}", core, name_of(spec.dtype)), core,
            format_text("{}_{}x{}{}", core, spec.tile_rows(), spec.tile_keys,
                        spec.is_split ? "_split" : "")};
  }

  std::vector<Sample> samples() const override {
    return {{.name = "attention_causal_bf16",
             .dtype = DType::bf16,
             .text = "n = k.shape[-2]; s = q @ k.T * scale\n"
                     "o = softmax(where(arange(n) <= arange(n)[:, None], s, -inf)) @ v",
             .shapes = {"32x4096x128"},
             .scalars = {"scale"}},
            {.name = "attention_decoding_f16",
             .dtype = DType::f16,
             .text = "o = softmax(where(arange(k.shape[-2]) < used, q @ k.T * scale, -inf)) @ v",
             .shapes = {"q=8x4x1x128", "k=8x1x4096x128", "v=8x1x4096x128", "used=1"},
             .scalars = {"scale"},
             .arrays = {"used=i32"}}};
  }
};

}  // namespace

const Family& family() {
  static constexpr Attentions kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::attention
