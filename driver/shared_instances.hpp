#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace ocblas::driver {

/// One T for each key, for as long as anyone holds it. Static ones are made with `new` and never
/// destroyed, so that they work in a user's static destructors.
template <class Key, class T>
class SharedInstances {
 public:
  std::shared_ptr<T> get(const Key& key) {
    const std::lock_guard lock(mutex_);
    std::erase_if(instances_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<T>& known = instances_[key];
    std::shared_ptr<T> instance = known.lock();
    if (!instance) known = instance = std::make_shared<T>();
    return instance;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<T>> instances_;
};

}  // namespace ocblas::driver
