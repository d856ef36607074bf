// Work runs as it is submitted, which is one of the orders that streams allow. A trap therefore
// fails the very call that caused it.

#include "driver/sim/sim_device.hpp"

#include <bit>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "driver/error.hpp"
#include "driver/host_memory.hpp"
#include "driver/host_slots.hpp"
#include "driver/max_sm.hpp"
#include "driver/scratch_pool.hpp"
#include "driver/shared_instances.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/tma.hpp"
#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace {

using Work = std::function<void()>;

struct SimKernel final : LoadedKernel {
  explicit SimKernel(ptxgen::Kernel kernel) : ir(std::move(kernel)) {}
  ptxgen::Kernel ir;
};

/// Throws DeviceError unless the GPU has all that the kernel needs.
void check_limits(ptxgen::Kernel kernel, const ptxgen::Target& gpu) try {
  if (kernel.target.sm > gpu.sm)
    throw ptxgen::InvalidIr(format_text("it was generated for sm_{}", kernel.target.sm));
  kernel.target = gpu;
  for (const ptxgen::Instruction& instruction : kernel.body) verify(instruction, gpu);
  verify(kernel);
} catch (const ptxgen::InvalidIr& error) {
  throw DeviceError(Failure::not_supported, format_text("the simulated sm_{} cannot load {}: {}",
                                                        gpu.sm, kernel.name, error.what()));
}

/// With a few multiprocessors, small problems reach the large tiles. A plan takes pairs of blocks
/// only where there are many.
constexpr int kDefaultMultiprocessors = 4;

int chosen_multiprocessors() {
  const char* variable = std::getenv("OCBLAS_SIM_MULTIPROCESSORS");
  if (variable == nullptr || *variable == '\0') return kDefaultMultiprocessors;
  const std::string_view text = variable;
  int count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  if (*end == '\0' && count >= 1 && count <= 256) return count;
  throw DeviceError(
      Failure::invalid_value,
      format_text("OCBLAS_SIM_MULTIPROCESSORS is '{}'; it must be from 1 to 256, or unset", text));
}

class SimDevice final : public Device {
 public:
  /// Kernels are generated for `target`, and run on `gpu` if one was chosen.
  SimDevice(std::optional<ptxgen::Target> gpu, const ptxgen::Target& target, int multiprocessors)
      : gpu_(gpu),
        facts_{.ordinal = 0,
               .name = gpu ? format_text("simulator of sm_{}", gpu->sm) : "simulator",
               .target = target,
               .multiprocessors = multiprocessors,
               .reads_pageable_memory = false} {}

  const DeviceFacts& facts() const override { return facts_; }
  KernelCache& kernels() override { return kernels_; }
  ScratchPool& scratch() override { return scratch_; }
  HostSlots& host_slots() override { return host_slots_; }
  bool is_current() override { return true; }
  bool enter() override { return false; }
  void leave() noexcept override {}

  void* allocate(size_t bytes) override {
    const std::lock_guard lock(mutex_);
    const std::optional<uint64_t> address = memory_.allocate(bytes);
    if (!address) {
      throw DeviceError(Failure::out_of_memory,
                        format_text("the simulator has no room for {} bytes", bytes));
    }
    return std::bit_cast<void*>(*address);
  }

  void release(void* pointer) override {
    const std::lock_guard lock(mutex_);
    if (!memory_.release(std::bit_cast<uint64_t>(pointer))) {
      throw DeviceError(Failure::invalid_pointer,
                        format_text("{} is not the start of a live allocation", pointer));
    }
  }

  void* allocate_async(size_t bytes, Stream stream) override {
    synchronize(stream);
    return allocate(bytes);
  }

  void release_async(void* pointer, Stream stream) override {
    is_capturing(stream) ? give_to_graph(stream, own(pointer)) : release(pointer);
  }

  OwnedMemory allocate_owned(size_t bytes) override { return own(allocate(bytes)); }

  // The simulator's addresses are the host's.
  OwnedMemory allocate_pinned(size_t bytes) override { return allocate_owned(bytes); }

  Extent extent(const void* pointer, size_t /*wanted_bytes*/, Access /*access*/) override {
    const std::lock_guard lock(mutex_);
    const auto address = std::bit_cast<uint64_t>(pointer);
    if (const size_t bytes = memory_.bytes_from(address)) return {Extent::Kind::usable, bytes};
    return {memory_.owns(address) ? Extent::Kind::unreachable : Extent::Kind::unknown};
  }

  bool confirms_readable(const void* /*pointer*/, size_t /*bytes*/) override { return false; }

  void copy(void* to, const void* from, size_t bytes, Stream stream) override {
    submit(stream, [=, this] {
      // A captured copy was not checked, and its host memory may have gone since.
      if (is_inaccessible_on_host(from, bytes, Access::read) ||
          is_inaccessible_on_host(to, bytes, Access::write)) {
        throw DeviceError(Failure::execution, format_text("cannot copy from {} to {}", from, to));
      }
      memory_.copy(std::bit_cast<uint64_t>(to), std::bit_cast<uint64_t>(from), bytes);
    });
  }

  void copy_rows(void* to, const void* from, const Rows& rows, Stream stream) override {
    for (size_t i = 0; i < rows.count; ++i) {
      copy(static_cast<char*>(to) + i * rows.to_pitch,
           static_cast<const char*>(from) + i * rows.from_pitch, rows.bytes, stream);
    }
  }

  void zero(void* pointer, size_t bytes, Stream stream) override {
    submit(stream, [=, this] {
      memory_.write(std::bit_cast<uint64_t>(pointer), std::vector<std::byte>(bytes).data(), bytes,
                    false);
    });
  }

  Stream create_stream() override {
    // Numbers are never used twice in a process, so a stale stream is always recognised.
    static std::atomic<uintptr_t> last_stream = kPerThreadStream;
    const std::lock_guard lock(mutex_);
    return std::bit_cast<Stream>(captures_.try_emplace(++last_stream).first->first);
  }

  void destroy_stream(Stream stream) override {
    // An open capture may own memory, and freeing that takes the lock.
    decltype(captures_)::node_type dropped;
    const std::lock_guard lock(mutex_);
    dropped = captures_.extract(std::bit_cast<uintptr_t>(stream));
  }

  void synchronize(Stream stream) override {
    const std::lock_guard lock(mutex_);
    capture_of(stream);
  }

  void synchronize_all() override {}

  void wait_for(Stream waiter, Stream stream) override {
    synchronize(waiter);
    synchronize(stream);
  }

  uint64_t stream_id(Stream stream) override {
    return is_legacy(stream) ? 0 : std::bit_cast<uintptr_t>(stream);
  }

  bool is_capturing(Stream stream) override {
    const std::lock_guard lock(mutex_);
    return capture_of(stream).has_value();
  }

  void begin_capture(Stream stream) override {
    const std::lock_guard lock(mutex_);
    capture_of(stream) = Capture{.id = ++captures_begun_, .steps = {}};
  }

  std::unique_ptr<Graph> end_capture(Stream stream) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<SimGraph>(*this, std::exchange(capture_of(stream), {}).value().steps);
  }

  uint64_t capture_id(Stream stream) override {
    const std::lock_guard lock(mutex_);
    return capture_of(stream).value().id;
  }

  void give_to_graph(Stream stream, std::shared_ptr<void> token) override {
    submit(stream, [held = std::move(token)] {});
  }

  std::unique_ptr<LoadedKernel> load(ptxgen::Kernel kernel) override {
    if (!kernel.functions.empty()) {
      throw DeviceError(
          Failure::not_supported,
          format_text("the simulator cannot run the CUDA function {}; that needs a GPU",
                      kernel.functions[0]));
    }
    if (gpu_) check_limits(kernel, *gpu_);
    return std::make_unique<SimKernel>(std::move(kernel));
  }

  void encode(const ptxgen::TensorMap& map, uint64_t address,
              std::span<uint64_t, ptxgen::kTensorMapWords> words) override {
    try {
      ptxgen::sim::encode(map, address, words);
    } catch (const std::invalid_argument& error) {
      throw DeviceError(Failure::invalid_value,
                        format_text("a tensor map cannot be encoded: {}", error.what()));
    }
  }

  void launch(const LoadedKernel& kernel, const Launch& launch) override {
    submit(launch.stream,
           [this, &ir = static_cast<const SimKernel&>(kernel).ir, launch,
            arguments = std::vector(launch.arguments.begin(), launch.arguments.end())] {
             ptxgen::sim::simulate(ir,
                                   {.blocks = launch.blocks,
                                    .arguments = arguments,
                                    .host_memory_allowed = launch.unchecked_memory,
                                    .sm = gpu_ ? gpu_->sm : 0},
                                   memory_);
           });
  }

 private:
  struct Capture {
    uint64_t id;
    std::vector<Work> steps;
  };

  class SimGraph final : public Graph {
   public:
    SimGraph(SimDevice& device, std::vector<Work> steps)
        : device_(device), steps_(std::move(steps)) {}

    void launch(Stream stream) const override {
      device_.submit(stream, [steps = steps_] {
        for (const Work& step : steps) step();
      });
    }

   private:
    SimDevice& device_;
    std::vector<Work> steps_;
  };

  OwnedMemory own(void* allocation) {
    return {allocation, [this](void* pointer) {
              const std::lock_guard lock(mutex_);
              memory_.release(std::bit_cast<uint64_t>(pointer));
            }};
  }

  std::optional<Capture>& capture_of(Stream stream) {
    const auto found = captures_.find(std::bit_cast<uintptr_t>(stream));
    if (found == captures_.end()) {
      throw DeviceError(Failure::invalid_value,
                        format_text("{} is not a live stream of the simulator", fmt::ptr(stream)));
    }
    return found->second;
  }

  void submit(Stream stream, Work work) {
    const std::lock_guard lock(mutex_);
    if (auto& capture = capture_of(stream)) return capture->steps.push_back(std::move(work));
    try {
      work();
    } catch (const ptxgen::sim::Trap& trap) {
      throw DeviceError(Failure::execution, format_text("the simulator trapped: {}", trap.what()));
    }
  }

  std::optional<ptxgen::Target> gpu_;
  DeviceFacts facts_;
  KernelCache kernels_;
  std::mutex mutex_;
  ptxgen::sim::GlobalMemory memory_;
  /// Every live stream, starting with CUDA's three built-in ones.
  std::map<uintptr_t, std::optional<Capture>> captures_{{0, {}}, {1, {}}, {kPerThreadStream, {}}};
  uint64_t captures_begun_ = 0;
  // Last, since they give their memory back as they go.
  ScratchPool scratch_;
  HostSlots host_slots_;
};

}  // namespace

std::shared_ptr<Device> open_sim_device(std::optional<int> ordinal, std::optional<int> sm) {
  if (ordinal.value_or(0) != 0) {
    throw DeviceError(Failure::invalid_value,
                      format_text("device is {}, but the simulator has only device 0", *ordinal));
  }
  static auto& devices = *new SharedInstances<std::array<int, 3>, SimDevice>;
  if (!sm)
    return devices.get({}, std::nullopt, ptxgen::find_target(80).value(), kDefaultMultiprocessors);
  const ptxgen::Target target =
      ptxgen::best_target(*sm, ptxgen::kTargets.back().cuda_version, max_sm()).value();
  const int multiprocessors = chosen_multiprocessors();
  return devices.get({*sm, target.sm, multiprocessors}, ptxgen::find_target(*sm).value(), target,
                     multiprocessors);
}

}  // namespace ocblas::driver
