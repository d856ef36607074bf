#include "fuzz/dry_run.hpp"

#include <bit>
#include <utility>

#include "driver/error.hpp"
#include "driver/scratch_pool.hpp"
#include "ptxgen/print/printer.hpp"

namespace ocblas::fuzz {

using namespace driver;

// NOLINTBEGIN(readability-named-parameter): most are unused
class DryRun::Device final : public driver::Device {
 public:
  Device(DeviceFacts facts, bool writes_kernels)
      : facts_(std::move(facts)), writes_kernels_(writes_kernels) {}

  bool has_planned = false;

  const DeviceFacts& facts() const override { return facts_; }
  KernelCache& kernels() override {
    has_planned = true;
    if (!writes_kernels_) stop();
    return kernels_;
  }
  Extent extent(const void* pointer, size_t, Access) override {
    for (const Allocation& allocation : {kSmall, kVast}) {
      const uint64_t offset = std::bit_cast<uint64_t>(pointer) - allocation.start;
      if (offset < allocation.bytes) return {Extent::Kind::usable, allocation.bytes - offset};
    }
    return {Extent::Kind::unknown};
  }
  std::unique_ptr<LoadedKernel> load(ptxgen::Kernel kernel) override {
    ptxgen::print_ptx(kernel);
    return std::make_unique<LoadedKernel>();
  }

  bool is_current() override { return true; }
  bool enter() override { return false; }
  void leave() noexcept override {}
  bool confirms_readable(const void*, size_t) override { return false; }
  bool is_capturing(Stream) override { return false; }

  ScratchPool& scratch() override { stop(); }
  HostSlots& host_slots() override { stop(); }
  void* allocate(size_t) override { stop(); }
  void release(void*) override { stop(); }
  void* allocate_async(size_t, Stream) override { stop(); }
  void release_async(void*, Stream) override { stop(); }
  OwnedMemory allocate_owned(size_t) override { stop(); }
  OwnedMemory allocate_pinned(size_t) override { stop(); }
  void copy(void*, const void*, size_t, Stream) override { stop(); }
  void copy_rows(void*, const void*, const Rows&, Stream) override { stop(); }
  void zero(void*, size_t, Stream) override { stop(); }
  Stream create_stream() override { stop(); }
  void destroy_stream(Stream) override { stop(); }
  void synchronize(Stream) override { stop(); }
  void synchronize_all() override { stop(); }
  void wait_for(Stream, Stream) override { stop(); }
  uint64_t stream_id(Stream) override { stop(); }
  void begin_capture(Stream) override { stop(); }
  std::unique_ptr<Graph> end_capture(Stream) override { stop(); }
  uint64_t capture_id(Stream) override { stop(); }
  void give_to_graph(Stream, std::shared_ptr<void>) override { stop(); }
  void encode(const ptxgen::TensorMap&, uint64_t,
              std::span<uint64_t, ptxgen::kTensorMapWords>) override {
    stop();
  }
  void launch(const LoadedKernel&, const Launch&) override { stop(); }

 private:
  [[noreturn]] static void stop() { throw DeviceError(Failure::execution, "this is a dry run"); }

  DeviceFacts facts_;
  bool writes_kernels_;
  KernelCache kernels_;
};
// NOLINTEND(readability-named-parameter)

DryRun::DryRun(uint8_t hardware, std::string_view input) {
  constexpr std::array kSms{90, 90, 90, 75, 80, 89, 100, 120};
  constexpr std::array kMultiprocessors{132, 1, 7, 188};
  device_ = std::make_shared<Device>(DeviceFacts{0, "", *ptxgen::find_target(kSms[hardware % 8]),
                                                 kMultiprocessors[hardware / 8 % 4], false},
                                     std::hash<std::string_view>()(input) % 128 == 0);
  auto state = std::make_unique<blas::HandleState>();
  state->device = device_;
  if (hardware / 32 % 2 == 1) state->math_mode = OCBLAS_MATH_TF32;
  handle_.reset(blas::Handles::add(std::move(state)));
}

bool DryRun::was_planned(ocblas_status_t status) {
  const bool has_planned = std::exchange(device_->has_planned, false);
  if (status == OCBLAS_STATUS_INTERNAL_ERROR || status == OCBLAS_STATUS_ALLOC_FAILED ||
      (status == OCBLAS_STATUS_EXECUTION_FAILED && !has_planned)) {
    throw std::logic_error(ocblas_last_error());
  }
  return has_planned;
}

}  // namespace ocblas::fuzz
