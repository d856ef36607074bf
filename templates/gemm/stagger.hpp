#pragma once

#include "templates/gemm/work.hpp"

namespace ocblas::templates::gemm {

/// Holds the last warpgroup back from an item's last steps until the first has issued its own. Each
/// one's epilogue then runs while the other multiplies. They draw level again as the ring refills.
class Stagger {
 public:
  Stagger(ptxgen::Builder& builder, const Spec& spec)
      : builder_(builder), spec_(spec), mbarrier_(builder.shared_memory(8)) {}

  /// For one thread, before the mbarriers are published.
  void set_up() const;
  /// For every warp that multiplies. `parity` is that of the items that it has done.
  void before_step(const Item& item, ptxgen::Value warp, ptxgen::Value step,
                   ptxgen::Value parity) const;
  void after_steps(ptxgen::Value warp) const;

 private:
  bool is_used() const;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  ptxgen::Value mbarrier_;
};

}  // namespace ocblas::templates::gemm
