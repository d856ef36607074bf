#pragma once

#include <cstdint>

struct CUstream_st;

namespace ocblas::bench {

void cub_relu(int64_t n, const float* in, float* out, CUstream_st* stream);

}  // namespace ocblas::bench
