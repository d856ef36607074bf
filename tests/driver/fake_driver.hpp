#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

struct CUuserObject_st;

/// This is a libcuda.so.1 that runs nothing, to stand for drivers and GPUs that we do not have.
namespace ocblas::test {

struct FakeMemory {
  uint64_t start;
  uint64_t size;
  unsigned access = 3;
  /// The memory is mapped by cuMemMap, inside a reservation of all addresses.
  bool is_mapped = false;
  /// For registered host memory, this is its address on the device.
  uint64_t alias = 0;
};

struct FakeStream {
  uint64_t id;
  /// This is the id of the capture that the stream is in.
  uint64_t capture = 0;
  bool is_invalidated = false;
  /// A blocking stream waits for the legacy stream.
  bool is_blocking = false;
};

struct FakeThread {
  /// This is the device whose context is current.
  int device = -1;
  int capture_mode = 0;
};

/// This holds what differs between GPUs and systems. By default, it is an H100 under Linux.
struct FakeMachine {
  int sm = 90;
  int multiprocessors = 132;
  /// This is 0 without clusters.
  int max_cluster_blocks = 8;
  bool is_integrated = false;
  bool pageable_access = false;
  bool concurrent_managed_access = true;
  bool registers_at_host_address = true;
  bool has_memory_pools = true;
};

/// This is a GeForce card with the open kernel modules.
inline constexpr FakeMachine kGeForce{
    .sm = 89, .multiprocessors = 24, .max_cluster_blocks = 0, .pageable_access = true};
inline constexpr FakeMachine kWsl2{.sm = 120,
                                   .multiprocessors = 48,
                                   .concurrent_managed_access = false,
                                   .registers_at_host_address = false};
inline constexpr FakeMachine kJetson{.sm = 87,
                                     .multiprocessors = 8,
                                     .max_cluster_blocks = 0,
                                     .is_integrated = true,
                                     .concurrent_managed_access = false,
                                     .registers_at_host_address = false};
inline constexpr FakeMachine kMigSlice{.multiprocessors = 16, .max_cluster_blocks = 2};

/// Its functions are safe under threads. Its fields are for when no call is running.
struct FakeDriver {
  /// Runs first in every call, and may block. A result other than 0 fails the call, undone.
  std::function<int(std::string_view symbol)> before_call;
  std::string missing_symbol;
  int version = 13000;
  int version_result = 0;
  int init_result = 0;
  int devices = 2;
  FakeMachine machine;
  /// If this is set, launches run until their stream is synchronised, and nothing else waits for
  /// them.
  bool is_slow = false;
  int load_result = 0;
  std::string jit_log;
  int launch_result = 0;
  /// A device reset adds one to this.
  uint64_t context_generation = 1;
  std::vector<FakeMemory> memory;
  uint64_t free_bytes = uint64_t{1} << 30;
  int retain_result = 0;
  /// Streams are keyed by address, which the next stream uses again.
  std::map<uintptr_t, FakeStream> streams;
  /// Streams, captures and events all draw their ids from this.
  uint64_t last_id = 0;
  /// This holds each capture's user objects. Erasing one destroys its graph.
  std::multimap<uint64_t, std::shared_ptr<void>> graphs;

  std::string last_ptx;
  int dependent_launches = 0;
  int allocations = 0;
  int releases = 0;
  int synchronizations = 0;
  /// This maps each live allocation's address to its size, for pinned memory too.
  std::map<uint64_t, uint64_t> allocated;
  /// This maps an address to the stream that zeroed it.
  std::map<uint64_t, uintptr_t> zeroed_on;
  /// This counts the calls that would have ruined a global-mode capture.
  int capture_violations = 0;
  std::map<uint64_t, std::vector<char>> pinned;
  /// This counts a graph and its executable, by the capture's id.
  std::map<uint64_t, int> graph_references;
  std::map<std::thread::id, FakeThread> threads;
  /// No graph owns these yet.
  std::map<CUuserObject_st*, std::shared_ptr<void>> loose_objects;
  int live_modules = 0;
  /// This holds the cluster size of each live module, by its address.
  std::map<uint64_t, int> cluster_blocks;
  uint64_t last_module = 0;
  /// This is the widest cluster that was launched.
  int widest_cluster = 0;
  /// If `is_slow` is set, each entry is a stream's id and a module that runs on it.
  std::set<std::pair<uint64_t, uint64_t>> running;
  /// Each entry is a capture's id and a module.
  std::set<std::pair<uint64_t, uint64_t>> captured;
  /// This counts modules unloaded while they ran or a graph held them, and memory freed while
  /// anything ran.
  int early_releases = 0;
  /// This maps each live event to the stream that it was recorded on.
  std::map<uint64_t, uintptr_t> events;
  /// Each entry is a stream, and one that it was made to wait for.
  std::vector<std::pair<uintptr_t, uintptr_t>> waits;
  int primary_references = 0;
  int pushed_contexts = 0;
};

__attribute__((visibility("default"))) FakeDriver& fake_driver();

}  // namespace ocblas::test
