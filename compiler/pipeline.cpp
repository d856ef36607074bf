#include "compiler/pipeline.hpp"

#include "compiler/passes/decompose.hpp"
#include "compiler/passes/report_indices.hpp"
#include "compiler/passes/restore_axes.hpp"
#include "compiler/stage_printer.hpp"
#include "graph/approximations.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/print/printer.hpp"

namespace ocblas::compiler {

Schedule compile(const Ast& ast, const Signature& signature, const StageObserver& observe) {
  const ptxgen::DefaultFloatEnvironment environment;
  const auto& [call, range, factory] = signature;
  if (observe) observe("parse", StagePrinter::print(ast));

  TypedGraph typed = infer(ast, call, range);
  const std::span<const Binding> bindings = typed.bindings;
  const StagePrinter printer(ast, typed.sizes, typed.geometry);
  const auto show = [&](std::string_view stage, const auto&... form) {
    if (observe) observe(stage, printer.print(form...));
  };
  show("infer types and shapes", typed.graph);

  decompose(typed);
  show("decompose", typed.graph);

  restore_dropped_axes(typed.graph, bindings);
  report_bad_indices(typed);
  allow_approximations(typed.graph);
  show("simplify", typed.graph);

  Schedule schedule{hoist_scalars(typed, bindings), std::move(typed.shape_rules), {}};
  show("hoist scalars", schedule.host, typed.graph);

  if (ast.is_elementwise) {
    schedule.fused = fuse_by_output_shape(typed.graph, bindings, factory);
    schedule.is_ordered = false;
  } else {
    schedule.fused = fuse(typed.graph, bindings, typed.geometry.buffers, Reuse::on_chip, factory);
    Partition separate =
        fuse(typed.graph, bindings, typed.geometry.buffers, Reuse::next_launch, factory);
    if (separate.ops.size() > schedule.fused.ops.size())
      schedule.separate_passes = std::move(separate);
  }
  show("fuse", schedule);
  schedule.geometry = std::move(typed.geometry);
  return schedule;
}

void show_stages(const Ast& ast, const Signature& signature, const templates::Hardware& hardware,
                 const StageObserver& observe) {
  const Schedule schedule = compile(ast, signature, observe);

  ResolvedGeometry tensors;
  tensors.resolve(schedule.geometry, *signature.call.tensors);
  ExecutionPlan plan;
  plan.build(schedule, tensors, hardware, true);
  observe("select kernels", StagePrinter(ast, tensors.sizes(), schedule.geometry).print(plan));

  std::string ptx;
  for (const templates::KernelLaunch& launch : plan.launches())
    ptx += print_ptx(emit(*launch.op->kernel, launch.spec));
  observe("emit", ptx);
}

ptxgen::Kernel emit(const templates::KernelGraph& kernel, const templates::AnySpec& spec) {
  const Family& family = *kernel.family;
  ptxgen::Kernel result = family.emit(family.describe(spec).entry, kernel.graph, spec);
  result.cuda_source = kernel.cuda_source;
  return result;
}

}  // namespace ocblas::compiler
