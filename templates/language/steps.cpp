#include "templates/language/steps.hpp"

#include <algorithm>
#include <utility>

#include "templates/elementwise/plan.hpp"
#include "templates/lower.hpp"
#include "templates/short_array.hpp"

namespace ocblas::templates::language {
namespace {

/// Copies a factor to where the fastest kernel can read it.
const Stage& copying_stage(DType dtype) {
  const auto make = [](DType own) {
    Graph graph;
    graph.store("out", graph.array("in", own));
    const int cost = cost_of(graph);
    auto formula = std::make_shared<const Formula>(Formula{std::move(graph), "", cost, {}});
    return Stage{std::move(formula), {}, 1, {}, {}, {}};
  };
  // Never destroyed, so that it works in a user's static destructors.
  static const auto& stages =
      *new std::array{make(DType::f16), make(DType::bf16), make(DType::f32)};
  return stages[dtype == DType::f16 ? 0 : dtype == DType::bf16 ? 1 : 2];
}

/// From the first element to past the last, with strides that are not negative.
int64_t reach_of(const View& view) {
  int64_t reach = 1;
  for (size_t axis = 0; axis < view.rank; ++axis)
    reach += view.strides[axis] * (view.sizes[axis] - 1);
  return reach;
}

/// Factors that repeat their elements can ask for any amount of work.
[[noreturn]] void refuse_product(const Stage& stage, const Sizes& sizes, std::string_view limit) {
  throw LanguageError(
      LanguageError::Kind::too_large,
      format_text(
          "a product of shape {} with an inner size of {} takes more than {}, which is the limit",
          sizes.describe(stage.along.shape), sizes[stage.product->inner], limit));
}

}  // namespace

std::string entry_name(const elementwise::Spec& spec) {
  return format_text("expression_{}", name_of(spec.variant));
}

std::string entry_name(const reduce::Spec& spec) {
  return format_text("reduction_{}", name_of(spec.form));
}

std::string entry_name(const gemm::Spec& spec) {
  return format_text("gemm_{}_{}_{}x{}", name_of(spec.core), name_of(spec.dtype), spec.tile_m,
                     spec.tile_n);
}

bool Step::is_split() const {
  if (const auto* multiplying = std::get_if<gemm::Spec>(&spec)) return multiplying->is_split;
  const auto* reducing = std::get_if<reduce::Spec>(&spec);
  return reducing != nullptr && reducing->form == reduce::Form::split;
}

std::string describe_product(const Step& step) {
  const gemm::Summary& summary = step.product.value();
  if (const auto* spec = std::get_if<gemm::Spec>(&step.spec)) return describe(summary, *spec);
  const Graph& graph = step.stage->formula->graph;
  return format_text("{}: {}, blocks {}",
                     describe(summary.sizes, graph.dtype_of(graph.arrays()[0])),
                     entry_name(std::get<reduce::Spec>(step.spec)), step.blocks);
}

class Steps::Operands {
 public:
  /// The view must outlast this.
  void add(Storage storage, const View& view) {
    storages_[count_] = storage;
    views_[count_] = &view;
    insert_axes(count_++, storage.inserted);
  }

  void insert_axes(size_t array, AxisSet inserted) {
    if (inserted != 0) views_[array] = &(own_[array] = with_axes(*views_[array], inserted));
  }

  void replace(size_t array, Storage storage, const View& view) {
    storages_[array] = storage;
    views_[array] = &(own_[array] = view);
  }

  void turn(size_t array) { replace(array, storages_[array], turned(*views_[array])); }

  std::span<const View* const> views() const { return {views_.data(), count_}; }
  Storage storage(size_t array) const { return storages_[array]; }

  /// Notes where a step's arrays start. `operand_of` gives the place here of each.
  template <class OperandOf = std::identity>
  void place(Step& step, const OperandOf& operand_of = {}) const {
    step.arrays.resize(count_);
    for (size_t i = 0; i < count_; ++i) {
      const size_t own = operand_of(i);
      step.arrays[i] = {storages_[own], step.arguments.address(i) - views_[own]->address};
    }
  }

 private:
  size_t count_ = 0;
  ShortArray<Storage, Space::kMaxOperands> storages_{Space::kMaxOperands};
  std::array<const View*, Space::kMaxOperands> views_;
  std::array<View, Space::kMaxOperands> own_;
};

void Steps::place_temporaries() {
  for (size_t launch = 0; launch < count_; ++launch) {
    for (const Step::Place& place : steps_[launch].arrays) {
      if (place.storage.is_temporary) scratch_.use(place.storage.id, launch);
    }
  }
  temporary_bytes_ = scratch_.arrange();
  for (Step& step : all()) {
    for (Step::Place& place : step.arrays) {
      if (place.storage.is_temporary) place.offset += scratch_.offset_of(place.storage.id);
    }
  }
}

template <class Plan>
Step& Steps::add_step(const Stage& stage, const Plan& plan, int64_t count) {
  Step& step = count_ < steps_.size() ? steps_[count_] : steps_.emplace_back();
  ++count_;
  step.stage = &stage;
  step.count = count;
  step.spec = plan.spec();
  step.blocks = plan.blocks();
  step.maps.clear();
  step.product.reset();
  return step;
}

void Steps::plan_elementwise(const Stage& stage, const Operands& operands,
                             const Hardware& hardware) {
  Space space(*operands.views()[stage.inputs], operands.views());
  const elementwise::Plan plan(space, {stage.inputs, stage.formula->cost, hardware.target.sm});
  Step& step = add_step(stage, plan, space.count());
  plan.write(step.arguments, stage.scalars.size());
  operands.place(step);
}

bool Steps::plan_reduction(const Stage& stage, const Operands& operands, const View& space,
                           AxisSet axes, const Hardware& hardware) {
  const reduce::Plan plan({space, axes, operands.views()}, stage.formula->profile.value(),
                          hardware);
  Step& step = add_step(stage, plan, plan.count());
  plan.write(step.arguments);
  operands.place(step);
  record_bytes_ = std::max(record_bytes_, plan.record_bytes());
  return plan.is_better_apart();
}

void Steps::plan_sums(const Stage& stage, Operands& operands, const gemm::Problem& problem,
                      const Hardware& hardware) {
  const size_t axis = problem.result.sizes[0] == 1 ? 0 : 1;
  // k is the left factor's axis 0 and a right one's axis 1, so one side must turn.
  for (size_t factor = 0; factor <= problem.products; ++factor) {
    if ((factor == 0) == (axis == 1)) operands.turn(factor);
  }
  View space = problem.result;
  space.sizes[axis] = problem.k;
  space.rank = std::max(space.rank, axis + 1);
  plan_reduction(stage, operands, space, static_cast<AxisSet>(1 << axis), hardware);
}

void Steps::plan_product(const Stage& stage, Operands& operands, const CallTensors& tensors,
                         const Hardware& hardware) {
  const Sizes& sizes = tensors.sizes();
  const Product& product = stage.product.value();
  const size_t factors = 1 + product.rights.size();
  const AxisSet no_columns = product.has_columns ? 0 : 1;
  const auto lacking = static_cast<AxisSet>(no_columns | (product.has_rows ? 0 : 2));
  for (size_t i = 1; i < operands.views().size(); ++i)
    operands.insert_axes(i, i < factors ? no_columns : lacking);
  const View result = with_axes(sizes.dense(stage.along.shape, DType::u8), lacking);
  const gemm::Problem problem{result, sizes[product.inner], factors - 1, stage.inputs,
                              operands.views()};
  // So that the size of a factor's copy cannot overflow.
  if (problem.k > (int64_t{1} << 60) / result.count())
    refuse_product(stage, sizes, "2^60 multiply-adds");
  if (stage.as_sums) {
    if (const gemm::Layout layout(problem); is_faster_as_sums(layout)) {
      plan_sums(*stage.as_sums, operands, problem, hardware);
      all().back().product = {sizes_of(layout), 1};
      return;
    }
  }

  for (size_t factor = 0; factor < factors; ++factor) {
    std::optional<View> copy = gemm::repacked(problem, factor, hardware);
    if (!copy) continue;
    const size_t buffer = scratch_.add(reach_of(*copy) * bytes_of(copy->dtype));
    const Storage scratch{.id = static_cast<VariableId>(buffer), .is_temporary = true};
    Storage source = operands.storage(factor);
    source.inserted = 0;
    const Stage& copying = stage.gated_copy ? *stage.gated_copy : copying_stage(copy->dtype);
    Operands own;
    for (const Storage decider : copying.arrays) own.add(decider, tensors.view_of(decider.id));
    own.add(source, *operands.views()[factor]);
    own.add(scratch, *copy);
    plan_elementwise(copying, own, hardware);
    operands.replace(factor, scratch, *copy);
  }

  const gemm::Plan plan(problem, hardware);
  if (plan.blocks() > ptxgen::kMaxGridBlocks)
    refuse_product(stage, sizes, "2^31 - 1 tiles or steps along it");
  Step& step = add_step(stage, plan, result.count());
  plan.write(step.arguments, stage.scalars.size(), step.maps);
  operands.place(step, [&](size_t array) { return plan.view_of(array); });
  step.product = plan.summary();
  record_bytes_ = std::max(record_bytes_, plan.record_bytes());
}

bool Steps::plan(const Stage& stage, const CallTensors& tensors, const Hardware& hardware) {
  Operands operands;
  for (const Storage storage : stage.arrays)
    operands.add(storage,
                 storage.is_temporary ? temporaries_[storage.id] : tensors.view_of(storage.id));
  if (!stage.formula->profile) {
    stage.product ? plan_product(stage, operands, tensors, hardware)
                  : plan_elementwise(stage, operands, hardware);
    return false;
  }
  const View space = tensors.sizes().dense(stage.along.shape, DType::u8);
  return plan_reduction(stage, operands, space, stage.along.axes, hardware);
}

bool Steps::plan(const Course& course, const CallTensors& tensors, const Hardware& hardware) {
  temporaries_.clear();
  scratch_.clear();
  temporary_bytes_ = record_bytes_ = count_ = 0;
  for (const Temporary& temporary : course.temporaries) {
    const View& view =
        temporaries_.emplace_back(tensors.sizes().dense(temporary.shape, temporary.dtype));
    scratch_.add(view.count() * bytes_of(view.dtype));
  }
  bool is_better_apart = false;
  for (const Stage& stage : course.stages) {
    if (tensors.has_work(stage))
      is_better_apart = plan(stage, tensors, hardware) || is_better_apart;
  }
  return is_better_apart;
}

void Steps::plan(const Compiled& compiled, const CallTensors& tensors, const Hardware& hardware) {
  if (plan(compiled.course, tensors, hardware) && !compiled.apart.stages.empty())
    plan(compiled.apart, tensors, hardware);
  if (compiled.is_in_order) {
    place_temporaries();
  } else {
    // See launches_by_shape.
    std::ranges::sort(all(), std::greater(), &Step::count);
  }
}

}  // namespace ocblas::templates::language
