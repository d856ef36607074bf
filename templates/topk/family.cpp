#include "templates/family.hpp"
#include "ptxgen/text.hpp"
#include "templates/topk/spec.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::topk {
namespace {

namespace tuned = h100::topk;

struct Prepared {
  Extent length;
  FusedOp maxima;
};

int bits_to_hold(int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
}

/// This has what both stages' launches share.
class Launches {
 public:
  Launches(const View& result, int64_t length, const OperandViews& operands)
      : kept_(rows_of(result), operands.views()),
        k_(result.sizes[0]),
        length_(length),
        run_bits_(std::max(bits_to_hold(k_), 1)) {
    // The rounds before and after the stored maxima then load about as much as each other.
    if (has_groups())
      group_bits_ = std::max((bits_to_hold(length) + run_bits_ + 1) / 2, log2_of(tuned::kMostKeys));
  }

  bool has_groups() const { return length_ > tuned::kLongestSortedRow; }
  int64_t rows() const { return kept_.count(); }
  int64_t groups() const { return rows() << group_bits_; }
  uint8_t kept_rank() const { return kernel_rank(kept_.rank); }

  uint16_t selecting_threads() const {
    const int64_t keys = std::min<int64_t>(
        std::clamp(tuned::kRuns << run_bits_, tuned::kFewestKeys, tuned::kMostKeys), length_);
    return static_cast<uint16_t>(
        1 << std::max({bits_to_hold(keys) - 1, run_bits_, log2_of(ptxgen::kWarpSize)}));
  }

  /// The operands are the first few of the op's, and then any groups' keys.
  void add(const FusedOp& op, const Spec& spec, int64_t blocks, const OperandViews& operands,
           Planner& planner) const {
    KernelLaunch& launch = planner.add_launch(op, AnySpec(spec), blocks, rows() * k_);
    Parameters<ArgumentPacker> parameters{length_,     k_, run_bits_, bits_to_hold(length_),
                                          group_bits_, {}};
    for (size_t axis = 0; axis + 1 < spec.kept_rank; ++axis)
      parameters.kept[axis] = axis < kept_.rank ? kept_.sizes[axis] : 1;
    ArgumentPacker packer =
        launch.arguments.packer(op.kernel->scalar_types, operands.views().size());
    parameters.walk(packer, spec);
    for (size_t i = 0; i < operands.views().size() - (has_groups() ? 1 : 0); ++i) {
      launch.arguments.address(i) = kept_.storage[i].address;
      launch.arguments.set_stride(i, 0, operands.views()[i]->strides[0]);
      for (size_t axis = 0; axis < kept_.rank; ++axis)
        launch.arguments.set_stride(i, 1 + axis, kept_.storage[i].strides[axis]);
    }
    operands.bind(launch);
  }

 private:
  static View rows_of(View result) {
    result.sizes[0] = 1;
    return result;
  }

  Space kept_;
  int64_t k_;
  int64_t length_;
  int run_bits_;
  int group_bits_ = 0;
};

class Topk final : public Family {
 public:
  std::string_view name() const override { return "topk"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return node.primitive == Primitive::topk || node.primitive == Primitive::argtopk;
  }

  FusionRules fusion_rules() const override {
    return {.reads_operands_from_memory = true, .most_anchors = 2};
  }

  bool can_fuse(const Graph& /*graph*/, const Node& first, const Node& other) const override {
    return first.operands == other.operands && first.payload == other.payload;
  }

  std::any prepare(const Subgraph& subgraph, const KernelGraph& /*kernel*/,
                   const OpFactory& factory) const override {
    if (subgraph.anchors.empty()) return {};
    // The first stage has no epilogue, so this graph only says that it has one input and one
    // output.
    Subgraph maxima{this, {}};
    maxima.graph.store("maxima", maxima.graph.array("x", DType::i64));
    return Prepared{std::get<Along>(subgraph.anchors[0].payload).length,
                    OpFactory{.intern = factory.intern}.make(maxima)};
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const auto& [length, maxima] = std::any_cast<const Prepared&>(op.prepared);
    const Launches launches(planner.sizes().dense(op.domain.shape, DType::u8),
                            planner.sizes()[length], operands);
    Spec spec{static_cast<uint16_t>(planner.hardware().target.sm),
              tuned::kMaximaThreads,
              operands.views()[0]->dtype,
              Stage::maxima,
              launches.kept_rank(),
              launches.has_groups()};
    if (spec.has_groups) {
      const Storage keys = planner.add_temporary(launches.groups() * spec.key_words() * 8);
      operands.add_copy(keys, {0, DType::i64, 0, {}, {}});
      OperandViews own;
      own.add(operands, 0);
      own.add(operands, operands.views().size() - 1);
      launches.add(maxima, spec, launches.groups() / spec.block_threads, own, planner);
    }
    spec.stage = Stage::selection;
    spec.block_threads = launches.selecting_threads();
    for (const Primitive anchor : op.anchors) {
      if (anchor == Primitive::argtopk) spec.positions |= static_cast<uint8_t>(1 << spec.anchors);
      ++spec.anchors;
    }
    launches.add(op, spec, launches.rows(), operands, planner);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return topk::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view stage = spec.stage == Stage::maxima ? "maxima" : "selection";
    return {format_text("topk_{}", stage), stage,
            format_text("{}{}", stage, spec.has_groups ? "_of_groups" : "")};
  }

  std::vector<Sample> samples() const override {
    return {{"topk_bf16", DType::bf16, "y = topk(x, 50); i = argtopk(x, 50)", {"x=64x128256"}},
            {"topk_f64", DType::f64, "y = topk(x, 8)", {"x=4096x256"}}};
  }
};

}  // namespace

const Family& family() {
  static constexpr Topk kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::topk
