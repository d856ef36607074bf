// This file sets up one call of any routine above level 1, with seeded operands.
#pragma once

#include <optional>
#include <random>

#include "routines/operand.hpp"

namespace ocblas::test {

struct Case {
  /// `given` has the flags, sizes and increments. A flag that it lacks is 0, and an increment 1.
  Case(const Routine& called, Arguments given);
  Case(std::string_view name, Arguments given) : Case(routine_named(name), std::move(given)) {}

  const Routine* routine;
  Arguments numbers;
  /// The output's type differs from the others only in the _ex forms.
  Type type;
  Type output_type;
  Complex alpha{0.75, -0.5};
  Complex beta{-1.25, 0.25};
  Placement placement = Placement::odd;
  ocblas_pointer_mode_t pointer_mode = OCBLAS_POINTER_MODE_HOST;
  /// trmm's C is its B.
  bool is_in_place = false;

  size_t batch() const { return routine->has("batch") ? static_cast<size_t>(numbers["batch"]) : 1; }
  Type type_of(const Parameter& parameter) const;
  std::string describe() const;
};

/// Operands hold numbers between -1 and 1, except that a solver's matrix is well conditioned, and
/// that all holds NaN which alpha or beta keeps from being read.
class Trial {
 public:
  explicit Trial(Case given);

  Operand& operator[](const std::string& name) { return operands_.at(name); }
  const Operand& operator[](const std::string& name) const { return operands_.at(name); }
  /// Returns "A" or "AP".
  std::string matrix_name() const { return routine().has("AP") ? "AP" : "A"; }
  /// Names the last array that is written.
  std::string output_name() const;

  const Case& setup() const { return case_; }
  const Routine& routine() const { return *case_.routine; }
  /// Returns alpha or beta as the routine gets it, if it has one.
  std::optional<Complex> scalar(const std::string& name) const;

  ocblas_status_t run() { return run(arguments); }
  ocblas_status_t run(const Arguments& others);

  /// Returns the bytes of every operand and its guards.
  std::vector<Bytes> snapshot() const;
  void restore() const;
  testing::AssertionResult has_written_nothing() const;
  testing::AssertionResult has_kept_its_inputs() const;

  Arguments arguments;
  int host_info = -99;

 private:
  void add_scalar(const Parameter& parameter);
  void add_operand(const Parameter& parameter);
  bool is_read(const std::string& array) const;
  Matrix values_for(const std::string& array);

  Case case_;
  testing::ScopedTrace trace_;
  std::mt19937 random_{1};
  std::map<std::string, Operand> operands_;
  std::map<std::string, Bytes> host_scalars_;
  std::vector<DeviceBytes> device_scalars_;
};

}  // namespace ocblas::test
