#pragma once

#include <memory>

#include "templates/gemm/window.hpp"

namespace ocblas::templates::gemm {

/// How a warp multiplies its part of a tile, from panels.
class Multiplier {
 public:
  virtual ~Multiplier() = default;

  /// Of this thread's first sum, in the warp's part.
  virtual ptxgen::Value row() const = 0;
  virtual ptxgen::Value column() const = 0;
  virtual std::vector<Patch> patches() const = 0;

  /// A step is multiplied in at least two slices along k.
  virtual int slices() const = 0;
  /// This thread's registers of A and then of the Bs. `panels` has the address of the warp's first
  /// line in each one's panel.
  virtual Values load(const Values& panels, int slice) const = 0;
  virtual void add(const Values& loaded, Values& sums) const = 0;
};

/// For the cores `fma` and `warp`.
std::unique_ptr<Multiplier> make_multiplier(ptxgen::Builder& builder, const Spec& spec);

}  // namespace ocblas::templates::gemm
