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
  bool is_turned;  ///< it lies along its lines there, as the FMA core always needs
  int line_step;
  int k_step;
  int bytes;
};

/// A block's threads copy a factor into panels, with zeros for what lies outside it.
class PanelLoader {
 public:
  PanelLoader(const Spec& spec, size_t factor, const Array& array, const Item& item);

  /// `k_left` counts the step's elements that are inside the factor, in s32.
  void load(ptxgen::Value panel, ptxgen::Value step, ptxgen::Value k_left) const;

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
    ptxgen::Value bytes;  ///< that are inside the factor
  };

  std::array<Direction, 2> directions(const Spec& spec, const Panel& panel,
                                      const Array& array) const;
  void perform(std::span<const Copy> copies) const;

  ptxgen::Builder& builder_;
  bool is_turned_;
  int element_bytes_;
  int length_;  ///< of one copy
  int tile_k_;
  ptxgen::Value lines_;
  ptxgen::Value corner_;
  std::array<Direction, 2> ways_;
};

}  // namespace ocblas::templates::gemm
