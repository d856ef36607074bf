#pragma once

#include <span>

#include "graph/view.hpp"
#include "templates/common/vocabulary.hpp"

namespace ocblas::templates {

/// The indices that a kernel runs over, in as few axes as its operands allow. Axes are ordered and
/// directed so that the leading operand goes up through memory; axis 0 is its fastest.
struct Space {
  static constexpr size_t kMaxOperands = 64;

  struct Operand {
    uint64_t address;
    int bytes;  ///< of an element
    std::array<int64_t, kMaxRank> strides;
  };

  /// All views must broadcast to `lead`, which is not empty and has no element twice.
  Space(const View& lead, std::span<const View* const> views);

  std::span<const Operand> operands() const { return {storage.data(), operand_count}; }
  int64_t count() const;
  /// Whether an index, or an operand's offset in elements, may not fit 31 bits.
  bool is_wide() const;

  size_t rank = 0;  ///< at least 1
  std::array<int64_t, kMaxRank> sizes;
  size_t operand_count;
  std::array<Operand, kMaxOperands> storage;
};

/// Fewer ranks make fewer kernels, and a spare axis costs little.
constexpr uint8_t kernel_rank(size_t rank) {
  return static_cast<uint8_t>(rank <= 4 ? rank : kMaxRank);
}

}  // namespace ocblas::templates
