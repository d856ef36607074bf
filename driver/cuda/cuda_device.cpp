#include "driver/cuda/cuda_device.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "driver/cuda/context.hpp"
#include "driver/cuda/extent.hpp"
#include "driver/cuda/module.hpp"
#include "driver/error.hpp"
#include "driver/host_slots.hpp"
#include "driver/max_sm.hpp"
#include "driver/scratch_pool.hpp"
#include "driver/shared_instances.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace cuda {
namespace {

Address address_of(const void* pointer) { return std::bit_cast<Address>(pointer); }

/// Returns the facts of the current context's device.
DeviceFacts read_facts(const Api& api) {
  int device = 0;
  api.call(api.current_device, &device);
  std::array<char, 256> name{};
  api.call(api.device_name, name.data(), int{name.size() - 1}, device);
  int driver_version = 0;
  api.call(api.driver_version, &driver_version);

  const int sm = api.sm();
  const std::optional<ptxgen::Target> target = ptxgen::best_target(sm, driver_version, max_sm());
  if (!target) {
    throw DeviceError(Failure::not_supported,
                      format_text("{} is sm_{}, and ocblas needs sm_{} or later", name.data(), sm,
                                  ptxgen::kTargets.front().sm));
  }
  return {.ordinal = device,
          .name = name.data(),
          .target = *target,
          .multiprocessors = api.attribute(kAttributeMultiprocessors),
          .reads_pageable_memory = api.attribute(kAttributePageableAccess) != 0,
          .launches_clusters = api.attribute(kAttributeClusterLaunch) != 0,
          .shares_managed_memory = api.attribute(kAttributeConcurrentManagedAccess) != 0,
          .sm = sm};
}

struct Capture {
  uint64_t id = 0;
  CUgraph_st* graph = nullptr;
};

Capture capture_of(const Api& api, Stream stream) {
  int status = 0;
  Capture capture;
  api.call(api.capture_info, stream, &status, &capture.id, &capture.graph, nullptr, nullptr);
  if (status != kCaptureActive) {
    throw DeviceError(Failure::invalid_value,
                      "the stream's capture has been invalidated by an earlier error");
  }
  return capture;
}

/// The devices of one context share this state.
struct ContextState {
  explicit ContextState(const Context& its_context) : context(its_context) {}
  ContextState(const ContextState&) = delete;
  ContextState& operator=(const ContextState&) = delete;

  // Our own streams were waited for as they went. The caller's may be gone, and cannot be
  // asked; and waiting for the whole context would ruin any capture in it.
  ~ContextState() {
    if (!has_used_legacy_stream) return;
    context.clean_up([&api = context.api()] {
      // This fails while a blocking stream is being captured, which the wait would ruin.
      int status = 0;
      if (api.is_capturing(nullptr, &status) == kSuccess) api.synchronize(nullptr);
    });
  }

  void note_launch(Stream stream) {
    if (is_legacy(stream) && !has_used_legacy_stream.load(std::memory_order_relaxed))
      has_used_legacy_stream = true;
  }

  Context context;
  std::atomic<bool> has_used_legacy_stream = false;
  KernelCache kernels;
  ScratchPool scratch;
  HostSlots host_slots;
};

class CudaGraph final : public Graph {
 public:
  CudaGraph(ContextState& state, Stream capturing) : state_(state), context_(state.context) {
    const Api& api = context_.api();
    CUgraph_st* graph = nullptr;
    api.call(api.end_capture, capturing, &graph);
    const Result result = api.instantiate_graph(&executable_, graph, 0);
    api.destroy_graph(graph);
    if (result != kSuccess) api.fail(api.instantiate_graph.symbol, result);
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  ~CudaGraph() override {
    context_.clean_up([this] { context_.api().destroy_executable(executable_); });
  }

  void launch(Stream stream) const override {
    state_.note_launch(stream);
    // The driver's graph objects are not thread-safe.
    const std::lock_guard lock(mutex_);
    context_.api().call(context_.api().launch_graph, executable_, stream);
  }

 private:
  ContextState& state_;
  Context context_;
  CUgraphExec_st* executable_ = nullptr;
  mutable std::mutex mutex_;
};

class CudaDevice final : public Device {
 public:
  /// `primary` is null for a context that the caller keeps alive.
  CudaDevice(const Context& context, std::unique_ptr<PrimaryContext> primary)
      : primary_(std::move(primary)), context_(context), api_(context.api()) {
    const ActiveDevice active(*this);
    facts_ = read_facts(api_);
    has_pools_ = api_.attribute(kAttributeMemoryPools) != 0;
    api_.call(api_.device_count, &visible_devices_);
    has_aliases_ = api_.attribute(kAttributeRegisteredAtHostAddress) == 0;
    static auto& states = *new SharedInstances<ContextId, ContextState>;
    shared_ = states.get(context.id(), context);
  }

  const DeviceFacts& facts() const override { return facts_; }
  KernelCache& kernels() override { return shared_->kernels; }
  ScratchPool& scratch() override { return shared_->scratch; }
  HostSlots& host_slots() override { return shared_->host_slots; }

  // Only a retained primary context may be asked for its id after it has been destroyed.
  bool is_current() override {
    if (const std::optional<Context> current = Context::current(api_))
      return current->id() == context_.id();
    ContextId id = 0;
    return primary_ && facts_.ordinal == 0 &&
           api_.context_id(primary_->handle(), &id) == kSuccess && id == context_.id();
  }

  bool enter() override { return context_.enter(); }
  void leave() noexcept override { context_.leave(); }

  void* allocate(size_t bytes) override { return allocate_by(api_.allocate, bytes); }
  void release(void* pointer) override { release_by(api_.release, pointer); }

  void* allocate_async(size_t bytes, Stream stream) override {
    if (has_pools_) return allocate_by(api_.allocate_async, bytes, stream);
    if (is_capturing(stream)) {
      throw DeviceError(
          Failure::not_supported,
          format_text("{} has no memory pools, so a capture cannot allocate", facts_.name));
    }
    return allocate(bytes);
  }

  void release_async(void* pointer, Stream stream) override {
    if (has_pools_) return release_by(api_.release_async, pointer, stream);
    synchronize(stream);
    release(pointer);
  }

  OwnedMemory allocate_owned(size_t bytes) override {
    return {allocate(bytes), [context = context_](void* pointer) {
              context.clean_up([&] { context.api().release(address_of(pointer)); });
            }};
  }

  OwnedMemory allocate_pinned(size_t bytes) override {
    const RelaxedCapture relaxed(api_);
    void* memory = nullptr;
    api_.call(api_.allocate_pinned, &memory, bytes, kHostAllocMapped);
    return {memory, [context = context_](void* pointer) {
              context.clean_up([&] { context.api().release_pinned(pointer); });
            }};
  }

  Extent extent(const void* pointer, size_t wanted_bytes, Access access) override {
    Extent found = find_extent(api_, address_of(pointer), wanted_bytes, access);
    if (has_aliases_ && found.kind == Extent::Kind::usable && is_aliased(api_, address_of(pointer)))
      found.kind = Extent::Kind::aliased;
    return found;
  }

  bool confirms_readable(const void* pointer, size_t bytes) override {
    return visible_devices_ == 1 && !has_aliases_ &&
           is_in_one_allocation(api_, address_of(pointer), bytes);
  }

  void copy(void* to, const void* from, size_t bytes, Stream stream) override {
    api_.call(api_.copy, address_of(to), address_of(from), bytes, stream);
  }

  void copy_rows(void* to, const void* from, const Rows& rows, Stream stream) override {
    // The driver takes no pitch of 2 GiB or more, and such rows are few.
    if (std::max(rows.to_pitch, rows.from_pitch) > INT32_MAX) {
      for (size_t i = 0; i < rows.count; ++i) {
        api_.call(api_.copy, address_of(to) + i * rows.to_pitch,
                  address_of(from) + i * rows.from_pitch, rows.bytes, stream);
      }
      return;
    }
    const Copy2D copy{.from = {.address = address_of(from), .pitch = rows.from_pitch},
                      .to = {.address = address_of(to), .pitch = rows.to_pitch},
                      .row_bytes = rows.bytes,
                      .rows = rows.count};
    api_.call(api_.copy_rows, &copy, stream);
  }

  void zero(void* pointer, size_t bytes, Stream stream) override {
    const RelaxedCapture relaxed(api_);
    api_.call(api_.fill_bytes, address_of(pointer), uint8_t{0}, bytes, stream);
  }

  Stream create_stream() override {
    Stream stream = nullptr;
    api_.call(api_.create_stream, &stream, kStreamNonBlocking);
    return stream;
  }

  void destroy_stream(Stream stream) override { api_.call(api_.destroy_stream, stream); }

  void synchronize(Stream stream) override {
    const RelaxedCapture relaxed(api_);
    api_.call(api_.synchronize, stream);
  }

  void synchronize_all() override { api_.call(api_.synchronize_context); }

  void wait_for(Stream waiter, Stream stream) override {
    CUevent_st* event = nullptr;
    api_.call(api_.create_event, &event, kEventWithoutTiming);
    // The wait outlasts the event.
    const std::unique_ptr<CUevent_st, Function<CUevent_st*>> owned(event, api_.destroy_event);
    api_.call(api_.record_event, event, stream);
    api_.call(api_.wait_for_event, waiter, event, 0U);
  }

  uint64_t stream_id(Stream stream) override {
    StreamId id = ~StreamId{0};
    if (!is_legacy(stream)) api_.call(api_.stream_id, stream, &id);
    return id;
  }

  bool is_capturing(Stream stream) override {
    int status = 0;
    if (!is_legacy(stream)) api_.call(api_.is_capturing, stream, &status);
    return status != 0;
  }

  // The mode is relaxed, so that any thread may end the capture, and other threads are not
  // restricted.
  void begin_capture(Stream stream) override {
    api_.call(api_.begin_capture, stream, kCaptureRelaxed);
  }

  std::unique_ptr<Graph> end_capture(Stream stream) override {
    return std::make_unique<CudaGraph>(*shared_, stream);
  }

  uint64_t capture_id(Stream stream) override { return capture_of(api_, stream).id; }

  void give_to_graph(Stream stream, std::shared_ptr<void> token) override {
    using Token = std::shared_ptr<void>;
    CUgraph_st* graph = capture_of(api_, stream).graph;
    const Destructor drop = [](void* held) { delete static_cast<Token*>(held); };
    auto* held = new Token(std::move(token));
    CUuserObject_st* object = nullptr;
    if (const Result result = api_.create_user_object(&object, held, drop, 1, kUserObjectNoSync)) {
      drop(held);
      api_.fail(api_.create_user_object.symbol, result);
    }
    if (const Result result = api_.retain_user_object(graph, object, 1, kUserObjectMove)) {
      api_.release_user_object(object, 1);
      api_.fail(api_.retain_user_object.symbol, result);
    }
  }

  std::unique_ptr<LoadedKernel> load(ptxgen::Kernel kernel) override {
    return std::make_unique<Module>(context_, kernel);
  }

  void encode(const ptxgen::TensorMap& map, uint64_t address,
              std::span<uint64_t, ptxgen::kTensorMapWords> words) override {
    constexpr std::array<int, 4> kTypes{kMapU8, kMapU16, kMapU32, kMapU64};
    const auto bytes = static_cast<uint32_t>(map.element_bytes);
    using ptxgen::TensorMap;
    const std::array<uint32_t, 4> box{TensorMap::kBoxBytes / bytes,
                                      static_cast<uint32_t>(map.box_rows), 1, 1};
    const std::array<uint32_t, 4> steps{1, 1, 1, 1};
    const std::array sizes{map.sizes[0], map.sizes[1], map.sizes[2], TensorMap::kFarSize};
    const std::array strides{map.stride_bytes[0], map.stride_bytes[1],
                             uint64_t{1} << TensorMap::kFarShift};
    alignas(128) std::array<uint64_t, ptxgen::kTensorMapWords> aligned{};
    api_.call(api_.encode_tensor_map, reinterpret_cast<CUtensorMap_st*>(aligned.data()),
              map.rounds_to_tf32 ? kMapTf32 : kTypes[static_cast<size_t>(std::countr_zero(bytes))],
              map.spans_memory ? 4U : 3U, std::bit_cast<void*>(address), sizes.data(),
              strides.data(), box.data(), steps.data(), 0, kMapSwizzle128,
              map.has_l2_promotion ? kMapPromote256 : kMapPromote128, 0);
    std::ranges::copy(aligned, words.begin());
  }

  void launch(const LoadedKernel& kernel, const Launch& launch) override {
    shared_->note_launch(launch.stream);
    static_cast<const Module&>(kernel).launch(launch);
  }

 private:
  void* allocate_by(const auto& function, size_t bytes, auto... stream) {
    const RelaxedCapture relaxed(api_);
    Address address = 0;
    const Result result = function(&address, bytes, stream...);
    // A size near 2^64 is an invalid value to the driver.
    if (result == kOutOfMemory || result == kInvalidValue) {
      throw DeviceError(Failure::out_of_memory,
                        format_text("{} has no room for {} bytes", facts_.name, bytes));
    }
    if (result != kSuccess) api_.fail(function.symbol, result);
    return std::bit_cast<void*>(address);
  }

  void release_by(const auto& function, void* pointer, auto... stream) {
    const RelaxedCapture relaxed(api_);
    const Result result = function(address_of(pointer), stream...);
    if (result == kInvalidValue) {
      throw DeviceError(Failure::invalid_pointer,
                        format_text("{} is not the start of a live allocation", pointer));
    }
    if (result != kSuccess) api_.fail(function.symbol, result);
  }

  // This comes first, so that it outlives the shared state.
  std::unique_ptr<PrimaryContext> primary_;
  Context context_;
  const Api& api_;
  DeviceFacts facts_{};
  int visible_devices_ = 0;
  bool has_aliases_ = false;
  bool has_pools_ = false;
  std::shared_ptr<ContextState> shared_;
};

}  // namespace
}  // namespace cuda

std::shared_ptr<Device> open_cuda_device(std::optional<int> ordinal) {
  const cuda::Api& api = cuda::Api::start();
  if (!ordinal) {
    if (const std::optional<cuda::Context> current = cuda::Context::current(api)) {
      return std::make_shared<cuda::CudaDevice>(*current, nullptr);
    }
  }
  auto primary = std::make_unique<cuda::PrimaryContext>(api, ordinal.value_or(0));
  const cuda::Context context(api, primary->handle());
  return std::make_shared<cuda::CudaDevice>(context, std::move(primary));
}

}  // namespace ocblas::driver
