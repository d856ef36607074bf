#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

/// Calls the CUDA driver as any other program would, and throws if that fails. The driver is not
/// linked, so the tests still start on a machine without one.
#define CU(function, ...) \
  ocblas::test::call_driver<decltype(&function)>(OCBLAS_SYMBOL(function), __VA_ARGS__)
#define OCBLAS_SYMBOL(function) #function

namespace ocblas::test {

template <class Function, class... Arguments>
void call_driver(const char* symbol, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) throw std::runtime_error(std::string(symbol) + " was not found");
  const CUresult result = reinterpret_cast<Function>(function)(arguments...);
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error(std::string(symbol) + " gave " + std::to_string(result));
  }
}

}  // namespace ocblas::test
