#pragma once

#include "templates/common/space.hpp"
#include "templates/hardware.hpp"
#include "templates/scan/spec.hpp"

namespace ocblas::templates::scan {

/// A plan says how to launch a cumsum.
class Plan {
 public:
  /// `views` are the graph's inputs and outputs, `lead` is its first output, and `cost` is cost_of
  /// it.
  Plan(std::span<const View* const> views, const View& lead, size_t axis, int cost,
       const Hardware& hardware);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const;

  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const;

 private:
  bool try_vectors(int length);
  bool is_wide() const;
  void choose_groups(const View& lead, int cost, const Hardware& hardware);
  int64_t row_vectors() const { return length_ / spec_.vector_length; }
  int64_t chunks() const { return divide_up(row_vectors(), spec_.chunk_vectors()); }

  std::span<const View* const> views_;
  size_t axis_;
  int64_t length_;
  Space kept_;
  Spec spec_{};
};

}  // namespace ocblas::templates::scan
