#pragma once

#include <algorithm>
#include <string_view>

#include "templates/common/array.hpp"

/// Kernels for a graph with reductions. A row is the elements that make one result, whatever axes
/// they lie along. A team of threads shares a row, and each team has a slot in its block.
namespace ocblas::templates::reduce {

/// How a team goes over its row.
enum class Form : uint8_t {
  held,    ///< in one go, so it stays in registers and is read once
  looped,  ///< in a loop, once for each sweep
  split,   ///< one sweep, with a part of the row for each block; the last to finish merges them
};

constexpr std::string_view name_of(Form form) {
  constexpr std::array<std::string_view, 3> kNames{"held", "looped", "split"};
  return kNames[static_cast<size_t>(form)];
}

/// With a graph, all that decides a kernel's text. It holds no size, pointer or scalar, and no
/// padding.
struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  uint16_t group_threads;          ///< in one block
  uint8_t cluster_blocks = 1;      ///< that a team spreads over
  uint8_t resident_blocks = 0;     ///< see ptxgen::Kernel
  uint8_t vectors_per_thread = 1;  ///< at a time
  uint8_t vector_length = 1;
  uint8_t kept_rank = 1;
  uint8_t reduced_rank = 1;
  uint8_t index_bits = 32;
  Form form = Form::held;
  /// Runs lie along the first kept axis, so a slot has `vector_length` rows. Otherwise they lie
  /// along the first reduced one.
  bool is_across : 1 = false;
  /// A row may start and end anywhere in an aligned run of the largest array.
  bool is_ragged : 1 = false;
  uint8_t sure_vectors : 6 = 0;  ///< a thread's first so many are known to be inside the row
  /// A bit for each of the first inputs that a block brings into the cache for a later one.
  uint8_t prefetched = 0;
  VectorLayouts layouts{};  ///< one that lies `across` is accessed an element at a time

  int slots() const { return block_threads / group_threads; }
  int rows_per_slot() const { return is_across ? vector_length : 1; }
  int whole_group() const { return group_threads * cluster_blocks; }
  /// Of a team, in one warp.
  int lanes() const {
    return std::clamp<int>(ptxgen::kWarpSize / (is_across ? slots() : 1), 1, group_threads);
  }
};

}  // namespace ocblas::templates::reduce
