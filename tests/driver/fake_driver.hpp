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

/// A libcuda.so.1 that runs nothing, to stand for drivers and GPUs that we do not have.
namespace ocblas::test {

struct FakeMemory {
  uint64_t start;
  uint64_t size;
  unsigned access = 3;
  bool is_mapped = false;  ///< by cuMemMap, inside a reservation of all addresses
  uint64_t alias = 0;      ///< if it is registered host memory, its address on the device
};

struct FakeStream {
  uint64_t id;
  uint64_t capture = 0;  ///< the id of the capture that it is in
  bool is_invalidated = false;
  bool is_blocking = false;  ///< it waits for the legacy stream
};

struct FakeThread {
  int device = -1;  ///< whose context is current
  int capture_mode = 0;
};

/// What differs between GPUs and systems. As it stands, it is an H100 under Linux.
struct FakeMachine {
  int sm = 90;
  int multiprocessors = 132;
  int max_cluster_blocks = 8;  ///< 0 without clusters
  bool is_integrated = false;
  bool pageable_access = false;
  bool concurrent_managed_access = true;
  bool registers_at_host_address = true;
};

/// With the open kernel modules.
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
  /// Then launches run until their stream is synchronised, and nothing else waits for them.
  bool is_slow = false;
  int load_result = 0;
  std::string jit_log;
  int launch_result = 0;
  uint64_t context_generation = 1;  ///< a device reset adds one
  std::vector<FakeMemory> memory;
  uint64_t free_bytes = uint64_t{1} << 30;
  int retain_result = 0;
  std::map<uintptr_t, FakeStream> streams;  ///< by address, which the next stream uses again
  uint64_t last_id = 0;                     ///< of streams and captures
  /// Each capture's user objects. Erasing one destroys its graph.
  std::multimap<uint64_t, std::shared_ptr<void>> graphs;

  std::string last_ptx;
  int dependent_launches = 0;
  int allocations = 0;
  int releases = 0;
  int synchronizations = 0;
  std::map<uint64_t, uint64_t> allocated;   ///< live sizes by address, pinned memory too
  std::map<uint64_t, uintptr_t> zeroed_on;  ///< the stream, by address
  int capture_violations = 0;               ///< calls that would have ruined a global-mode capture
  std::map<uint64_t, std::vector<char>> pinned;
  std::map<uint64_t, int> graph_references;  ///< a graph and its executable, by the capture's id
  std::map<std::thread::id, FakeThread> threads;
  std::map<CUuserObject_st*, std::shared_ptr<void>> loose_objects;  ///< that no graph has yet
  int live_modules = 0;
  std::map<uint64_t, int> cluster_blocks;  ///< of each live module, by its address
  uint64_t last_module = 0;
  int widest_cluster = 0;                            ///< that was launched
  std::set<std::pair<uint64_t, uint64_t>> running;   ///< a stream's id and a module, if it is slow
  std::set<std::pair<uint64_t, uint64_t>> captured;  ///< a capture's id and a module
  /// Modules unloaded while they ran or a graph held them, and memory freed while anything ran.
  int early_releases = 0;
  int primary_references = 0;
  int pushed_contexts = 0;
};

__attribute__((visibility("default"))) FakeDriver& fake_driver();

}  // namespace ocblas::test
