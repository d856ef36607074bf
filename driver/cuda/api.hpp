#pragma once

#include <dlfcn.h>

#include <string>

#include "driver/cuda/abi.hpp"

/// This file loads the CUDA driver at run time, and calls its functions.
namespace ocblas::driver::cuda {

template <class... Parameters>
struct Function {
  const char* symbol;
  Result (*address)(Parameters...) = nullptr;

  Result operator()(Parameters... arguments) const { return address(arguments...); }

  /// Returns false if the library lacks the symbol.
  bool resolve(void* library) {
    address = reinterpret_cast<decltype(address)>(dlsym(library, symbol));
    return address != nullptr;
  }
};

/// This holds the driver's functions, which are found with dlopen.
struct Api {
#define OCBLAS_DECLARE(name, symbol, ...) Function<__VA_ARGS__> name{#symbol};
  OCBLAS_CUDA_FUNCTIONS(OCBLAS_DECLARE)
#undef OCBLAS_DECLARE

  /// Opens a driver library. Throws DeviceError, with what to do, if it cannot be used.
  static Api load(const char* library);
  /// Returns the system's driver, initialized. After a failure, the next call tries again.
  static const Api& start();

  /// Calls the function, and throws DeviceError if it fails.
  template <class... Parameters, class... Arguments>
  void call(const Function<Parameters...>& function, Arguments... arguments) const {
    const Result result = function(arguments...);
    if (result != kSuccess) fail(function.symbol, result);
  }

  [[noreturn]] void fail(const char* symbol, Result result) const;
  /// Returns an attribute of the current context's device.
  int attribute(int which) const;
  /// Returns the GPU's own compute capability, as 10 * major + minor.
  int sm() const;
  /// Returns text such as "CUDA_ERROR_OUT_OF_MEMORY (out of memory)".
  std::string describe(Result result) const;
};

/// Returns "12.4" for 12040.
std::string version_name(int cuda_version);

}  // namespace ocblas::driver::cuda
