#pragma once

#include <memory>

#include "templates/gemm/arrays.hpp"

namespace ocblas::templates::gemm {

/// How a warp multiplies its part of a tile, from panels.
class Multiplier {
 public:
  virtual ~Multiplier() = default;

  /// Of this thread's first sum, in the warp's part.
  virtual ptxgen::Value row() const = 0;
  virtual ptxgen::Value column() const = 0;
  virtual std::vector<Patch> patches() const = 0;
  /// `panels` has the address of the warp's first line in A's panel, and in each B's.
  virtual void add_step(const Values& panels, Values& sums) const = 0;
};

/// For the cores `fma` and `warp`.
std::unique_ptr<Multiplier> make_multiplier(ptxgen::Builder& builder, const Spec& spec);

}  // namespace ocblas::templates::gemm
