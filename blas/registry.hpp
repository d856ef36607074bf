#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "blas/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {

/// Owns the live objects of one kind that were handed to C callers, so that destroying one
/// twice, or one that is not ours, is refused.
template <class T>
class Registry {
 public:
  /// Never destroyed: users free their objects in static destructors.
  static Registry& instance() {
    static auto& registry = *new Registry;
    return registry;
  }

  void add(const void* key, std::shared_ptr<T> object) {
    const std::lock_guard lock(mutex_);
    objects_[key] = std::move(object);
  }

  std::shared_ptr<T> find(const void* key) {
    const std::lock_guard lock(mutex_);
    return position_of(key)->second;
  }

  std::shared_ptr<T> remove(const void* key) {
    const std::lock_guard lock(mutex_);
    return std::move(objects_.extract(position_of(key)).mapped());
  }

 private:
  auto position_of(const void* key) {
    const auto found = objects_.find(key);
    if (found == objects_.end()) {
      throw Refusal(
          OCBLAS_STATUS_INVALID_VALUE,
          format_text("{} {} has been destroyed, or ocblas did not make it", T::kKind, key));
    }
    return found;
  }

  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace ocblas::blas
