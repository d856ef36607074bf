#pragma once

#include <dlfcn.h>

#include "driver/cuda/api.hpp"

namespace ocblas::bench {

/// Calls a driver function that the library itself has no use for. The arguments must have
/// exactly the types of its parameters.
template <class... Arguments>
void call_driver(const char* symbol, Arguments... arguments) {
  const driver::cuda::Api& api = driver::cuda::Api::start();
  driver::cuda::Function<Arguments...> function{symbol};
  function.address =
      reinterpret_cast<decltype(function.address)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol));
  api.call(function, arguments...);
}

inline double free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  call_driver("cuMemGetInfo_v2", &free, &total);
  return static_cast<double>(free);
}

}  // namespace ocblas::bench
