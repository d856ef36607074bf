#include "launches.hpp"

#include "compiler/pipeline.hpp"

#include <algorithm>

namespace ocblas::dump {
namespace {

using templates::KernelLaunch;
using Role = Argument::Role;

// An H100 has so many.
constexpr int kMultiprocessors = 132;

graph::View dense_view(const Expression& expression, size_t variable) {
  graph::View view =
      expression.sizes.dense(expression.shapes[variable], expression.bindings[variable].dtype);
  if (expression.is_column_major[variable] && view.strides[0] != 0 && view.strides[1] != 0) {
    view.strides[0] = view.sizes[1];
    view.strides[1] = 1;
  }
  return view;
}

class DenseTensors final : public compiler::CallTensors {
 public:
  explicit DenseTensors(const Expression& expression) : sizes_(expression.sizes) {
    for (size_t id = 0; id < expression.bindings.size(); ++id)
      views_.push_back(dense_view(expression, id));
  }

  const graph::View& view_of(size_t variable) const override { return views_[variable]; }
  bool has_work(const templates::FusedOp& /*op*/) const override { return true; }
  const graph::Sizes& sizes() const override { return sizes_; }

 private:
  const graph::Sizes& sizes_;
  std::vector<graph::View> views_;
};

Argument array_argument(const Expression& expression, const KernelLaunch& launch, size_t array) {
  const auto [storage, offset] = launch.arrays[array];
  if (storage.is_temporary) return {Role::scratch, offset};
  if (storage.id == graph::Storage::kNowhere) return {Role::fixed, offset};
  const graph::Shape& shape = expression.shapes[storage.id];
  Argument argument{array < launch.op->inputs ? Role::input : Role::output, offset,
                    expression.name_of(storage.id), expression.bindings[storage.id].dtype};
  const graph::View view = dense_view(expression, storage.id);
  for (size_t axis = shape.rank; axis-- > 0;) {
    argument.shape.push_back(expression.sizes[shape.extents[axis]]);
    argument.strides.push_back(view.strides[axis]);
  }
  return argument;
}

/// Returns the argument for each of the host's terms. Without the library, one that depends on a
/// scalar is that scalar as it was given.
std::vector<Argument> term_arguments(const Expression& expression,
                                     const compiler::Schedule& schedule,
                                     compiler::ResolvedGeometry& tensors) {
  using Input = compiler::HostInput;
  const graph::Graph& host = schedule.host.graph();
  tensors.set_reporting([](const Input& input) { return graph::Number{input.id + 1U}; });
  std::vector<uint64_t> bits(schedule.host.size());
  schedule.host.evaluate(tensors.scalars(), bits);
  std::vector<Argument> arguments;
  arguments.reserve(bits.size());
  for (const uint64_t value : bits) arguments.push_back({Role::fixed, value});
  const size_t variables = expression.bindings.size();
  for (const graph::Port& port : host.scalars()) {
    const size_t id = port.storage.id;
    if (id < variables) {
      arguments[port.node] = {Role::scalar, 0, expression.name_of(id)};
    } else if (schedule.geometry.inputs[id - 2 * variables].kind == Input::Kind::report_address) {
      arguments[port.node] = {Role::report};
    }
  }
  return arguments;
}

std::vector<Argument> arguments_of(const Expression& expression, std::span<const Argument> terms,
                                   const KernelLaunch& launch, size_t partials_offset) {
  const templates::ArgumentLayout& layout = launch.arguments.layout();
  std::vector<Argument> arguments;
  arguments.reserve(layout.size);
  for (const uint64_t value : launch.arguments.all()) arguments.push_back({Role::fixed, value});
  for (size_t i = 0; i < launch.op->scalars.size(); ++i)
    arguments[layout.first_scalar + i] = terms[launch.op->scalars[i]];
  for (size_t i = 0; i < launch.arrays.size(); ++i)
    arguments[layout.address(i)] = array_argument(expression, launch, i);
  if (layout.tickets) {
    arguments[*layout.tickets] = {Role::tickets, templates::kMaxTickets * sizeof(uint32_t)};
    arguments[*layout.tickets + 1] = {Role::scratch, partials_offset};
  }

  // A map takes many of a launch's words, but is one parameter.
  const size_t spare_words = launch.maps.size() * (ptxgen::kTensorMapWords - 1);
  arguments.erase(arguments.begin(), arguments.begin() + static_cast<ptrdiff_t>(spare_words));
  for (size_t i = 0; const templates::MapArgument& map : launch.maps) {
    arguments[i++] = {.role = Role::tensor_map,
                      .number = layout.address(map.array) - spare_words,
                      .map = map.map};
  }
  return arguments;
}

void check_blocks(int64_t blocks) {
  if (blocks <= ptxgen::kMaxGridBlocks) return;
  throw std::invalid_argument(format_text("these shapes take {} blocks; one launch has at most {}",
                                          blocks, ptxgen::kMaxGridBlocks));
}

}  // namespace

std::vector<Subject> plan_launches(const Expression& expression, graph::DType dtype,
                                   const ptxgen::Target& target, templates::Math math) {
  const DenseTensors dense(expression);
  const compiler::Schedule schedule =
      compile(expression.ast, {{expression.bindings, expression.sizes, &dense}});
  compiler::ResolvedGeometry tensors;
  tensors.resolve(schedule.geometry, dense);
  compiler::ExecutionPlan plan;
  plan.build(schedule, tensors, {target, kMultiprocessors, math});
  const std::vector<Argument> terms = term_arguments(expression, schedule, tensors);

  const size_t total = plan.launches().size();
  std::vector<Subject> subjects;
  for (const KernelLaunch& launch : plan.launches()) {
    check_blocks(launch.blocks);
    const size_t number = subjects.size() + 1;
    const templates::Family& family = launch.op->family();
    const std::string entry =
        (total == 1 ? "" : format_text("launch{}_", number)) + family.describe(launch.spec).entry;
    LaunchInfo info{number, total, launch.blocks, plan.scratch_bytes(),
                    arguments_of(expression, terms, launch, plan.partials_offset())};
    subjects.push_back({nullptr,
                        entry,
                        {},
                        dtype,
                        launch.op->kernel->graph,
                        &family,
                        launch.spec,
                        target.sm,
                        {},
                        std::move(info)});
  }
  return subjects;
}

std::string print_stages(const Expression& expression, const ptxgen::Target& target,
                         templates::Math math) {
  // The library takes its scalars by value, and works their terms out on the host.
  std::vector<compiler::Binding> bindings = expression.bindings;
  for (compiler::Binding& binding : bindings) {
    using Kind = compiler::Binding::Kind;
    if (binding.kind == Kind::typed_scalar)
      binding.kind = graph::kFloatTypes.has(binding.dtype) ? Kind::real : Kind::integer;
  }
  std::string text;
  std::string previous;
  const DenseTensors dense(expression);
  show_stages(
      expression.ast, {{bindings, expression.sizes, &dense}, compiler::ScalarRange::moderate},
      {target, kMultiprocessors, math}, [&](std::string_view stage, const std::string& form) {
        text += format_text("{}== {}\n{}", text.empty() ? "" : "\n", stage,
                            form == previous ? "  (unchanged)\n" : form);
        previous = form;
      });
  return text;
}

}  // namespace ocblas::dump
