#include "memory.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "context.hpp"

namespace ocblas::python {
namespace {

constexpr size_t kMostKeptBytes = size_t{1} << 30;
/// Exported blocks are reused only after a wait for the device, so that wait is made for many.
constexpr size_t kMostExportedBlocks = 64;
constexpr size_t kMostExportedBytes = size_t{256} << 20;

/// Rounds up by at most an eighth, so that arrays of nearby sizes share blocks.
size_t size_class(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 512);
  return std::max(bytes, (bytes + step - 1) / step * step);
}

struct Spares {
  void add(size_t size, void* data) {
    by_size.emplace(size, data);
    bytes += size;
  }

  std::multimap<size_t, void*> by_size;
  size_t bytes = 0;
};

/// The mutex is never held while the driver is called.
class Pool {
 public:
  void* take(int device, size_t size, bool may_wait) {
    ocblas_handle_t handle = handle_on(device);
    if (void* spare = take_spare(device, size)) return spare;
    void* data = nullptr;
    if (may_wait) {
      if (has_many_exported(device)) reclaim_exported(device);
      if (void* spare = take_spare(device, size)) return spare;
      trim(device, kMostKeptBytes);
      if (ocblas_malloc(handle, size, &data) == OCBLAS_STATUS_SUCCESS) return data;
      trim_all(0);
    }
    check(ocblas_malloc(handle, size, &data));
    return data;
  }

  void give(const Block& block) {
    const std::lock_guard lock(mutex_);
    (block.was_exported ? exported_ : idle_)[block.device].add(size_class(block.bytes), block.data);
  }

  void trim_all(size_t kept_bytes) {
    for (const int device : devices_in(exported_)) reclaim_exported(device);
    for (const int device : devices_in(idle_)) trim(device, kept_bytes);
  }

 private:
  std::list<int> devices_in(const std::map<int, Spares>& spares) {
    const std::lock_guard lock(mutex_);
    std::list<int> devices;
    for (const auto& [device, each] : spares) {
      if (each.bytes != 0) devices.push_back(device);
    }
    return devices;
  }

  void* take_spare(int device, size_t size) {
    const std::lock_guard lock(mutex_);
    const auto node = idle_[device].by_size.extract(size);
    if (node.empty()) return nullptr;
    idle_[device].bytes -= size;
    return node.mapped();
  }

  bool has_many_exported(int device) {
    const std::lock_guard lock(mutex_);
    const Spares& exported = exported_[device];
    return exported.by_size.size() >= kMostExportedBlocks || exported.bytes >= kMostExportedBytes;
  }

  void reclaim_exported(int device) {
    std::unique_lock lock(mutex_);
    const Spares reclaimed = std::exchange(exported_[device], {});
    lock.unlock();
    const ocblas_status_t status = ocblas_synchronize_device(lasting_handle(device));
    lock.lock();
    for (const auto& [size, data] : reclaimed.by_size)
      (status == OCBLAS_STATUS_SUCCESS ? idle_ : exported_)[device].add(size, data);
    check(status);
  }

  void trim(int device, size_t kept_bytes) {
    std::list<void*> dropped;
    std::unique_lock lock(mutex_);
    for (Spares& idle = idle_[device]; idle.bytes > kept_bytes;) {
      const auto largest = idle.by_size.extract(std::prev(idle.by_size.end()));
      idle.bytes -= largest.key();
      dropped.push_back(largest.mapped());
    }
    lock.unlock();
    if (dropped.empty()) return;
    ocblas_handle_t handle = lasting_handle(device);
    check(ocblas_synchronize(handle));
    for (void* data : dropped) check(ocblas_free(handle, data));
  }

  std::mutex mutex_;
  std::map<int, Spares> idle_;
  std::map<int, Spares> exported_;
};

Pool& pool() {
  static auto& instance = *new Pool;
  return instance;
}

}  // namespace

Block::Block(int its_device, size_t its_bytes, bool may_wait)
    : device(its_device),
      bytes(std::max<size_t>(its_bytes, 1)),
      data(pool().take(device, size_class(bytes), may_wait)) {}

Block::~Block() { pool().give(*this); }

void trim_blocks(size_t kept_bytes) { pool().trim_all(kept_bytes); }

}  // namespace ocblas::python
