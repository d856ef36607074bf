#pragma once

#include "templates/common/lower.hpp"
#include "templates/prologue/analysis.hpp"
#include "templates/prologue/near_loads.hpp"

namespace ocblas::templates::prologue {

/// This places a lane in the arrays of the weights, and loads from them.
class Weights {
 public:
  /// `first_column` is that of the warp's tiles. It and all steps are u32.
  Weights(const Graph& graph, const Spec& spec, const Declared& parameters,
          std::span<const NodeId> roots, ptxgen::Value first_column);

  /// These return which of the four lanes along k this is, and which of the eight across it.
  ptxgen::Value k_lane() const;
  ptxgen::Value column_lane() const;
  /// Returns the lane that has these two numbers.
  ptxgen::Value lane_at(ptxgen::Value along, ptxgen::Input across) const;
  /// These return what the lane adds to a k or a column of the first lane's.
  ptxgen::Value lane_k() const;
  ptxgen::Value lane_column() const;

  /// Returns each array's address of the lane's first element in a step.
  Values addresses_at(ptxgen::Value step) const;

  /// Returns the address of one of the lane's elements, from that of its first.
  ptxgen::Value address_of(size_t array, ptxgen::Value first, unsigned element) const;

  ptxgen::Value steps() const { return parameters_.steps.size; }
  size_t arrays() const { return sources_.size(); }
  const Array& whole(size_t array) const { return parameters_.arrays[array]; }
  ptxgen::Value offset_of_k(const Array& array, ptxgen::Value k) const;

  /// Returns how many words a lane loads of an array in each step. Gathers are not among them.
  size_t words_of(size_t array) const;
  const NearLoads& loads_of(size_t array) const { return sources_[array].loads.value(); }
  /// Loads those words, from the address of the lane's first element.
  Values fetch(size_t array, ptxgen::Value first) const;

  /// Finds an element among the words of all arrays.
  Field field(const Values& fetched, size_t array, unsigned element) const;

  /// Returns the register bits whose steps in an array are far.
  unsigned far_bits(size_t array) const;

  /// Computes the weights of any one k and column by themselves, which is slow.
  Lowering::Known compute_singly(ptxgen::Value k, ptxgen::Value column) const;

  const Graph& graph;
  const Spec& spec;
  const Analysis analysis;
  const Lowering lowering;

 private:
  struct Source {
    /// This is the array from the lane's first element, in the first step.
    Array array;
    /// These are the addresses' steps for the register bits that are far.
    std::array<ptxgen::Value, kMostRegisterBits> far_steps;
    /// An array of addresses has nothing to fetch.
    std::optional<NearLoads> loads;
    size_t first_word;
  };

  ptxgen::Value offset_of_column(const Array& array, ptxgen::Value column) const;

  ptxgen::Builder& builder_;
  const Declared& parameters_;
  std::vector<Source> sources_;
};

}  // namespace ocblas::templates::prologue
