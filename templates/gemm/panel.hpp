#pragma once

#include "templates/gemm/work.hpp"

namespace ocblas::templates::gemm {

/// One step of one factor in shared memory: `side` lines of m or n, by tile_k.
struct Panel {
  /// 0 for A, and then the Bs.
  Panel(const Spec& spec, size_t factor);

  /// In bytes.
  int offset(int line, int k) const { return line * line_step + k * k_step; }
  ptxgen::Value offset(ptxgen::Value line, ptxgen::Value k) const {
    return line * line_step + k * k_step;
  }

  int side;
  bool is_transposed;  ///< it lies along its lines there, as the FMA core always needs
  int line_step;
  int k_step;
  int bytes;
};

/// A block's threads copy a factor into panels, with zeros for what lies outside it.
class PanelLoader {
 public:
  PanelLoader(const Spec& spec, size_t factor, const Array& array, const Item& item,
              ptxgen::Value k);

  /// This thread's first element in the item's first step, and in the step after one.
  ptxgen::Value first_source() const;
  ptxgen::Value next_source(ptxgen::Value source) const;

  /// The item's panels before this step are all inside the factor.
  ptxgen::Value whole_steps() const;
  void load_whole(ptxgen::Value panel, ptxgen::Value source) const {
    copy(panel, source, std::nullopt);
  }
  /// Slower, for any step. One past the item's end reads nothing.
  void load(ptxgen::Value panel, ptxgen::Value source, ptxgen::Value step) const;

 private:
  /// The axis that neighbouring threads go along, or the other.
  struct Direction {
    int size;  ///< in the panel
    int span;  ///< the elements that the threads cover at once
    int shared_step;
    ptxgen::Value own;  ///< this thread's first element
    ptxgen::Value global_step;
  };

  struct Copy {
    ptxgen::Value to;
    ptxgen::Value from;
    std::optional<ptxgen::Value> bytes;  ///< that are inside the factor, unless all are
  };

  std::array<Direction, 2> directions(const Spec& spec, const Panel& panel,
                                      const Array& array) const;
  /// `k_left` counts the step's elements that are inside the factor, in s32, unless the whole panel
  /// is.
  void copy(ptxgen::Value panel, ptxgen::Value source, std::optional<ptxgen::Value> k_left) const;
  void perform(std::span<const Copy> copies) const;

  ptxgen::Builder& builder_;
  const Item& item_;
  ptxgen::Value k_;
  bool is_transposed_;
  int element_bytes_;
  bool has_runs_;
  int length_;  ///< of one copy
  int tile_k_;
  ptxgen::Value lines_;
  ptxgen::Value corner_;
  std::array<Direction, 2> ways_;
};

}  // namespace ocblas::templates::gemm
