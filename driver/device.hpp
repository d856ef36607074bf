#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "driver/kernel_cache.hpp"
#include "driver/stream.hpp"
#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/ir/tensor_map.hpp"

/// This file declares the interface that GPUs and the simulator both implement.
namespace ocblas::driver {

/// This is memory that the library keeps for itself. Dropping it needs no current context, and is
/// harmless once that has gone. It need not wait for the work in flight.
using OwnedMemory = std::shared_ptr<void>;

class HostSlots;
class ScratchPool;

struct DeviceFacts {
  int ordinal;
  std::string name;
  ptxgen::Target target;
  int multiprocessors;
  bool reads_pageable_memory;
  bool launches_clusters = true;
  /// The host may touch managed memory while a kernel runs.
  bool shares_managed_memory = true;
  /// This is the card's own compute capability, which may be past the target's.
  int sm = target.sm;
};

enum class Access : uint8_t { read, write };

/// This is what the device knows of the memory at an address.
struct Extent {
  enum class Kind : uint8_t {
    usable,
    /// It is plain host memory, freed memory, or an allocation still inside a capture.
    unknown,
    /// This context may not touch it.
    unreachable,
    /// It can only be read, and the query was about a write.
    read_only,
    /// It is registered host memory, which kernels reach at another address.
    aliased,
  };
  Kind kind;
  /// So many bytes are usable from the address on. This is exact if it is fewer than were wanted.
  size_t bytes = 0;
};

/// This describes a copy of `count` runs of `bytes`, which start a pitch of bytes apart.
struct Rows {
  size_t count;
  size_t bytes;
  size_t to_pitch;
  size_t from_pitch;
};

struct Launch {
  /// Every driver accepts so many bytes of arguments.
  static constexpr size_t kMaxArgumentBytes = 4096;
  static constexpr size_t kMaxArguments = kMaxArgumentBytes / 4;

  Stream stream;
  uint32_t blocks;
  /// These are the bits of each parameter.
  std::span<const uint64_t> arguments;
  /// The launch may start early, if the kernel has been verified to wait for its inputs.
  bool dependent = false;
  /// If this is set, the simulator accepts host memory too.
  bool unchecked_memory = false;
};

/// A graph is captured work. Its device must outlive it.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void launch(Stream stream) const = 0;
};

/// A device is a GPU's context, or the simulator. Every method is thread-safe and throws
/// DeviceError. Those after `leave` need an ActiveDevice in scope.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceFacts& facts() const = 0;
  /// These three are shared by all the Device objects of one context.
  virtual KernelCache& kernels() = 0;
  virtual ScratchPool& scratch() = 0;
  virtual HostSlots& host_slots() = 0;

  /// Says whether this can stand for the device that would be opened now without an ordinal.
  virtual bool is_current() = 0;
  /// Makes the context current, and says whether `leave` must undo that.
  virtual bool enter() = 0;
  virtual void leave() noexcept = 0;

  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* pointer) = 0;
  virtual void* allocate_async(size_t bytes, Stream stream) = 0;
  virtual void release_async(void* pointer, Stream stream) = 0;
  virtual OwnedMemory allocate_owned(size_t bytes) = 0;
  /// Allocates host memory that kernels reach at the same address.
  virtual OwnedMemory allocate_pinned(size_t bytes) = 0;
  /// Asks the driver each time, since memory may have been freed or mapped since the last call.
  virtual Extent extent(const void* pointer, size_t wanted_bytes, Access access) = 0;
  /// Confirms more quickly than `extent`; after false, the caller must ask `extent`. It is not for
  /// memory that may rightly be unknown, where compute-sanitizer would report the failed query as
  /// an error.
  virtual bool confirms_readable(const void* pointer, size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes, Stream stream) = 0;
  virtual void copy_rows(void* to, const void* from, const Rows& rows, Stream stream) = 0;
  virtual void zero(void* pointer, size_t bytes, Stream stream) = 0;

  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream stream) = 0;
  virtual void synchronize(Stream stream) = 0;
  virtual void synchronize_all() = 0;
  /// Makes later work on `waiter` wait for the work that `stream` has now.
  virtual void wait_for(Stream waiter, Stream stream) = 0;
  /// Returns an id that no other stream of this context ever has. Asking a capturing stream ruins
  /// its capture.
  virtual uint64_t stream_id(Stream stream) = 0;

  virtual bool is_capturing(Stream stream) = 0;
  virtual void begin_capture(Stream stream) = 0;
  virtual std::unique_ptr<Graph> end_capture(Stream stream) = 0;
  /// Returns the id of the capture that the stream is in, which no other capture ever has.
  virtual uint64_t capture_id(Stream stream) = 0;
  /// The graph being captured holds `token` for as long as its work can run. It is dropped on any
  /// thread, and must not use the device then.
  virtual void give_to_graph(Stream stream, std::shared_ptr<void> token) = 0;

  virtual std::unique_ptr<LoadedKernel> load(ptxgen::Kernel kernel) = 0;
  /// Encodes a tensor map as a kernel's argument.
  virtual void encode(const ptxgen::TensorMap& map, uint64_t address,
                      std::span<uint64_t, ptxgen::kTensorMapWords> words) = 0;
  virtual void launch(const LoadedKernel& kernel, const Launch& launch) = 0;
};

/// This keeps a device's context current for a scope, and then restores the caller's.
class ActiveDevice {
 public:
  explicit ActiveDevice(Device& device) : device_(device), must_leave_(device.enter()) {}
  ActiveDevice(const ActiveDevice&) = delete;
  ActiveDevice& operator=(const ActiveDevice&) = delete;
  ~ActiveDevice() {
    if (must_leave_) device_.leave();
  }

  Device* operator->() const { return &device_; }

 private:
  Device& device_;
  bool must_leave_;
};

/// Opens the device that OCBLAS_DEVICE asks for. On a GPU that is `ordinal`'s primary context.
/// Without an ordinal it is the current context, or else device 0's primary one.
std::shared_ptr<Device> open_device(std::optional<int> ordinal);

}  // namespace ocblas::driver
