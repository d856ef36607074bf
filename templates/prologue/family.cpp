#include "templates/elementwise/family.hpp"
#include "graph/rewrite.hpp"
#include "ptxgen/text.hpp"
#include "templates/gemm/family.hpp"
#include "templates/prologue/plan.hpp"

// This family takes the products that have a prologue. Where its own kernel does not serve, it
// stores the weights in scratch and leaves the product to the gemm family.
namespace ocblas::templates::prologue {
namespace {

const std::optional<Prologue>& prologue_of(const Node& product) {
  return std::get<Contraction>(product.payload).prologue;
}

struct Prepared {
  Contraction contraction;
  Profile profile;
  /// The op's arrays are so many plain factors, those of the weights, and the epilogue's.
  size_t factors;
  size_t arrays;
  std::optional<FusedOp> multiply;
  FusedOp store;
  FusedOp store_elementwise;
  FusedOp product;
};

/// Returns one graph for the weights, the products and the epilogue.
Graph joined_graph(const Subgraph& subgraph) {
  Graph graph;
  const auto as_own = [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
    const Node& node = subgraph.prologue.nodes()[id];
    if (!is_input(node.primitive)) return std::nullopt;
    const Port& port = subgraph.prologue.port_of(node);
    return node.primitive == Primitive::array
               ? graph.array("weights_" + port.name, node.dtype, port.storage)
               : graph.scalar("weights_" + port.name, node.dtype, port.storage);
  };
  Graph prologue = subgraph.prologue;
  const std::vector<Port> weights = prologue.take_outputs();
  const std::vector<NodeId> images = rewrite(prologue, graph, as_own);
  const Term rows = graph.array("rows_in", subgraph.anchor_operands[0].dtype,
                                subgraph.anchor_operands[0].storage);
  rewrite(subgraph.graph, graph, [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
    const Node& node = subgraph.graph.nodes()[id];
    if (node.primitive != Primitive::array || node.index() >= weights.size()) return std::nullopt;
    return graph.apply(Primitive::product, node.dtype,
                       {rows, Term{&graph, images[weights[node.index()].node]}});
  });
  return graph;
}

/// Returns the products as gemm takes them, once the weights are in memory.
Subgraph with_stored_weights(Subgraph subgraph) {
  const bool is_left = prologue_of(subgraph.anchors[0]).value().factor == 0;
  auto& operands = subgraph.anchor_operands;
  operands.resize(operands.size() - subgraph.prologue.arrays().size());
  for (const Port& output : subgraph.prologue.outputs())
    operands.insert(is_left ? operands.begin() : operands.end(),
                    {{.is_temporary = true}, subgraph.prologue.dtype_of(output)});
  for (Node& anchor : subgraph.anchors) std::get<Contraction>(anchor.payload).prologue.reset();
  subgraph.family = &gemm::family();
  return subgraph;
}

/// This plans one call of an op.
class Call {
 public:
  Call(const FusedOp& op, const OperandViews& operands, Planner& planner)
      : prepared_(std::any_cast<const Prepared&>(op.prepared)),
        op_(op),
        operands_(operands),
        planner_(planner),
        is_left_(prepared_.contraction.prologue.value().factor == 0),
        matrix_(matrix_of(prepared_.contraction.prologue.value())) {}

  bool multiply() const {
    if (!prepared_.multiply) return false;
    OperandViews own;
    add_weights(own);
    own.add(operands_, 0);
    add_epilogue(own);
    View result = planner_.sizes().dense(op_.domain.shape, DType::u8);
    if (is_left_ && prepared_.contraction.has_columns) {
      result = transposed(result);
      for (size_t i = prepared_.arrays; i < own.views().size(); ++i) own.transpose(i);
    }
    return plan_multiply(*prepared_.multiply, matrix_, result, own, planner_);
  }

  void store_and_multiply() const {
    const Graph& graph = prepared_.store.kernel->graph;
    const DType dtype = graph.dtype_of(graph.outputs()[0]);
    // Tensor cores read bytes only along k, and the kernel for narrow weights stores them so.
    const bool lies_along_k = bytes_of(dtype) == 1 ||
                              (bytes_of(dtype) == 2 && info_of(matrix_.lead->dtype).bits < 16) ||
                              nearest_stride(matrix_.k) < nearest_stride(matrix_.columns);
    const Axes inner = lies_along_k ? matrix_.k : matrix_.columns;
    const Axes outer = lies_along_k ? matrix_.columns : matrix_.k;
    const int64_t unit = kVectorBytes / bytes_of(dtype);
    const int64_t pitch = divide_up(matrix_.size_of(inner), unit) * unit;
    View unfolded = matrix_.space;
    View whole{0, dtype, 2, {1, 1, 1, 1, 1, 1, 1, 1}, {}};
    unfolded.dtype = dtype;
    for (auto [axes, stride] : {std::pair(inner, int64_t{1}), {outer, pitch}}) {
      whole.sizes[axes.first == 0 ? 0 : 1] = matrix_.size_of(axes);
      whole.strides[axes.first == 0 ? 0 : 1] = stride;
      for (size_t axis = axes.first; axis < axes.first + axes.rank; ++axis)
        unfolded.strides[axis] = std::exchange(stride, stride * unfolded.sizes[axis]);
    }

    OperandViews stores;
    OperandViews product;
    add_weights(stores);
    if (!is_left_) product.add(operands_, 0);
    for (size_t i = 0; i < prepared_.profile.outputs; ++i) {
      const Storage copy = planner_.add_temporary(pitch * matrix_.size_of(outer) * bytes_of(dtype));
      stores.add_copy(copy, unfolded);
      product.add_copy(copy, whole);
    }
    for (size_t i = 0; is_left_ && i < prepared_.factors; ++i) product.add(operands_, i);
    add_epilogue(product);
    if (!plan_store(prepared_.store, matrix_, pitch, stores, planner_))
      elementwise::family().plan(prepared_.store_elementwise, stores, planner_);
    gemm::family().plan(prepared_.product, product, planner_);
  }

 private:
  Matrix matrix_of(const Prologue& prologue) const {
    const Axes last{0, prologue.last_axes};
    const Axes first{prologue.last_axes, size_t{prologue.shape.rank} - prologue.last_axes};
    return {prepared_.profile, planner_.sizes().dense(prologue.shape, DType::u8),
            is_left_ ? last : first, is_left_ ? first : last,
            operands_.views().subspan(prepared_.factors, prepared_.arrays)};
  }

  uint64_t nearest_stride(Axes axes) const {
    // A stride of 0 wraps round, and so counts as the farthest.
    return static_cast<uint64_t>(std::abs(matrix_.lead->strides[axes.first])) - 1;
  }

  void add_weights(OperandViews& to) const {
    for (size_t i = 0; i < prepared_.arrays; ++i) to.add(operands_, prepared_.factors + i);
  }

  void add_epilogue(OperandViews& to) const {
    for (size_t i = prepared_.factors + prepared_.arrays; i < operands_.views().size(); ++i)
      to.add(operands_, i);
  }

  const Prepared& prepared_;
  const FusedOp& op_;
  const OperandViews& operands_;
  Planner& planner_;
  bool is_left_;
  Matrix matrix_;
};

class Prologues final : public Family {
 public:
  std::string_view name() const override { return "prologue"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return node.primitive == Primitive::product && prologue_of(node);
  }

  FusionRules fusion_rules() const override { return gemm::family().fusion_rules(); }

  bool computes_operand(const Graph& /*graph*/, const Node& anchor, size_t operand) const override {
    return prologue_of(anchor).value().factor == operand;
  }

  bool can_fuse(const Graph& graph, const Node& first, const Node& other) const override {
    const std::vector<bool> is_used =
        reachable(graph, std::array{first.operands[1], other.operands[1]});
    const auto arrays = std::ranges::count_if(
        graph.arrays(), [&](const Port& port) -> bool { return is_used[port.node]; });
    const bool has_room =
        &first == &other || computes_operand(graph, first, 0) || arrays <= std::ssize(Spec{}.tiles);
    return has_room && gemm::family().can_fuse(graph, first, other);
  }

  std::any prepare(const Subgraph& subgraph, const KernelGraph& /*kernel*/,
                   const OpFactory& factory) const override {
    if (subgraph.anchors.empty()) return {};
    const OpFactory plain{.intern = factory.intern};
    const Graph& weights = subgraph.prologue;
    Prepared prepared{std::get<Contraction>(subgraph.anchors[0].payload),
                      Profile(weights),
                      subgraph.anchor_operands.size() - weights.arrays().size(),
                      weights.arrays().size(),
                      std::nullopt,
                      plain.make({this, weights}),
                      plain.make({&elementwise::family(), weights}),
                      factory.make(with_stored_weights(subgraph))};
    // The kernel has one array of rows, and no load predicates.
    if (prepared.factors == 1 && factory.uniform_scalars.empty())
      prepared.multiply = plain.make({this, joined_graph(subgraph)});
    return prepared;
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const Call call(op, operands, planner);
    if (!call.multiply()) call.store_and_multiply();
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    ptxgen::Builder builder(std::move(entry), ptxgen::find_target(spec.sm).value(), kThreads);
    (spec.use == Use::multiply ? emit_multiply : emit_store)(builder, graph, spec);
    return std::move(builder).finish();
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view use = spec.use == Use::multiply ? "multiply" : "store";
    return {format_text("prologue_{}_{}", use, name_of(spec.dtype)), use,
            format_text("{}_{}x{}{}", use, 1 << spec.column_bits, 1 << spec.k_bits,
                        spec.is_split ? "_split" : "")};
  }

  std::vector<Sample> samples() const override {
    const auto sample = [](const char* name, DType dtype, const char* text,
                           std::vector<std::string> shapes, std::vector<std::string> arrays) {
      return Sample{.name = name,
                    .dtype = dtype,
                    .text = text,
                    .shapes = std::move(shapes),
                    .arrays = std::move(arrays)};
    };
    return {sample("prologue_i8_f16", DType::f16, "y = x @ (q * s).T",
                   {"x=1x4096", "q=14336x4096", "s=14336x1"}, {"q=i8"}),
            sample("prologue_u4_f16", DType::f16, "y = x @ reshape((q - z) * s, -1, q.shape[-1])",
                   {"x=16x4096", "q=32x128x4096", "z=32x1x4096", "s=32x1x4096"}, {"q=u4", "z=u4"})};
  }
};

}  // namespace

const Family& family() {
  static constexpr Prologues kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::prologue
