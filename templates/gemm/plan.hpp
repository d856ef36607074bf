#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/gemm/tiling.hpp"

namespace ocblas::templates::gemm {

Sizes sizes_of(const Layout& layout);

/// Whether a reduction beats every core. It can only where the result has one row or one column.
bool is_faster_as_sums(const Layout& layout);

/// The view to copy a factor to first, at address 0, if the fastest kernel cannot read it where it
/// lies and the product is large enough to repay the copy. `factor` counts the problem's views.
std::optional<View> repacked(const Problem& problem, size_t factor, const Hardware& hardware);

/// A tensor map among a kernel's first arguments, which needs its array's address.
struct MapArgument {
  size_t array;
  ptxgen::TensorMap map;
  uint64_t address = 0;  ///< that the arguments hold it for
};

/// With the spec, what a log says of a plan.
struct Summary {
  Sizes sizes;
  int64_t parts;
};

std::string describe(const Summary& summary, const Spec& spec);
std::string describe(const Sizes& sizes, DType dtype);

/// How to launch a product.
class Plan {
 public:
  Plan(const Problem& problem, const Hardware& hardware);

  const Spec& spec() const { return tiling_.spec; }
  /// Perhaps more than a grid can have.
  int64_t blocks() const;
  size_t record_bytes() const { return static_cast<size_t>(tiling_.record_bytes()); }
  /// The place in the problem of the kernel's array.
  size_t view_of(size_t array) const { return layout_.matrix(array).view; }
  Summary summary() const { return {sizes_, tiling_.parts}; }

  /// Leaves the maps, the scratch and the scalars to the caller.
  void write(KernelArguments& arguments, size_t scalars, std::vector<MapArgument>& maps) const;

 private:
  Layout::Mapping mapping_of(size_t array) const;
  int64_t band_height() const;

  Hardware hardware_;
  size_t first_output_;
  Layout layout_;
  Sizes sizes_;
  Tiling tiling_;
};

}  // namespace ocblas::templates::gemm
