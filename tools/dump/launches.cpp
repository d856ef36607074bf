#include "launches.hpp"

#include <algorithm>

namespace ocblas::dump {
namespace {

namespace language = templates::language;
using language::Step;
using Role = Argument::Role;

constexpr int kMultiprocessors = 132;  // an H100's

templates::View dense_view(const Expression& expression, size_t variable) {
  const language::Binding& binding = expression.bindings[variable];
  templates::View view = expression.sizes.dense(binding.shape, binding.dtype);
  if (expression.is_column_major[variable] && view.strides[0] != 0 && view.strides[1] != 0) {
    view.strides[0] = view.sizes[1];
    view.strides[1] = 1;
  }
  return view;
}

class DenseTensors final : public language::CallTensors {
 public:
  explicit DenseTensors(const Expression& expression) : sizes_(expression.sizes) {
    for (size_t id = 0; id < expression.bindings.size(); ++id)
      views_.push_back(dense_view(expression, id));
  }

  const templates::View& view_of(language::VariableId variable) const override {
    return views_[variable];
  }
  bool has_work(const language::Stage& /*stage*/) const override { return true; }
  const language::Sizes& sizes() const override { return sizes_; }

 private:
  const language::Sizes& sizes_;
  std::vector<templates::View> views_;
};

Argument array_argument(const Expression& expression, const Step& step, size_t array) {
  const auto [storage, offset] = step.arrays[array];
  if (storage.is_temporary) return {Role::scratch, offset};
  const language::Binding& binding = expression.bindings[storage.id];
  Argument argument{array < step.stage->inputs ? Role::input : Role::output, 0,
                    expression.variables[storage.id], binding.dtype};
  const templates::View view = dense_view(expression, storage.id);
  for (size_t axis = binding.shape.rank; axis-- > 0;) {
    argument.shape.push_back(expression.sizes[binding.shape.extents[axis]]);
    argument.strides.push_back(view.strides[axis]);
  }
  return argument;
}

std::vector<Argument> arguments_of(const Expression& expression, const language::HostTerms& host,
                                   const Step& step, size_t records_offset) {
  const language::Stage& stage = *step.stage;
  std::vector<Argument> arguments;
  arguments.reserve(step.arguments.all.size());
  for (const uint64_t value : step.arguments.all) arguments.push_back({Role::fixed, value});
  for (size_t i = 0; i < stage.scalars.size(); ++i) {
    arguments[step.arguments.first_scalar + i] = {
        Role::scalar, 0, expression.variables[host.variable_at(stage.scalars[i])]};
  }
  const auto place_of = [&](size_t array) {
    return step.arguments.first_address + array * (1 + step.arguments.strides);
  };
  for (size_t i = 0; i < step.arrays.size(); ++i)
    arguments[place_of(i)] = array_argument(expression, step, i);
  if (step.is_split()) {
    arguments[step.tickets_argument()] = {Role::tickets, templates::kMaxTickets * sizeof(uint32_t)};
    arguments[step.records_argument()] = {Role::scratch, records_offset};
  }
  // A map takes many of a step's words, but is one parameter.
  const size_t spare_words = step.maps.size() * (ptxgen::kTensorMapWords - 1);
  arguments.erase(arguments.begin(), arguments.begin() + static_cast<ptrdiff_t>(spare_words));
  for (size_t i = 0; const templates::gemm::MapArgument& map : step.maps) {
    arguments[i++] = {
        .role = Role::tensor_map, .number = place_of(map.array) - spare_words, .map = map.map};
  }
  return arguments;
}

void check_blocks(int64_t blocks) {
  if (blocks <= ptxgen::kMaxGridBlocks) return;
  throw std::invalid_argument(format_text("these shapes take {} blocks; one launch has at most {}",
                                          blocks, ptxgen::kMaxGridBlocks));
}

}  // namespace

std::vector<Subject> plan_launches(const Expression& expression, templates::DType dtype,
                                   const ptxgen::Target& target, bool allows_tf32) {
  const language::Compiled compiled = compile(
      schedule(expression.typed, expression.bindings, false), false, [](language::Formula formula) {
        return std::make_shared<const language::Formula>(std::move(formula));
      });
  language::Steps steps;
  steps.plan(compiled, DenseTensors(expression), {target, kMultiprocessors, allows_tf32});

  const size_t total = steps.all().size();
  std::vector<Subject> subjects;
  for (const Step& step : steps.all()) {
    check_blocks(step.blocks);
    const size_t number = subjects.size() + 1;
    const std::string entry =
        (total == 1 ? "" : format_text("launch{}_", number)) +
        std::visit([](const auto& spec) { return language::entry_name(spec); }, step.spec);
    Launch launch{number, total, step.blocks, steps.scratch_bytes(),
                  arguments_of(expression, compiled.host, step, steps.records_offset())};
    subjects.push_back(
        {nullptr, entry, {}, dtype, step.stage->formula->graph, step.spec, {}, std::move(launch)});
  }
  return subjects;
}

}  // namespace ocblas::dump
