#pragma once

#include <span>

#include "graph/view.hpp"
#include "templates/common/vocabulary.hpp"

namespace ocblas::templates {

/// This is a kernel's iteration space, in as few axes as its operands allow. Axes are ordered and
/// directed so that the leading operand goes up through memory; axis 0 is its fastest.
struct Space {
  static constexpr size_t kMaxOperands = 64;

  struct Operand {
    uint64_t address;
    /// This is the size of one element.
    int bytes;
    std::array<int64_t, kMaxRank> strides;
  };

  /// All views must broadcast to `lead`, which is not empty and has no element twice.
  Space(const View& lead, std::span<const View* const> views);

  std::span<const Operand> operands() const { return {storage.data(), operand_count}; }
  int64_t count() const;
  /// Returns true if an index, or an operand's offset in elements, may not fit 31 bits.
  bool is_wide() const;

  /// The rank is at least 1 after construction.
  size_t rank = 0;
  std::array<int64_t, kMaxRank> sizes;
  size_t operand_count;
  std::array<Operand, kMaxOperands> storage;
};

/// Rounds a high rank up, because fewer ranks make fewer kernels and a spare axis costs little.
constexpr uint8_t kernel_rank(size_t rank) {
  return static_cast<uint8_t>(rank <= 4 ? rank : kMaxRank);
}

}  // namespace ocblas::templates
