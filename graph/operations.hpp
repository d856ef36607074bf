#pragma once

#include <array>
#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace ocblas::graph {

/// Up to three argument names.
class Names {
 public:
  static constexpr size_t kCapacity = 3;

  constexpr Names() = default;
  constexpr Names(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) names_.at(size_++) = name;
  }
  constexpr size_t size() const { return size_; }
  constexpr std::string_view operator[](size_t i) const { return names_[i]; }
  constexpr const std::string_view* begin() const { return names_.data(); }
  constexpr const std::string_view* end() const { return names_.data() + size_; }

 private:
  std::array<std::string_view, kCapacity> names_{};
  size_t size_ = 0;
};

enum class ScalarRule : uint8_t {
  any,
  ordered,  ///< the first must not exceed the second
  stored,   ///< it is the result itself, and so must be rounded only once
  i32,      ///< whatever the arrays' type
};

/// A row of the one table of elementwise operations.
struct Operation {
  std::string_view name;
  Names arrays;
  Names scalars;
  DTypeSet dtypes;
  /// Takes the arrays' elements and then the scalars.
  Term (*define)(std::span<const Term> arguments);
  std::string_view summary;
  ScalarRule scalar_rule = ScalarRule::any;
  bool is_cast = false;  ///< only a cast stores another type than it reads

  DType scalar_dtype(DType dtype) const {
    return scalar_rule == ScalarRule::i32 ? DType::i32 : dtype;
  }
};

inline constexpr std::string_view kOutputName = "out";

std::span<const Operation> all_operations();

/// Null if there is none of that name.
const Operation* find_operation(std::string_view name);

/// The graph that stores, as `result`, the operation of arrays of `dtype`.
Graph graph_of(const Operation& operation, DType dtype, DType result);

}  // namespace ocblas::graph
