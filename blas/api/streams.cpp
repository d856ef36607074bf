// This file has the C functions for streams and CUDA graphs. Both hold their device, so its context
// and kernels last as long as they do.

#include <map>

#include "blas/checks/checks.hpp"
#include "driver/error.hpp"
#include "driver/scratch_pool.hpp"

namespace ocblas::blas {
namespace {

/// An ocblas_graph_t stands for one of these.
struct CallersGraph {
  using Id = ocblas_graph_t;
  static constexpr std::string_view kKind = "graph";

  std::shared_ptr<driver::Device> device;
  std::unique_ptr<driver::Graph> work;
};
using Graphs = Registry<CallersGraph>;

/// This holds the live streams that ocblas_stream_create made.
class OwnStreams {
 public:
  struct Owner {
    std::shared_ptr<driver::Device> device;
    std::shared_ptr<RetiredStreams> retired;
  };

  /// The instance is never destroyed, because users free their streams in static destructors.
  static OwnStreams& instance() {
    static auto& streams = *new OwnStreams;
    return streams;
  }

  void add(driver::Stream stream, Owner owner) {
    const std::lock_guard lock(mutex_);
    owners_[stream] = std::move(owner);
  }

  Owner remove(driver::Stream stream) {
    const std::lock_guard lock(mutex_);
    const auto node = owners_.extract(stream);
    if (node.empty()) refuse_stale("stream", stream);
    return std::move(node.mapped());
  }

 private:
  std::mutex mutex_;
  std::map<driver::Stream, Owner> owners_;
};

void retire(const OwnStreams::Owner& owner, driver::Stream stream) {
  const driver::ActiveDevice device(*owner.device);
  const bool is_capturing = device->is_capturing(stream);
  // Once the stream is gone, nobody can ask whether it has finished with its scratch and kernels.
  if (!is_capturing) {
    device->synchronize(stream);
    device->kernels().forget(stream);
  }
  device->scratch().forget(stream, is_capturing);
  // A capturing stream is destroyed at once, since keeping it would keep its capture open.
  is_capturing ? device->destroy_stream(stream) : owner.retired->add(owner.device, stream);
}

void destroy_stream(HandleState& handle, driver::Stream stream) {
  const OwnStreams::Owner owner = OwnStreams::instance().remove(stream);
  driver::Stream in_use = stream;
  if (handle.stream.compare_exchange_strong(in_use, nullptr)) handle.workspace.clear();
  Handles::for_each([&](HandleState& other) {
    if (other.stream == stream) other.destroyed_stream = stream;
  });
  try {
    retire(owner, stream);
  } catch (const driver::DeviceError& error) {
    // The caller may try again, unless the stream or its context is already gone.
    if (error.failure() != driver::Failure::invalid_value)
      OwnStreams::instance().add(stream, owner);
    throw;
  }
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_set_stream(ocblas_handle_t handle, ocblas_stream_t stream) {
  return guarded(__func__, [&] {
    const Handles::Pin target = Handles::find(handle);
    if (target->retired_streams->has(stream)) refuse_stale("stream", stream);
    target->stream = stream;
    if (target->destroyed_stream != nullptr) target->destroyed_stream = nullptr;
    target->workspace.clear();
  });
}

ocblas_status_t ocblas_get_stream(ocblas_handle_t handle, ocblas_stream_t* stream) {
  return guarded(__func__, [&] { required(stream, "stream") = Handles::find(handle)->stream; });
}

ocblas_status_t ocblas_synchronize(ocblas_handle_t handle) {
  return guarded(__func__, [&] {
    const Call call(handle);
    check_not_capturing(call, "wait");
    call.device->synchronize(call.stream);
    call.device->scratch().trim();
    call.handle.bad_indices.check();
  });
}

ocblas_status_t ocblas_synchronize_device(ocblas_handle_t handle) {
  return guarded(__func__, [&] {
    const Call call(handle);
    check_not_capturing(call, "wait");
    call.device->synchronize_all();
    call.device->scratch().trim();
    call.handle.bad_indices.check();
  });
}

ocblas_status_t ocblas_check_indices(ocblas_handle_t handle) {
  return guarded(__func__, [&] { Handles::find(handle)->bad_indices.check(); });
}

ocblas_status_t ocblas_stream_wait(ocblas_handle_t handle, ocblas_stream_t waiter,
                                   ocblas_stream_t stream) {
  return guarded(__func__, [&] {
    const Handles::Pin owner = Handles::find(handle);
    const ocblas::driver::ActiveDevice device(*owner->device);
    for (const auto& [name, each] : {std::pair("waiter", waiter), std::pair("stream", stream)}) {
      if (owner->retired_streams->has(each)) refuse_stale(name, each);
      if (device->is_capturing(each))
        throw Refusal(OCBLAS_STATUS_INVALID_VALUE, std::string(name) + " is being captured");
    }
    device->wait_for(waiter, stream);
  });
}

ocblas_status_t ocblas_is_capturing(ocblas_handle_t handle, int* is_capturing) {
  return guarded(__func__, [&] {
    required(is_capturing, "is_capturing") = Call(handle).is_capturing() ? 1 : 0;
  });
}

ocblas_status_t ocblas_stream_create(ocblas_handle_t handle, ocblas_stream_t* stream) {
  return guarded(__func__, [&] {
    const Handles::Pin owner = Handles::find(handle);
    const ocblas::driver::ActiveDevice device(*owner->device);
    ocblas_stream_t& result = required(stream, "stream");
    result = device->create_stream();
    OwnStreams::instance().add(result, {owner->device, owner->retired_streams});
  });
}

ocblas_status_t ocblas_stream_destroy(ocblas_handle_t handle, ocblas_stream_t stream) {
  return guarded(__func__, [&] {
    const Handles::Pin target = Handles::find(handle);
    if (stream != nullptr) destroy_stream(*target, stream);
  });
}

ocblas_status_t ocblas_capture_begin(ocblas_handle_t handle) {
  return guarded(__func__, [&] {
    const Call call(handle);
    if (ocblas::driver::is_legacy(call.stream)) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                    "the default stream cannot be captured; give the handle a stream with "
                    "ocblas_stream_create and ocblas_set_stream");
    }
    check_not_capturing(call, "begin another capture");
    call.device->begin_capture(call.stream);
  });
}

ocblas_status_t ocblas_capture_end(ocblas_handle_t handle, ocblas_graph_t* graph) {
  return guarded(__func__, [&] {
    const Call call(handle);
    ocblas_graph_t& result = required(graph, "graph");
    if (!call.is_capturing()) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE, "the handle's stream is not being captured");
    }
    auto made = std::make_unique<CallersGraph>();
    made->device = call.handle.device;
    made->work = call.device->end_capture(call.stream);
    result = Graphs::add(std::move(made));
  });
}

ocblas_status_t ocblas_graph_launch(ocblas_handle_t handle, ocblas_graph_t graph) {
  return guarded(__func__, [&] {
    const Call call(handle);
    const Graphs::Pin live = Graphs::find(graph);
    if (&live->device->kernels() != &call.device->kernels()) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE, "graph was captured in another context");
    }
    check_not_capturing(call, "launch a graph");
    const auto lock = call.lock_launches();
    live->work->launch(call.stream);
  });
}

ocblas_status_t ocblas_graph_destroy(ocblas_handle_t handle, ocblas_graph_t graph) {
  return guarded(__func__, [&] {
    Handles::find(handle);
    if (graph != nullptr) Graphs::remove(graph);
  });
}
