#include "graph.hpp"

#include <utility>

#include "context.hpp"

namespace ocblas::python {
namespace {

constinit thread_local Graph* recording_graph = nullptr;

}  // namespace

Graph* Graph::recording() { return recording_graph; }

void check_not_recording(const char* action) {
  if (recording_graph == nullptr) return;
  refuse(std::string("cannot ") + action +
         " inside ocblas.capture, where nothing runs; do it after graph.launch()");
}

Graph::~Graph() {
  if (graph_ == nullptr) return;
  const WithoutGil released;
  ocblas_graph_destroy(lasting_handle(origins_.device.device_id), graph_);
}

void Graph::begin() {
  check_not_recording("begin another capture");
  recording_graph = this;
}

ocblas_stream_t Graph::add(DLDevice device, std::span<const Operand> operands) {
  if (stream_ == nullptr) {
    origins_.device = device;
    const WithoutGil released;
    check(ocblas_stream_create(handle_on(device.device_id), &stream_));
    check(ocblas_capture_begin(handle_on(device.device_id, stream_)));
  }
  if (device.device_id != origins_.device.device_id) {
    refuse(std::string(operands.front().name) + " is on device " +
           std::to_string(device.device_id) + ", and this capture is on device " +
           std::to_string(origins_.device.device_id) + "; capture each device's calls apart");
  }
  if (is_on_host(device)) origins_.device = device;
  for (const Operand& operand : operands) {
    origins_.add(operand.framework);
    const auto [entry, is_new] = places_.try_emplace(operand.array.ptr(), operands_.size());
    // The graph may outlive the program that holds the name.
    if (is_new) operands_.emplace_back(operand).name = names_.emplace_back(operand.name).c_str();
    if (operand.is_written) operands_[entry->second].is_written = true;
    // Another export of the same array may hold other memory.
    if (!is_new && operand.capsule.is_valid()) capsules_.push_back(operand.capsule);
  }
  return stream_;
}

bool Graph::end() {
  recording_graph = nullptr;
  if (stream_ == nullptr) return false;
  const WithoutGil released;
  const int device = origins_.device.device_id;
  const ocblas_status_t status = ocblas_capture_end(handle_on(device, stream_), &graph_);
  const std::string message = ocblas_last_error();
  ocblas_stream_destroy(handle_on(device), std::exchange(stream_, nullptr));
  if (status != OCBLAS_STATUS_SUCCESS) refuse(message, status);
  return true;
}

void Graph::launch() const {
  check_not_recording("launch a graph");
  for (const Operand& operand : operands_) {
    if (!operand.framework->has_moved(operand)) continue;
    refuse(std::string("ocblas.Graph: ") + operand.name +
               " no longer has the memory that was captured; capture again, or update it with "
               ".copy_()",
           OCBLAS_STATUS_INVALID_POINTER);
  }
  report_bad_indices(origins_.device.device_id);
  const StreamOrder order(origins_);
  without_gil([&] {
    order.run([&](ocblas_handle_t handle) { check(ocblas_graph_launch(handle, graph_)); });
  });
  for (const Operand& operand : operands_) {
    if (operand.is_written) operand.framework->note_write(operand.array);
  }
}

}  // namespace ocblas::python
