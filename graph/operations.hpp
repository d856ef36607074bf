#pragma once

#include <array>
#include <span>
#include <string_view>

#include "graph/graph.hpp"

/// This file gives access to the table of elementwise operations.
namespace ocblas::graph {

/// This holds up to three argument names.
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
  /// The first scalar must not exceed the second.
  ordered,
  /// The scalar is the result itself, and so must be rounded only once.
  stored,
  /// The scalar is an i32, whatever the arrays' type.
  i32,
};

/// This is a row of the table of elementwise operations in operations.def.
struct Operation {
  std::string_view name;
  Names arrays;
  Names scalars;
  DTypeSet dtypes;
  /// This takes the arrays' elements and then the scalars.
  Term (*define)(std::span<const Term> arguments);
  std::string_view summary;
  ScalarRule scalar_rule = ScalarRule::any;
  /// Only a cast stores another type than it reads.
  bool is_cast = false;

  DType scalar_dtype(DType dtype) const {
    return scalar_rule == ScalarRule::i32 ? DType::i32 : dtype;
  }
};

inline constexpr std::string_view kOutputName = "out";

std::span<const Operation> all_operations();

/// Returns null if no operation has that name.
const Operation* find_operation(std::string_view name);

/// Returns the graph that applies the operation to arrays of `dtype`, and stores it as `result`.
Graph graph_of(const Operation& operation, DType dtype, DType result);

}  // namespace ocblas::graph
