#pragma once

#include <bit>
#include <optional>
#include <span>
#include <vector>

#include "compiler/frontend/ast.hpp"

namespace ocblas::blas {

/// Finds a variable by its name. Names are a few letters long, so calling strlen, a hash function
/// and memcmp for each argument would be a tenth of what a warm run may cost.
class NameTable {
 public:
  using VariableId = compiler::VariableId;

  /// The table points into the variables, so they must outlive it.
  explicit NameTable(std::span<const compiler::Variable> variables)
      : slots_(std::bit_ceil(4 * variables.size())) {
    for (size_t id = 0; id < variables.size(); ++id) {
      const char* name = variables[id].name.c_str();
      slots_[place_of(name)] = {name, static_cast<VariableId>(id)};
    }
  }

  std::optional<VariableId> find(const char* name) const {
    const Slot& slot = slots_[place_of(name)];
    return slot.name == nullptr ? std::nullopt : std::optional(slot.id);
  }

  static bool are_equal(const char* a, const char* b) {
    for (; *a == *b; ++a, ++b) {
      if (*a == '\0') return true;
    }
    return false;
  }

 private:
  struct Slot {
    const char* name = nullptr;
    VariableId id = 0;
  };

  /// Returns the name's slot, or the empty one that it would take.
  size_t place_of(const char* name) const {
    uint64_t hash = 0;
    for (const char* c = name; *c != '\0'; ++c)
      hash = (hash + static_cast<uint8_t>(*c)) * 0x9E3779B97F4A7C15;
    const size_t mask = slots_.size() - 1;
    size_t place = (hash >> 40) & mask;
    while (slots_[place].name != nullptr && !are_equal(slots_[place].name, name))
      place = (place + 1) & mask;
    return place;
  }

  std::vector<Slot> slots_;
};

}  // namespace ocblas::blas
