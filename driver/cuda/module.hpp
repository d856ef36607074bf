#pragma once

#include "driver/cuda/context.hpp"
#include "driver/device.hpp"

namespace ocblas::driver::cuda {

/// A module is one kernel, which the driver compiles from its PTX. The context must be current,
/// except to destroy it.
class Module final : public LoadedKernel {
 public:
  Module(const Context& context, const ptxgen::Kernel& kernel);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() override;

  void launch(const Launch& launch) const;

 private:
  LaunchConfig config_for(unsigned blocks, Stream stream) const;
  bool has_room_for_cluster(int blocks) const;

  Context context_;
  CUmod_st* module_ = nullptr;
  CUfunc_st* function_ = nullptr;
  unsigned block_threads_;
  unsigned shared_bytes_;
  /// The tensor maps are the first parameters.
  size_t tensor_maps_;
  bool may_launch_early_;
};

}  // namespace ocblas::driver::cuda
