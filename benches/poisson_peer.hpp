#pragma once

#include <cstdint>

struct CUstream_st;

/// What conjugate gradients on cuBLAS calls must write by hand.
namespace ocblas::bench {

/// q = A p, for dense squares with zeros around them.
void apply_stencil(int side, const double* p, double* q, CUstream_st* stream);

/// On the device.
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
