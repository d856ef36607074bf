#pragma once

#include <functional>
#include <string>

#include "compiler/execution_plan.hpp"
#include "compiler/schedule.hpp"

/// This file leads from a parsed expression to its kernels. docs/architecture.md shows each stage.
namespace ocblas::compiler {

/// This is all that a schedule depends on, beside the text.
struct Signature {
  CallFacts call;
  ScalarRange range = ScalarRange::any;
  templates::OpFactory factory{};
};

/// This is given each stage's name, and the printed form that the stage leaves.
using StageObserver = std::function<void(std::string_view stage, const std::string& form)>;

/// Runs the stages as far as fusion. Throws ExpressionError.
Schedule compile(const Ast& ast, const Signature& signature, const StageObserver& observe = {});

/// Runs every stage, as a call with the signature's tensors would, and shows the form after each.
void show_stages(const Ast& ast, const Signature& signature, const templates::Hardware& hardware,
                 const StageObserver& observe);

ptxgen::Kernel emit(const templates::KernelGraph& kernel, const templates::AnySpec& spec);

}  // namespace ocblas::compiler
