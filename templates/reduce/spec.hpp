#pragma once

#include <algorithm>
#include <string_view>

#include "templates/common/array.hpp"

/// These kernels compute a graph with reductions. A row is the elements that make one result,
/// whatever axes they lie along. A thread group shares a row, and each group has a slot in its
/// block.
namespace ocblas::templates::reduce {

/// This says how a thread group goes over its row.
enum class Form : uint8_t {
  /// The group loads the whole row, which stays in registers and is read once.
  held,
  /// The group loops over the row, once for each pass.
  looped,
  /// There is one pass, and each block takes a split of the row. The last to finish merges them.
  split,
};

constexpr std::string_view name_of(Form form) {
  constexpr std::array<std::string_view, 3> kNames{"held", "looped", "split"};
  return kNames[static_cast<size_t>(form)];
}

/// With a graph, this decides a kernel's text. It holds no size, pointer or scalar, and no padding.
struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  /// A thread group has this many threads in one block.
  uint16_t group_threads;
  /// A thread group spreads over this many blocks.
  uint8_t cluster_blocks = 1;
  /// ptxgen::Kernel explains this.
  uint8_t resident_blocks = 0;
  /// A thread takes this many vectors at a time.
  uint8_t vectors_per_thread = 1;
  uint8_t vector_length = 1;
  uint8_t kept_rank = 1;
  uint8_t reduced_rank = 1;
  uint8_t index_bits = 32;
  Form form = Form::held;
  /// If so, vectors lie along the first kept axis, and a slot has `vector_length` rows. Otherwise
  /// they lie along the first reduced axis.
  bool is_across : 1 = false;
  /// A row may start and end anywhere in an aligned vector of the largest array.
  bool is_ragged : 1 = false;
  /// This many of a thread's first vectors are known to be inside the row.
  uint8_t sure_vectors : 6 = 0;
  /// This has a bit for each of the first inputs that a block prefetches for a later block.
  uint8_t prefetched = 0;
  /// A `strided` array is accessed an element at a time.
  VectorLayouts layouts{};

  int slots() const { return block_threads / group_threads; }
  int rows_per_slot() const { return is_across ? vector_length : 1; }
  int whole_group() const { return group_threads * cluster_blocks; }
  /// Returns how many threads of a group are in one warp.
  int lanes() const {
    return std::clamp<int>(ptxgen::kWarpSize / (is_across ? slots() : 1), 1, group_threads);
  }
};

}  // namespace ocblas::templates::reduce
