#pragma once

#include <array>
#include <span>
#include <string_view>

#include "templates/graph.hpp"

namespace ocblas::templates {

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

/// A row of the one table of elementwise operations.
struct Operation {
  std::string_view name;
  Names arrays;
  Names scalars;
  DTypeSet dtypes;
  /// Takes the arrays' elements and then the scalars.
  Term (*define)(std::span<const Term> arguments);
  std::string_view summary;
};

inline constexpr std::string_view kOutputName = "out";

std::span<const Operation> all_operations();

/// Null if there is none of that name.
const Operation* find_operation(std::string_view name);

/// The graph that stores the operation of arrays of `dtype`.
Graph graph_of(const Operation& operation, DType dtype);

}  // namespace ocblas::templates
