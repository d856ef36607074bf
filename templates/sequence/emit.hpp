#pragma once

#include "ptxgen/ir/kernel.hpp"
#include "templates/dtype.hpp"

/// Kernels of one thread, for the level 1 routines whose output has an increment of 0. Each step
/// reads what the one before it wrote, so the steps run in order, as in the reference BLAS.
namespace ocblas::templates::sequence {

enum class Routine : uint8_t { axpy, swap, rot, rotm };

/// Which vectors have an increment of 0. With `one_element` both do, and they are the same.
enum class Fixed : uint8_t { x, y, both, one_element };

struct Spec {
  /// No other family's key starts so.
  uint64_t family = ~uint64_t{1};
  uint32_t sm;
  Routine routine;
  DType dtype;
  Fixed fixed;
  bool scalars_on_device;
};

/// The kernel takes n, which is positive; the addresses of the first x and y; the bytes between the
/// elements of the vector that is not fixed; and the routine's scalars, or their addresses.
ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::sequence
