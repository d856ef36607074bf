#pragma once

#include "blas/checks/checks.hpp"
#include "graph/band_view.hpp"

/// These check the operands of a BLAS routine by exactly the elements that it references. A failed
/// check throws Refusal.
namespace ocblas::blas {

/// Kernels index structured matrices and lists in 31 bits, and a tile may start past the end.
inline constexpr int64_t kMaxOrder = (int64_t{1} << 31) - 1025;

/// Refuses a size that is negative or past kMaxOrder.
void check_order(std::string_view name, int64_t size);

/// A region that is empty is not looked at.
struct Region {
  /// `data` is the lowest address, whatever the increment's sign.
  static Region vector(std::string_view name, graph::DType dtype, int64_t n, const void* data,
                       int64_t increment, driver::Access access);
  static Region list(std::string_view name, const void* data, int64_t entries);

  std::string_view name;
  graph::BandView view{};
  driver::Access access = driver::Access::read;
  bool is_list = false;
};

/// Checks that kernels may access each region, and that one which is written shares no element with
/// another.
void check_regions(const Call& call, std::span<const Region> regions);

void check_apart_from(const Workspace& workspace, std::span<const Region> regions);

/// Refuses the matrices of a list if they could not fit in any memory.
void check_listed_size(std::string_view name, const graph::BandView& matrix);

}  // namespace ocblas::blas
