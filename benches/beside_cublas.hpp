#pragma once

#include <cctype>

#include "peers/cublas.hpp"
#include "speeds.hpp"

namespace ocblas::bench {

/// A Routine is one BLAS call, bound for both libraries.
struct Routine {
  Work ours;
  /// This is empty where cuBLAS is not installed.
  Work cublas;
};

/// This is a Workspace whose stream cuBLAS uses too.
class BesideCublas : public Workspace {
 public:
  explicit BesideCublas(int64_t array_bytes) : Workspace(array_bytes) {
    if (test::Cublas::library() != nullptr) cublas_.emplace()("cublasSetStream_v2", stream.get());
  }

  void set_pointer_mode(ocblas_pointer_mode_t mode) {
    check(ocblas_set_pointer_mode(handle.get(), mode));
    if (cublas_) (*cublas_)("cublasSetPointerMode_v2", mode);
  }

  /// `name` is the BLAS name, such as "sdot".
  template <class... Parameters>
  Routine bind(std::string name, ocblas_status_t (*ours)(ocblas_handle_t, Parameters...),
               std::type_identity_t<Parameters>... arguments) const {
    name[0] = static_cast<char>(std::toupper(name[0]));
    return {[=, h = handle.get()] { check(ours(h, arguments...)); },
            bind_cublas("cublas" + name + "_v2_64", arguments...)};
  }

  template <class... Arguments>
  Work bind_cublas(const std::string& function, Arguments... arguments) const {
    return cublas_ ? Work(cublas_->bind(function, arguments...)) : nullptr;
  }

  Speeds speeds(double gigabytes, const Routine& routine) {
    if (!routine.cublas) return measure_speeds(*this, gigabytes, routine.ours);
    return measure_speeds(*this, gigabytes, routine.ours,
                          [&] { return device_seconds_each(routine.cublas); });
  }

 private:
  std::optional<test::Cublas> cublas_;
};

}  // namespace ocblas::bench
