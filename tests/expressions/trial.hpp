#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "support/formats.hpp"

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

/// An operator or function with its operands, or else a name or a literal.
struct Tree {
  std::string word;
  std::vector<Tree> operands{};
};

struct Statement {
  std::string target;
  Tree value;
};

/// With no more brackets than Python needs.
std::string text_of(const std::vector<Statement>& statements);

/// How a view is cut from a dense array.
struct Layout {
  std::vector<size_t> order{};  ///< the axes from slowest to fastest; row-major if empty
  Shape steps{};                ///< for each axis; 0 repeats one element; all 1 if empty
  int64_t padding = 0;          ///< elements after each row
  int64_t misalignment = 0;     ///< in elements
};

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
  std::optional<double> unrounded{};  ///< of a choice between scalars
};

struct Trial {
  explicit Trial(uint64_t seed) : engine(seed) {}

  /// In random memory of its own. Guards before and after it show a stray store, and without them
  /// the simulator and compute-sanitizer see a stray load.
  void add_tensor(const std::string& name, const Format& format, const Shape& shape,
                  const Layout& layout, bool has_guards);

  std::mt19937_64 engine;
  std::vector<Statement> statements;
  std::map<std::string, HostTensor> tensors;
  std::map<std::string, Value> scalars;
  std::vector<Bits> memories;
};

/// Runs it on the device and in the evaluator, and compares every element of every memory. Gives
/// the first difference with all that led to it, or nothing.
std::string first_difference(ocblas_handle_t handle, const Trial& trial);

}  // namespace ocblas::test
