#include "cublas/core/context.hpp"

#include <deque>
#include <mutex>
#include <vector>

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {
namespace {

constexpr uint64_t kLive = 0x6f63626c61730001;
/// A destroyed handle stays readable, and is recognised until so many more have been destroyed.
constexpr size_t kResting = 256;

struct Contexts {
  std::mutex mutex;
  std::deque<Context*> destroyed;
  std::vector<Context*> shared;
};

/// This is never destroyed, because programs free their handles in static destructors.
Contexts& contexts() {
  static auto& all = *new Contexts;
  return all;
}

bool is_current(const Context& context) {
  int answer = 0;
  return ocblas_is_current(context.handle, &answer) == OCBLAS_STATUS_SUCCESS && answer != 0;
}

/// The caller holds the mutex.
Context* new_context(Contexts& all) {
  ocblas_handle_t handle = nullptr;
  check(ocblas_create(&handle));
  if (all.destroyed.size() <= kResting) all.destroyed.push_front(new Context);
  Context* context = all.destroyed.front();
  all.destroyed.pop_front();
  *context = {};
  context->mark = kLive;
  context->handle = handle;
  return context;
}

}  // namespace

Context* Context::create() {
  shared();
  const std::lock_guard lock(contexts().mutex);
  return new_context(contexts());
}

void Context::destroy(Context* context) {
  live(context).mark = 0;
  // cuBLAS promises to wait. That fails harmlessly once the context has gone.
  if (is_current(*context)) ocblas_synchronize_device(context->handle);
  ocblas_destroy(context->handle);
  const std::lock_guard lock(contexts().mutex);
  contexts().destroyed.push_back(context);
}

Context& Context::live(Context* context) {
  if (context == nullptr) throw Refusal(Status::not_initialized, "handle is null");
  if (context->mark != kLive) {
    throw Refusal(Status::not_initialized,
                  "handle has been destroyed, or was made by another copy of cuBLAS");
  }
  return *context;
}

Context& Context::shared() {
  Contexts& all = contexts();
  const std::lock_guard lock(all.mutex);
  for (size_t i = all.shared.size(); i-- > 0;) {
    if (is_current(*all.shared[i])) return *all.shared[i];
  }
  return *all.shared.emplace_back(new_context(all));
}

}  // namespace ocblas::cublas
