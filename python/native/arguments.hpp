#pragma once

#include <span>
#include <vector>

#include "program.hpp"
#include "streams.hpp"

/// This file turns one call's Python values into the library's arguments.
namespace ocblas::python {

class Arguments {
 public:
  /// Reads the dictionary `values`, and allocates the results that it lacks.
  Arguments(Program& program, nb::handle values);

  std::span<const ocblas_arg_t> args() const { return args_; }
  std::span<const Operand> operands() const { return operands_; }
  const Origins& origins() const { return origins_; }
  /// Returns null if no array is of that framework.
  const Operand* first_of(const Framework* framework) const;

  /// Refuses new results that a graph's launches could not write again.
  void check_results_can_change() const;
  void note_writes() const;
  nb::object results(bool is_single) const;

 private:
  void bind(nb::handle name, nb::handle value);
  void bind_array(const ocblas_variable_t& variable, nb::handle array, const Framework& framework);
  void allocate_results();
  /// `name` is the program's own text, and is compared by its address.
  const Operand* find(const char* name) const;

  Program& program_;
  /// The arguments point into this list, so it never grows past what was reserved.
  std::vector<Operand> operands_;
  std::vector<ocblas_arg_t> args_;
  /// The caller gave so many of the operands, and the rest are new.
  size_t given_ = 0;
  /// New results are of this one's kind.
  const Operand* like_ = nullptr;
  Origins origins_;
};

}  // namespace ocblas::python
