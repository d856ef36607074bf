#pragma once

#include <cstdint>

struct CUstream_st;

/// These are the kernels that conjugate gradients on cuBLAS calls must write by hand.
namespace ocblas::bench {

/// Computes q = A p, for dense squares with zeros around them.
void apply_stencil(int side, const double* p, double* q, CUstream_st* stream);

/// These live on the device.
struct CgScalars {
  double rr;
  double next_rr;
  double pq;
  double alpha;
  double minus_alpha;
  double beta;
  double one;
};

void update_alpha(CgScalars* scalars, CUstream_st* stream);
void update_beta(CgScalars* scalars, CUstream_st* stream);

}  // namespace ocblas::bench
