#pragma once

#include <span>
#include <vector>

#include "blas/checks/tensor.hpp"
#include "blas/runtime/expression.hpp"
#include "compiler/execution_plan.hpp"

namespace ocblas::blas {

/// A BLAS routine may give each argument a structure. If any is not strided, the routine has
/// checked the memory of them all.
using Structures = std::span<const graph::Structure>;

/// This matches a call's arguments with an expression's variables. Only its constructor allocates.
class Arguments final : public compiler::CallTensors {
 public:
  explicit Arguments(const Expression& expression);

  /// Throws Refusal.
  void bind(std::span<const ocblas_arg_t> args, Structures structures = {});
  /// Takes only the tensors' types and shapes, as if no two of them shared memory.
  void bind_shapes(std::span<const ocblas_arg_t> args);
  /// Takes the new addresses and scalars after a successful `bind`, if nothing else differs. The
  /// addresses must also be aligned, and equal to each other, as they were. If it returns false,
  /// the caller must `bind` again.
  bool refresh(std::span<const ocblas_arg_t> args, Structures structures);

  std::span<const Tensor> tensors() const { return tensors_; }
  const Tensor& tensor(size_t variable) const { return tensors_[values_[variable].bits]; }

  const graph::View& view_of(size_t variable) const override { return tensor(variable).view; }
  bool has_work(const templates::FusedOp& op) const override {
    const graph::Storage output = op.arrays[op.inputs];
    return output.is_temporary || !tensor(output.id).is_empty;
  }
  const graph::Sizes& sizes() const override { return sizes_; }

  // These two are indexed by variable.
  std::span<const compiler::Binding> bindings() const { return bindings_; }
  std::span<const graph::Number> scalars() const override { return values_; }

 private:
  struct Position {
    const char* name;
    int32_t kind;
    compiler::VariableId variable;
  };

  void set_scalar(compiler::VariableId id, const ocblas_arg_t& arg);
  void bind_one(const ocblas_arg_t& arg);
  void bind_each(std::span<const ocblas_arg_t> args);
  void add_shapes();
  void relate_to(const Tensor& output);
  compiler::VariableId id_of(const Tensor& tensor) const;
  uint32_t tensors_at(uint64_t address) const;

  const Expression& expression_;
  std::vector<Position> positions_;
  std::vector<compiler::Binding> bindings_;
  /// Each variable has its scalar here, or its index in `tensors_`. The imaginary parts follow.
  std::vector<graph::Number> values_;
  std::vector<Tensor> tensors_;
  std::vector<graph::Structure> structures_;
  graph::Sizes sizes_;
  /// Each output is paired with what `tensors_at` gave for its address.
  std::vector<std::pair<const Tensor*, uint32_t>> outputs_;
};

}  // namespace ocblas::blas
