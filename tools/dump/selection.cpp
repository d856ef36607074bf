#include "selection.hpp"

#include <algorithm>

#include "choose.hpp"
#include "graph/approximations.hpp"
#include "graph/extract.hpp"
#include "launches.hpp"
#include "samples.hpp"
#include "templates/elementwise/family.hpp"
#include "templates/elementwise/named.hpp"
#include "templates/elementwise/plan.hpp"
#include "templates/source/printer.hpp"

namespace ocblas::dump {
namespace {

namespace elementwise = templates::elementwise;
using elementwise::NamedSpec;
using elementwise::Variant;
using graph::DType;
using templates::source::Dialect;

ptxgen::Target choose_target(const std::string& sm) {
  const std::string prefix = compiler::lower_case(sm).starts_with("sm_") ? "sm_" : "";
  return choose("--sm", sm, ptxgen::kTargets,
                [&](const ptxgen::Target& target) { return prefix + std::to_string(target.sm); });
}

// The default is the one that is right for any pointers.
Variant choose_variant(const std::optional<std::string>& name) {
  return choose("--variant", name.value_or("shifted"), elementwise::kContiguousVariants,
                [](Variant variant) { return name_of(variant); });
}

const Dialect* choose_dialect(const std::string& name) {
  std::vector<const Dialect*> choices{nullptr};
  for (const Dialect& dialect : templates::source::all_dialects()) choices.push_back(&dialect);
  return choose("--lang", name, choices,
                [](const Dialect* dialect) { return dialect == nullptr ? "ptx" : dialect->name; });
}

NamedSpec one_spec(const Selection& selection, const ptxgen::Target& target) {
  const graph::Operation& operation = choose("--op", selection.op.value(), graph::all_operations(),
                                             [](const auto& row) { return row.name; });
  const DType dtype = choose_dtype("--dtype", selection.dtype.value_or("f32"), operation.dtypes);
  if (selection.to && !operation.is_cast) throw std::invalid_argument("--to is only for --op cast");
  const graph::DTypeSet results =
      is_complex(dtype) ? graph::kComplexTypes : operation.dtypes - graph::kNibbleTypes;
  const DType result =
      choose_dtype("--to", selection.to.value_or(std::string(name_of(dtype))), results);
  return plan(operation, dtype, result, choose_variant(selection.variant), target);
}

std::vector<NamedSpec> many_specs(const Selection& selection, const ptxgen::Target& target,
                                  const Dialect* dialect) {
  std::vector<NamedSpec> specs = elementwise::all_specs(target);
  if (selection.dtype) {
    const DType dtype = choose_dtype("--dtype", *selection.dtype);
    if (dialect != nullptr) check_type(*dialect, dtype);
    std::erase_if(specs, [&](const NamedSpec& spec) { return spec.dtype != dtype; });
  }
  if (selection.variant || dialect != nullptr) {
    const Variant variant = choose_variant(selection.variant);
    std::erase_if(specs, [&](const NamedSpec& spec) { return spec.variant != variant; });
  }
  std::erase_if(specs, [&](const NamedSpec& spec) {
    return dialect != nullptr && !(dialect->has(spec.dtype) && dialect->has(spec.result));
  });
  return specs;
}

Subject named_subject(const NamedSpec& named, const Dialect* dialect) {
  const graph::Operation& operation = graph::all_operations()[named.operation];
  std::string entry = entry_name(named);
  // Source has one variant, so its name leaves that out.
  if (dialect != nullptr) entry.resize(entry.rfind('_'));
  return {dialect,
          entry,
          operation.name,
          named.dtype,
          graph_of(operation, named.dtype, named.result),
          &elementwise::family(),
          templates::AnySpec(spec_of(named)),
          named.sm};
}

int widest_element(const graph::Graph& graph) {
  int widest = 1;
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const graph::Port& port : *ports) {
      widest = std::max(widest, bytes_of(graph.dtype_of(port)));
    }
  }
  return widest;
}

/// Refuses the flags that mean nothing to a kernel that takes any n.
void refuse_planning_flags(const Selection& selection) {
  if (selection.tf32 || selection.fma) {
    throw std::invalid_argument(
        format_text("{} is only for an expression with @", selection.tf32 ? "--tf32" : "--fma"));
  }
  const char* flag = !selection.expression.shapes.empty()         ? "--shape"
                     : !selection.expression.column_major.empty() ? "--column-major"
                                                                  : nullptr;
  if (flag == nullptr) return;
  throw std::invalid_argument(
      format_text("{} is only for an expression with a reduction or @, or for --stages; other "
                  "kernels take n at launch",
                  flag));
}

Subject contiguous_subject(const Expression& expression, DType dtype, Variant variant,
                           const ptxgen::Target& target, const Dialect* dialect) {
  graph::Graph whole = infer(expression.ast, {expression.bindings, expression.sizes}).graph;
  allow_approximations(whole);
  graph::Graph graph = extract(whole, whole.outputs());
  const templates::Family& family = elementwise::family();
  const templates::AnySpec spec(contiguous_spec(variant, widest_element(graph), target.sm));
  const std::string entry = dialect == nullptr ? family.describe(spec).entry : "expression";
  return {dialect,
          entry,
          {},
          dtype,
          std::move(graph),
          &family,
          spec,
          target.sm,
          names_of(expression.ast)};
}

[[noreturn]] void refuse_expression(const Selection& selection,
                                    const graph::ExpressionError& error) {
  throw std::invalid_argument(
      format_text("{}: {}", selection.expression.file.value_or("--expr"), error.what()));
}

std::vector<Subject> expression_subjects(const Selection& selection, const ptxgen::Target& target,
                                         const Dialect* dialect) try {
  const DType dtype = choose_dtype("--dtype", selection.dtype.value_or("f32"));
  const Variant variant = choose_variant(selection.variant);
  const Expression expression = read_expression(selection.expression, dtype);
  if (expression.ast.is_elementwise) {
    refuse_planning_flags(selection);
    return {contiguous_subject(expression, dtype, variant, target, dialect)};
  }
  if (dialect != nullptr)
    refuse_choice("with @, a reduction or a view, --lang", selection.lang, {"ptx"});
  if (selection.variant && variant != Variant::aligned)
    refuse_choice("with @, a reduction or a view, --variant", *selection.variant, {"aligned"});
  return plan_launches(expression, dtype, target, selection.math());
} catch (const graph::ExpressionError& error) {
  refuse_expression(selection, error);
}

}  // namespace

std::vector<Subject> select_subjects(const Selection& selection) {
  const ptxgen::Target target = choose_target(selection.sm);
  const Dialect* dialect = choose_dialect(selection.lang);
  const ExpressionFlags& expression = selection.expression;
  if (expression.is_given()) return expression_subjects(selection, target, dialect);
  if (!expression.scalars.empty() || !expression.arrays.empty()) {
    throw std::invalid_argument("--scalar and --array are only for --expr and --expr-file");
  }
  refuse_planning_flags(selection);
  if (!selection.all) return {named_subject(one_spec(selection, target), dialect)};

  std::vector<Subject> subjects;
  for (const NamedSpec& named : many_specs(selection, target, dialect)) {
    subjects.push_back(named_subject(named, dialect));
  }
  if (dialect != nullptr || selection.variant) return subjects;
  const graph::DTypeSet dtypes = selection.dtype
                                     ? graph::DTypeSet{choose_dtype("--dtype", *selection.dtype)}
                                     : graph::kEveryType;
  for (const templates::Family* family : templates::all_families())
    std::ranges::move(samples_of(*family, dtypes, target), std::back_inserter(subjects));
  return subjects;
}

std::string stages_of(const Selection& selection) try {
  if (!selection.expression.is_given())
    throw std::invalid_argument("--stages needs --expr TEXT or --expr-file FILE");
  const DType dtype = choose_dtype("--dtype", selection.dtype.value_or("f32"));
  return print_stages(read_expression(selection.expression, dtype), choose_target(selection.sm),
                      selection.math());
} catch (const graph::ExpressionError& error) {
  refuse_expression(selection, error);
}

}  // namespace ocblas::dump
