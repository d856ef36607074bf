#include "driver/kernel_cache.hpp"

#include <algorithm>

namespace ocblas::driver {
namespace {

template <class Keys>
bool has(const Keys& streams, uintptr_t key) {
  return std::ranges::find(streams, key) != streams.end();
}

void forget_dead(std::vector<std::weak_ptr<void>>& graphs) {
  std::erase_if(graphs, [](const std::weak_ptr<void>& graph) { return graph.expired(); });
}

}  // namespace

std::shared_ptr<KernelCache::Entry> KernelCache::kept_entry(const Key& key) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Entry>& entry = entry_for(key);
  if (!entry->is_kept) ++kept_count_;
  entry->is_kept = true;
  return entry;
}

std::shared_ptr<KernelCache::Entry> KernelCache::borrowed_entry(const Key& key,
                                                                std::optional<Stream> stream) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Entry>& entry = entry_for(key);
  auto& streams = entry->streams;
  if (stream && !has(streams, key_of_stream(*stream))) {
    if (has(streams, 0)) {
      *std::ranges::find(streams, 0) = key_of_stream(*stream);
    } else {
      streams.back() = kSeveral;
    }
  }
  return entry;
}

void KernelCache::give_to_graph(Entry& entry, uint64_t capture, const GiveToGraph& give) {
  std::unique_lock lock(mutex_);
  if (!entry.graphs.empty() && entry.last_capture == capture) return;
  lock.unlock();
  const std::shared_ptr<void> token = std::make_shared<char>();
  give(token);
  lock.lock();
  if (entry.graphs.size() == entry.graphs.capacity()) forget_dead(entry.graphs);
  entry.graphs.emplace_back(token);
  entry.last_capture = capture;
}

const std::shared_ptr<KernelCache::Entry>& KernelCache::entry_for(const Key& key) {
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    if (entries_.size() - kept_count_ >= evict_at_) evict();
    found = entries_.emplace(key, std::make_shared<Entry>(key)).first;
  }
  found->second->last_use = ++uses_;
  return found->second;
}

// Unloading waits for the GPU, so kernels go a quarter at a time.
void KernelCache::evict() {
  constexpr size_t kQuarter = kCapacity / 4;
  Entries idle;
  size_t in_graphs = 0;
  for (const auto& [key, entry] : entries_) {
    if (entry->is_kept) continue;
    forget_dead(entry->graphs);
    in_graphs += entry->graphs.empty() ? 0 : 1;
    // One that is held may yet be launched.
    if (entry->graphs.empty() && entry.use_count() == 1) idle.push_back(entry);
  }
  const size_t wanted = kept_count_ + in_graphs + kCapacity - kQuarter;
  std::ranges::sort(idle, {}, [](const auto& entry) { return entry->last_use; });
  idle.resize(std::min(idle.size(), entries_.size() - std::min(entries_.size(), wanted)));
  evicted_.insert(evicted_.end(), idle.begin(), idle.end());
  for (const std::shared_ptr<Entry>& entry : idle) entries_.erase(entry->key);
  evict_at_ = std::max(kCapacity, entries_.size() - kept_count_ + kQuarter);
}

void KernelCache::unload_evicted(std::optional<Stream> stream, const std::function<void()>& wait) {
  // These two are destroyed after the lock is released.
  Entries awaited;
  Entries unloaded;
  std::unique_lock lock(mutex_);
  const uintptr_t key = key_of_stream(stream.value_or(nullptr));
  for (const std::shared_ptr<Entry>& entry : evicted_) {
    if (stream && has(entry->streams, key)) awaited.push_back(entry);
  }
  if (!awaited.empty()) {
    lock.unlock();
    wait();
    lock.lock();
  }
  for (const std::shared_ptr<Entry>& entry : awaited)
    std::ranges::replace(entry->streams, key, uintptr_t{0});

  size_t waiting = 0;
  for (size_t place = evicted_.size(); place-- > 0;) {
    std::shared_ptr<Entry>& entry = evicted_[place];
    const bool is_finished = std::ranges::max(entry->streams) == 0;
    if (is_finished || ++waiting > kCapacity) unloaded.push_back(std::move(entry));
  }
  std::erase(evicted_, nullptr);
}

void KernelCache::forget(Stream stream) {
  const std::lock_guard lock(mutex_);
  const auto forget_in = [key = key_of_stream(stream)](Entry& entry) {
    std::ranges::replace(entry.streams, key, uintptr_t{0});
  };
  for (const auto& [key, entry] : entries_) forget_in(*entry);
  for (const std::shared_ptr<Entry>& entry : evicted_) forget_in(*entry);
}

}  // namespace ocblas::driver
