#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/kernel_launch.hpp"
#include "templates/tiny_gemm/spec.hpp"

namespace ocblas::templates::tiny_gemm {

/// Returns true if the problem is a batch of tiny matrices, and enough of them to be worth a kernel
/// for their size.
bool is_tiny_batch(const gemm::Problem& problem);

/// A plan says how to launch such a problem.
class Plan {
 public:
  Plan(const gemm::Problem& problem, const Hardware& hardware);

  const Spec& spec() const { return spec_; }
  const gemm::Layout& layout() const { return layout_; }
  int64_t block_matrices() const { return block_matrices_; }
  int64_t blocks() const { return divide_up(layout_.batch_count(), block_matrices_); }

  /// Packs the arguments, but leaves the scalars to the caller.
  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const;

 private:
  bool is_flat(const gemm::Layout::Matrix& matrix, size_t along) const;
  void describe_arrays(bool allows_flat);
  void describe_epilogue(bool allows_flat);
  /// Returns the bytes of shared memory for each of a block's matrices.
  int shared_bytes() const;
  /// Returns the number of matrices after which every flat array is aligned again.
  int aligned_matrices() const;

  gemm::Layout layout_;
  Spec spec_{};
  int64_t block_matrices_;
};

}  // namespace ocblas::templates::tiny_gemm
