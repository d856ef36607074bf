#pragma once

#include "templates/attention/work.hpp"

namespace ocblas::templates::attention {

/// This computes and stores the outputs. It leaves alone what lies outside the result.
class Epilogue {
 public:
  explicit Epilogue(const Work& work);

  bool has_row_outputs() const;

  /// `results` are neighbours in one row, and a whole number of vectors.
  void store(ptxgen::Value row, ptxgen::Value column, const Values& results,
             ptxgen::Value logsumexp) const;
  /// Stores the outputs that have one element in a row. They may be inputs of the others, so a
  /// barrier must come between those and this.
  void store_row(ptxgen::Value row, ptxgen::Value logsumexp) const;

 private:
  /// Returns, for each node, whether such outputs need it after the anchors.
  std::vector<bool> needed_nodes(bool is_per_row) const;
  ptxgen::Value address_of(size_t array, ptxgen::Value row, ptxgen::Value column) const;
  void run(bool is_per_row, ptxgen::Value row, ptxgen::Value column, const Values& results,
           ptxgen::Value logsumexp) const;

  const Work& work_;
  const Context& context_;
  const Graph& graph_;
};

}  // namespace ocblas::templates::attention
