#include <stdexcept>

#include "poisson_peer.hpp"

namespace ocblas::bench {
namespace {

constexpr int kRowsPerThread = 4;
constexpr int kBlockThreads = 256;

/// A thread goes down a few rows, and keeps its column's values.
__global__ void stencil(int side, const double* __restrict__ p, double* __restrict__ q) {
  const int column = blockIdx.x * kBlockThreads + threadIdx.x;
  const int first = blockIdx.y * kRowsPerThread;
  if (column >= side) return;
  const auto at = [&](int i, int j) {
    return i >= 0 && i < side && j >= 0 && j < side ? p[i * side + j] : 0.0;
  };
  double own[kRowsPerThread + 2];
  for (int i = 0; i < kRowsPerThread + 2; ++i) own[i] = at(first + i - 1, column);
  for (int i = 0; i < kRowsPerThread; ++i) {
    const int row = first + i;
    const double value =
        4 * own[i + 1] - own[i] - own[i + 2] - at(row, column - 1) - at(row, column + 1);
    if (row < side) q[row * side + column] = value;
  }
}

__global__ void alpha_of(CgScalars* s) {
  s->alpha = s->pq > 0 ? s->rr / s->pq : 0;
  s->minus_alpha = -s->alpha;
}

__global__ void beta_of(CgScalars* s) {
  s->beta = s->rr > 0 ? s->next_rr / s->rr : 0;
  s->rr = s->next_rr;
}

void check_launch() {
  const cudaError_t result = cudaGetLastError();
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

}  // namespace

void apply_stencil(int side, const double* p, double* q, CUstream_st* stream) {
  const dim3 grid((side - 1) / kBlockThreads + 1, (side - 1) / kRowsPerThread + 1);
  stencil<<<grid, kBlockThreads, 0, stream>>>(side, p, q);
  check_launch();
}

void update_alpha(CgScalars* scalars, CUstream_st* stream) {
  alpha_of<<<1, 1, 0, stream>>>(scalars);
  check_launch();
}

void update_beta(CgScalars* scalars, CUstream_st* stream) {
  beta_of<<<1, 1, 0, stream>>>(scalars);
  check_launch();
}

}  // namespace ocblas::bench
