#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "expressions/statements.hpp"
#include "oracle/formats.hpp"

/// A trial is an expression with all its arguments, kept on the host, to check the library against
/// the evaluator.
namespace ocblas::test {

using Shape = std::vector<int64_t>;

int64_t count_of(const Shape& shape);

/// Returns the offset of each element from the first, in row-major order.
std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides);

/// Returns true if the bits are the same or both are NaN, since a NaN's sign and payload are not
/// kept.
inline bool is_same_number(const Format& format, uint64_t a, uint64_t b) {
  return a == b ||
         (format.is_float() && std::isnan(format.decode(a)) && std::isnan(format.decode(b)));
}

/// A Layout says how a view is cut from a dense array.
struct Layout {
  /// This lists the axes from slowest to fastest. Empty means row-major.
  std::vector<size_t> order{};
  /// Each axis has a step, where 0 repeats one element. Empty means that all are 1.
  Shape steps{};
  /// So many elements are skipped after each row.
  int64_t padding = 0;
  /// This counts elements.
  int64_t misalignment = 0;
};

inline const Layout kTransposed{.order = {1, 0}};

struct HostTensor {
  Format format;
  size_t memory;
  /// This counts elements.
  int64_t first;
  Shape shape;
  Shape strides;
};

/// A Value is one element or scalar.
struct Value {
  /// Literals and by-value scalars have no type.
  std::optional<ocblas_dtype_t> dtype;
  bool is_real;
  double real = 0;
  int64_t whole = 0;
  bool is_literal = false;
  /// This marks an untyped real that a tensor went into. Its dtype is f64.
  bool is_untyped = false;
  /// This marks a scalar that a comparison gave.
  bool is_truth = false;
  /// This is what f32 arithmetic gives, where the rules let that serve.
  std::optional<float> in_f32{};
  /// This is the span of 0 and the integer scalars of a `where`.
  std::pair<int64_t, int64_t> choices{};
  /// This bounds how far the device's value may lie from this one. It is infinite if that is
  /// unknown.
  double error = 0;
};

struct Trial {
  explicit Trial(uint64_t seed) : engine(seed) {}

  /// Adds a tensor in random memory of its own. Guards before and after it show a stray store, and
  /// without them the simulator and compute-sanitizer see a stray load.
  void add_tensor(const std::string& name, const Format& format, const Shape& shape,
                  const Layout& layout, bool has_guards);

  /// Gives a tensor integers near `centre`, whose sums are exact in any order. Each step away from
  /// it is half as likely, so a row of any length has its extremes anywhere, and often twice.
  void make_small(const std::string& name, int centre);

  /// Sets an element of a tensor, where `index` counts in row-major order.
  void set_element(const std::string& name, int64_t index, double value);

  std::mt19937_64 engine;
  std::vector<Statement> statements;
  std::map<std::string, HostTensor> tensors;
  std::map<std::string, Value> scalars;
  std::vector<Bits> memories;
};

struct NamedTensor {
  std::string name;
  Format format;
  Shape shape;
  Layout layout{};
};

/// Returns a trial of small integers, with guards around the outputs.
Trial trial_of(std::string_view text, const std::vector<NamedTensor>& tensors, int centre = 0);

/// Runs the trial on the device and in the evaluator, and compares every element of every memory.
/// Returns the first difference with all that led to it, or nothing.
std::string first_difference(ocblas_handle_t handle, const Trial& trial);

}  // namespace ocblas::test
