#include <cub/device/device_transform.cuh>
#include <stdexcept>

#include "cub_peer.hpp"

namespace ocblas::bench {

struct Relu {
  __device__ float operator()(float x) const { return x <= 0 ? 0.0F : x; }
};

void cub_relu(int64_t n, const float* in, float* out, CUstream_st* stream) {
  const cudaError_t result = cub::DeviceTransform::Transform(in, out, n, Relu{}, stream);
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

}  // namespace ocblas::bench
