#pragma once

#include "ptxgen/ir/kernel.hpp"
#include "templates/dtype.hpp"

/// Kernels of one thread, for rotations whose numbers are in device memory.
namespace ocblas::templates::givens {

enum class Routine : uint8_t { rotg, rotmg };

struct Spec {
  /// No other family's key starts so.
  uint64_t family = ~uint64_t{0};
  uint32_t sm;
  Routine routine;
  DType dtype;
  uint16_t unused = 0;
};

/// The kernel takes the routine's pointers, in their order.
ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::givens
