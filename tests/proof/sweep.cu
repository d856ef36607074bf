#include <cstring>
#include <stdexcept>

#include "proof/sweep.hpp"

namespace ocblas::test {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kBlocks = 8192;

/// For each set of results, this holds the worst finite and infinite error, as a float above a
/// position.
__device__ unsigned long long worst_found[2][2];

void require(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

__device__ uint64_t element(const void* memory, int bytes, uint32_t i) {
  if (bytes == 1) return static_cast<const uint8_t*>(memory)[i];
  if (bytes == 2) return static_cast<const uint16_t*>(memory)[i];
  return bytes == 4 ? static_cast<const uint32_t*>(memory)[i]
                    : static_cast<const uint64_t*>(memory)[i];
}

template <class Element>
__global__ void write_kernel(Slice slice, int array, void* memory) {
  for (uint32_t i = blockIdx.x * kThreads + threadIdx.x; i < slice.count; i += kBlocks * kThreads) {
    static_cast<Element*>(memory)[i] = static_cast<Element>(slice.input(i, array));
  }
}

__global__ void judge_kernel(Slice slice, const void* ours, const void* theirs) {
  unsigned long long worst[2][2] = {};
  for (uint32_t i = blockIdx.x * kThreads + threadIdx.x; i < slice.count; i += kBlocks * kThreads) {
    const Expected<double> expected(slice.problem, slice.input(i, 0), slice.input(i, 1),
                                    slice.input(i, 2));
#pragma unroll
    for (int set = 0; set < 2; ++set) {
      if (set == 1 && theirs == nullptr) break;
      const double error =
          expected.error(element(set == 0 ? ours : theirs, slice.problem.to.bytes, i), set == 0);
      // The error is rounded up, so that no excess is hidden. The position counts from 1, and 0 is
      // "none".
      const unsigned long long size = __float_as_uint(__double2float_ru(fmin(fabs(error), 1e38)));
      const unsigned long long found = size << 32 | (i + 1);
      if (isfinite(error)) {
        worst[set][0] = max(worst[set][0], found);
      } else {
        worst[set][1] = max(worst[set][1], found);
      }
    }
  }
  for (int set = 0; set < 2; ++set) {
    for (int kind = 0; kind < 2; ++kind) {
      if (worst[set][kind] > worst_found[set][kind])
        atomicMax(&worst_found[set][kind], worst[set][kind]);
    }
  }
}

}  // namespace

void write_inputs(const Slice& slice, int array, void* memory) {
  const int bytes = slice.problem.from.bytes;
  const auto kernel = bytes == 1   ? write_kernel<uint8_t>
                      : bytes == 2 ? write_kernel<uint16_t>
                                   : write_kernel<uint32_t>;
  kernel<<<kBlocks, kThreads>>>(slice, array, memory);
  require(cudaGetLastError());
}

std::array<Worst, 2> judge_on_gpu(const Slice& slice, int arrays, const void* ours,
                                  const void* theirs) {
  unsigned long long found[2][2] = {};
  require(cudaMemcpyToSymbol(worst_found, found, sizeof found));
  judge_kernel<<<kBlocks, kThreads>>>(slice, ours, theirs);
  require(cudaGetLastError());
  require(cudaMemcpyFromSymbol(found, worst_found, sizeof found));

  std::array<Worst, 2> worst;
  for (int set = 0; set < 2; ++set) {
    for (int kind = 0; kind < 2; ++kind) {
      if (found[set][kind] == 0) continue;
      const auto bits = static_cast<uint32_t>(found[set][kind] >> 32);
      float size = 0;
      std::memcpy(&size, &bits, sizeof size);
      Finding finding{kind == 0 ? size : kInfinity};
      for (int k = 0; k < arrays; ++k) {
        finding.inputs.push_back(slice.input(static_cast<uint32_t>(found[set][kind]) - 1, k));
      }
      worst[set].note(finding);
    }
  }
  return worst;
}

}  // namespace ocblas::test
