#include "blas/checks.hpp"
#include "blas/registry.hpp"
#include "driver/error.hpp"
#include "driver/scratch_pool.hpp"

// Streams and graphs hold their device, so its context and kernels last as long as they do.

struct ocblas_graph {
  static constexpr std::string_view kKind = "graph";

  std::shared_ptr<ocblas::driver::Device> device;
  std::unique_ptr<ocblas::driver::Graph> work;
};

namespace ocblas::blas {
namespace {

struct StreamOwner {
  static constexpr std::string_view kKind = "stream";

  std::shared_ptr<driver::Device> device;
};

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_set_stream(ocblas_handle_t handle, ocblas_stream_t stream) {
  return guarded(__func__, [&] {
    required(handle, "handle").stream = stream;
    handle->workspace.clear();
  });
}

ocblas_status_t ocblas_get_stream(ocblas_handle_t handle, ocblas_stream_t* stream) {
  return guarded(__func__, [&] { required(stream, "stream") = required(handle, "handle").stream; });
}

ocblas_status_t ocblas_synchronize(ocblas_handle_t handle) {
  return guarded(__func__, [&] {
    const Call call(handle);
    check_not_capturing(call, "wait");
    call.device->synchronize(call.stream);
    call.device->scratch().trim();
  });
}

ocblas_status_t ocblas_stream_create(ocblas_handle_t handle, ocblas_stream_t* stream) {
  return guarded(__func__, [&] {
    const Call call(handle);
    ocblas_stream_t& result = required(stream, "stream");
    auto owner = std::make_shared<StreamOwner>(StreamOwner{handle->device});
    result = call.device->create_stream();
    Registry<StreamOwner>::instance().add(result, std::move(owner));
  });
}

ocblas_status_t ocblas_stream_destroy(ocblas_handle_t handle, ocblas_stream_t stream) {
  return guarded(__func__, [&] {
    required(handle, "handle");
    if (stream == nullptr) return;
    const std::shared_ptr<StreamOwner> owner = Registry<StreamOwner>::instance().remove(stream);
    ocblas_stream_t in_use = stream;
    if (handle->stream.compare_exchange_strong(in_use, nullptr)) handle->workspace.clear();
    try {
      const ocblas::driver::ActiveDevice device(*owner->device);
      device->scratch().forget(stream, device->is_capturing(stream));
      device->destroy_stream(stream);
    } catch (const ocblas::driver::DeviceError& error) {
      // The caller may try again, unless the stream or its context is already gone.
      if (error.failure() != ocblas::driver::Failure::invalid_value)
        Registry<StreamOwner>::instance().add(stream, owner);
      throw;
    }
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
    auto made = std::make_shared<ocblas_graph>();
    made->device = handle->device;
    made->work = call.device->end_capture(call.stream);
    Registry<ocblas_graph>::instance().add(made.get(), made);
    result = made.get();
  });
}

ocblas_status_t ocblas_graph_launch(ocblas_handle_t handle, ocblas_graph_t graph) {
  return guarded(__func__, [&] {
    const Call call(handle);
    if (graph == nullptr) refuse_null("graph");
    const std::shared_ptr<ocblas_graph> live = Registry<ocblas_graph>::instance().find(graph);
    if (&live->device->kernels() != &call.device->kernels()) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE, "graph was captured in another context");
    }
    check_not_capturing(call, "launch a graph");
    const auto turn = call.take_turn();
    live->work->launch(call.stream);
  });
}

ocblas_status_t ocblas_graph_destroy(ocblas_handle_t handle, ocblas_graph_t graph) {
  return guarded(__func__, [&] {
    required(handle, "handle");
    if (graph != nullptr) Registry<ocblas_graph>::instance().remove(graph);
  });
}
