#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace ocblas::test {

/// This loads cuBLAS as a peer. It is not linked, so programs still start on a machine without it.
class Cublas {
 public:
  static void* library() {
    static void* const opened = [] {
      void* newest = dlopen("libcublas.so.13", RTLD_NOW);
      return newest != nullptr ? newest : dlopen("libcublas.so.12", RTLD_NOW);
    }();
    return opened;
  }

  Cublas() { call("cublasCreate_v2", &handle_); }
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas() { reinterpret_cast<int (*)(void*)>(dlsym(library(), "cublasDestroy_v2"))(handle_); }

  /// Takes the arguments after the handle, which must have the very types that the function takes.
  template <class... Arguments>
  void operator()(const std::string& function, Arguments... arguments) const {
    call(function, handle_, arguments...);
  }

  /// Returns the same call with the function looked up once, for timing.
  template <class... Arguments>
  auto bind(const std::string& function, Arguments... arguments) const {
    return [=, this, address = dlsym(library(), function.c_str())] {
      call_at(address, function, handle_, arguments...);
    };
  }

 private:
  template <class... Arguments>
  static void call(const std::string& function, Arguments... arguments) {
    call_at(dlsym(library(), function.c_str()), function, arguments...);
  }

  template <class... Arguments>
  static void call_at(void* address, const std::string& function, Arguments... arguments) {
    const int status =
        address == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
    if (status != 0) throw std::runtime_error(function + " gave " + std::to_string(status));
  }

  void* handle_ = nullptr;
};

}  // namespace ocblas::test
