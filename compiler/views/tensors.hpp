#pragma once

#include <map>

#include "compiler/inference/binding.hpp"
#include "compiler/views/size_terms.hpp"

namespace ocblas::compiler {

/// This says where a value's elements lie in some memory, by terms that count elements.
struct Strides {
  bool is_same_as(const Strides& other) const;

  Shape::Extents extents;
  Term offset;
  /// That of an axis of size 1 is the constant 0.
  std::array<Term, kMaxRank> steps;
};

/// This keeps the tensors that a program reads and writes: the bound ones, the views that it
/// derives from them, and its buffers. It numbers the stores to each, so that fusion can keep their
/// order.
class Tensors {
 public:
  Tensors(Graph& graph, SizeTerms& terms, const Ast& ast, std::span<const Binding> bindings);

  /// The derived tensors follow the variables.
  std::span<const Binding> bindings() const { return bindings_; }

  /// Returns what the tensor holds after the stores so far.
  Term read(VariableId id, AxisSet inserted = 0);
  /// Returns true if a store to the array's tensor has come since it was read.
  bool is_stale(Storage storage) const;

  /// Returns true if any statement assigns to the tensors of a binding's `view`.
  bool is_written(VariableId view) const;

  Strides strides_of(Storage storage);
  Strides row_major(const Shape& shape);
  /// Returns the same memory and version under other strides.
  Storage derived(Storage storage, const Strides& strides);
  /// This is the same in another type, whose elements the strides count.
  Storage derived(Storage storage, const Strides& strides, DType dtype);
  /// Returns the elements that lie by the strides, and then so many `further`.
  Term loaded(Storage storage, DType dtype, const Strides& strides, Term further);
  /// Returns the variable whose memory this is, unless it is a buffer or nowhere.
  std::optional<VariableId> variable_of(Storage storage) const;
  /// Returns the offset of each element as an i64, which takes no memory.
  Term offsets(const Strides& strides);

  /// Returns an array of a new buffer that holds the value.
  Term buffered(Term value, Shape shape);
  /// This is the same, but gives one buffer for all who ask about one value, and only to read.
  Term shared_buffer(Term value);

  /// Stores to parts of one tensor that share no element.
  void store(std::span<const std::pair<Storage, Term>> parts);

  size_t store_count() const { return stores_.size(); }

  /// Adds to the graph all stores but those to buffers that nothing reads.
  Geometry finish();

 private:
  /// The terms are kept beside the tensor, since they are compared.
  struct Derived {
    Storage base;
    Strides strides;
    DType dtype;
  };

  VariableId add(Binding binding, Derived derived);
  const Derived* derived_at(uint32_t id) const;
  bool agree(const Strides& a, const Strides& b, VariableId view);
  std::vector<bool> needed_stores() const;

  Graph& graph_;
  SizeTerms& terms_;
  const Ast& ast_;
  std::vector<Binding> bindings_;
  std::vector<Derived> derived_;
  std::vector<Temporary> buffers_;
  std::map<NodeId, Term> shared_buffers_;
  std::optional<VariableId> nowhere_;
  /// The key is a binding's `view`.
  std::map<VariableId, uint16_t> versions_;
  std::vector<std::pair<Storage, Term>> stores_;
};

/// Returns the shape of the tensor that a port is bound to, with its inserted axes.
Shape shape_of(Storage storage, std::span<const Binding> bindings);

/// Returns the array node that reads this memory, and adds one if there is none.
Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings);

}  // namespace ocblas::compiler
