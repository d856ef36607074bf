#pragma once

#include "templates/kernel_launch.hpp"

/// Some BLAS routines have kernels of their own, which take no graph and so bypass the compiler.
namespace ocblas::templates {

struct DirectLaunch {
  /// This is the key of the kernel cache.
  struct Kernel {
    AnySpec spec;
    ptxgen::Kernel (*emit)(const AnySpec&);
  };

  Kernel kernel;
  /// This may be more than a grid can have.
  int64_t blocks;
  std::array<uint64_t, 48> words;
  ArgumentLayout layout;
};

/// These are a call's launches, in their order. Those that take scratch all get the same.
class DirectPlan {
 public:
  static constexpr size_t kMostLaunches = 3;

  template <class Spec, class Parameters>
  void add(const Spec& spec, Parameters parameters, int64_t blocks) {
    DirectLaunch& launch = launches_.at(count_++);
    launch.kernel = {AnySpec(spec), [](const AnySpec& any) { return emit(any.as<Spec>()); }};
    launch.blocks = blocks;
    ArgumentPacker packer(launch.words, launch.layout);
    parameters.walk(packer, spec);
  }

  std::span<DirectLaunch> launches() { return {launches_.data(), count_}; }

  size_t partial_bytes = 0;

 private:
  std::array<DirectLaunch, kMostLaunches> launches_;
  size_t count_ = 0;
};

}  // namespace ocblas::templates
