#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "streams.hpp"

/// This file has what `ocblas.capture` records and launches.
namespace ocblas::python {

class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Returns the graph that takes this thread's calls, or null.
  static Graph* recording();

  void begin();
  /// Keeps a call's arrays for as long as the graph lives, and returns the stream that is being
  /// captured. The first call tells the device, and so starts the capture.
  ocblas_stream_t add(DLDevice device, std::span<const Operand> operands);
  /// Returns false if no call was recorded.
  bool end();

  void launch() const;

 private:
  Origins origins_;
  /// Each array is here once, under the first name that it had.
  std::vector<Operand> operands_;
  std::deque<std::string> names_;
  std::unordered_map<PyObject*, size_t> places_;
  std::vector<nb::object> capsules_;
  ocblas_stream_t stream_ = nullptr;
  ocblas_graph_t graph_ = nullptr;
};

/// Refuses an action that would see the results of calls that have only been recorded.
void check_not_recording(const char* action);

}  // namespace ocblas::python
