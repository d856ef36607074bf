#pragma once

#include <array>

#include "oracle/worst.hpp"

/// This is the GPU's part of an exhaustive check: it makes the inputs, and judges the results
/// against CUDA's double-precision math library. Both work on the default stream.
namespace ocblas::test {

/// A Slice is `count` consecutive cases from `first`. A case's number holds the bits of its first
/// `swept` inputs, lowest first. Any further input is `fixed`.
struct Slice {
  Problem problem;
  int swept;
  uint64_t fixed;
  uint64_t first;
  uint32_t count;

  OCBLAS_ANYWHERE uint64_t input(uint64_t position, int array) const {
    if (array >= swept) return fixed;
    return (first + position) >> (8 * problem.from.bytes * array) & problem.from.mask();
  }
};

void write_inputs(const Slice& slice, int array, void* memory);

/// Judges our results and, unless they are null, the peer's.
std::array<Worst, 2> judge_on_gpu(const Slice& slice, int arrays, const void* ours,
                                  const void* theirs);

}  // namespace ocblas::test
