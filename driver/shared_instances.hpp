#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace ocblas::driver {

/// This keeps one T for each key, for as long as anyone holds it. Static ones are made with `new`
/// and never destroyed, so that they work in a user's static destructors.
template <class Key, class T>
class SharedInstances {
 public:
  /// Returns the key's instance, which is made from `arguments` if there is none.
  template <class... Arguments>
  std::shared_ptr<T> get(const Key& key, Arguments&&... arguments) {
    const std::lock_guard lock(mutex_);
    if (instances_.size() > 2 * size_after_sweep_) {
      std::erase_if(instances_, [](const auto& entry) { return entry.second.expired(); });
      size_after_sweep_ = instances_.size();
    }
    std::weak_ptr<T>& known = instances_[key];
    std::shared_ptr<T> instance = known.lock();
    if (!instance) known = instance = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return instance;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<T>> instances_;
  size_t size_after_sweep_ = 0;
};

}  // namespace ocblas::driver
