#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework.hpp"
#include "ocblas/expr.hpp"

/// A program is an expression with the names that a call returns. It is thread-safe under the GIL.
namespace ocblas::python {

class Program {
 public:
  /// A bare value is assigned to `bare_name`.
  Program(const std::string& source, const std::optional<std::string>& cuda_functions,
          const std::string& bare_name);

  std::span<const ocblas_variable_t> variables() const { return variables_; }
  bool has_views() const { return has_views_; }
  /// A call allocates those of `returns` that it is not given.
  void set_results(const std::vector<std::string>& returns, bool is_single);
  /// A call is refused if one of `quotients` is an integer, or if the first name of an update
  /// cannot take the second's place.
  void set_checks(const std::vector<std::string>& quotients,
                  const std::vector<std::pair<std::string, std::string>>& updates);

  /// These take a dictionary from names to arrays and numbers. `run` returns the one result or a
  /// tuple of them, or None if there are none.
  nb::object run(nb::handle values);
  Explanation explain(nb::handle values);

  /// Returns the layout of each name that is returned. The result stays valid while it is held.
  std::shared_ptr<const std::vector<Layout>> infer(std::span<const ocblas_arg_t> args);

  /// Throws if the expression has no such name.
  const ocblas_variable_t& variable(nb::handle name) const;
  std::span<const char* const> returns() const { return returns_; }

 private:
  struct Destroy {
    void operator()(ocblas_expr_t expr) const { ocblas_expr_destroy(expr); }
  };

  /// The last call's layouts are kept with all that they depend on.
  struct Inferred {
    std::vector<int64_t> key;
    std::vector<Layout> layouts;
  };

  /// Returns the expression's own text of an assigned name.
  const char* assigned(const std::string& name) const;
  ocblas_tensor_t layout_of(const char* name, std::span<const ocblas_arg_t> args) const;
  void check_types(std::span<const ocblas_arg_t> args) const;

  std::unique_ptr<ocblas_expr, Destroy> expr_;
  std::span<const ocblas_variable_t> variables_;
  /// This maps each name to its place in `variables_`.
  nb::dict places_;
  std::vector<const char*> returns_;
  std::vector<const char*> quotients_;
  std::vector<std::pair<const char*, const char*>> updates_;
  bool is_single_ = false;
  bool has_views_ = false;
  std::shared_ptr<const Inferred> inferred_;
};

}  // namespace ocblas::python
