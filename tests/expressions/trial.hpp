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

/// An expression with all its arguments, kept on the host, to hold the library to the evaluator.
namespace ocblas::test {

using Shape = std::vector<int64_t>;

int64_t count_of(const Shape& shape);

/// Of each element in row-major order, from the first.
std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides);

/// The same bits, or both NaN: a NaN's sign and payload are not kept.
inline bool is_same_number(const Format& format, uint64_t a, uint64_t b) {
  return a == b ||
         (format.is_float() && std::isnan(format.decode(a)) && std::isnan(format.decode(b)));
}

/// How a view is cut from a dense array.
struct Layout {
  std::vector<size_t> order{};  ///< the axes from slowest to fastest; row-major if empty
  Shape steps{};                ///< for each axis; 0 repeats one element; all 1 if empty
  int64_t padding = 0;          ///< elements after each row
  int64_t misalignment = 0;     ///< in elements
};

inline const Layout kTransposed{.order = {1, 0}};

struct HostTensor {
  Format format;
  size_t memory;
  int64_t first;  ///< in elements
  Shape shape;
  Shape strides;
};

/// One element or scalar.
struct Value {
  std::optional<ocblas_dtype_t> dtype;  ///< literals and by-value scalars have none
  bool is_real;
  double real = 0;
  int64_t whole = 0;
  bool is_literal = false;
  bool is_untyped = false;        ///< an untyped real that a tensor went into; its dtype is f64
  bool is_truth = false;          ///< a scalar that a comparison gave
  std::optional<float> in_f32{};  ///< what f32 arithmetic gives, where the rules let that serve
  std::pair<int64_t, int64_t> choices{};  ///< the span of 0 and the integer scalars of a `where`
  double error = 0;  ///< how far the device's may lie from it; infinite if that is unknown
};

struct Trial {
  explicit Trial(uint64_t seed) : engine(seed) {}

  /// In random memory of its own. Guards before and after it show a stray store, and without them
  /// the simulator and compute-sanitizer see a stray load.
  void add_tensor(const std::string& name, const Format& format, const Shape& shape,
                  const Layout& layout, bool has_guards);

  /// Gives a tensor integers near `centre`, whose sums are exact in any order. Each step away from
  /// it is half as likely, so a row of any length has its extremes anywhere, and often twice.
  void make_small(const std::string& name, int centre);

  /// Of a tensor, counted in row-major order.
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

/// Of small integers, with guards round the outputs.
Trial trial_of(std::string_view text, const std::vector<NamedTensor>& tensors, int centre = 0);

/// Runs it on the device and in the evaluator, and compares every element of every memory. Gives
/// the first difference with all that led to it, or nothing.
std::string first_difference(ocblas_handle_t handle, const Trial& trial);

}  // namespace ocblas::test
