#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/gemm/planning/tiling.hpp"
#include "templates/kernel_launch.hpp"

/// This file plans the launch of a product, and packs its arguments.
namespace ocblas::templates::gemm {

ProblemSize sizes_of(const Layout& layout);

/// Returns true if a reduction beats every core, which needs a result of one row or one column.
bool is_faster_as_reduction(const Layout& layout);

/// Returns what the debug log says of a problem.
std::string summary_of(const ProblemSize& sizes, DType dtype);

/// A plan says how to launch a product.
class Plan {
 public:
  Plan(const Problem& problem, const Hardware& hardware);

  const Spec& spec() const { return tiling_.spec; }
  /// The result may be more than a grid can have.
  int64_t blocks() const;
  size_t partial_bytes() const { return static_cast<size_t>(tiling_.partial_bytes()); }
  /// Returns the index among the problem's views of one of the kernel's arrays.
  size_t view_of(size_t array) const { return layout_.matrix(array).view; }
  const Tiling& tiling() const { return tiling_; }
  const ProblemSize& sizes() const { return sizes_; }
  std::string summary() const;

  /// Packs the arguments, but leaves the tensor maps, the scratch and the scalars to the caller.
  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types,
             std::vector<MapArgument>& maps) const;

 private:
  Layout::Mapping mapping_of(size_t array) const;
  int64_t band_height() const;
  /// Returns how many clusters a persistent kernel has.
  int64_t clusters() const;

  Hardware hardware_;
  size_t first_output_;
  Layout layout_;
  ProblemSize sizes_;
  Tiling tiling_;
};

}  // namespace ocblas::templates::gemm
