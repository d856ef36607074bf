#pragma once

#include <vector>

#include "compiler/call_tensors.hpp"
#include "compiler/frontend/ast.hpp"

/// A program with views has sizes, offsets and strides that follow from each call's own. Its
/// geometry keeps them as terms, so that one schedule serves every call that passes its guards.
namespace ocblas::compiler {

/// A temporary is a value that one launch leaves in scratch for later ones.
struct Temporary {
  Shape shape;
  DType dtype;
};

/// This is a scalar that the host knows, beside those that are bound to names.
struct HostInput {
  enum class Kind : uint8_t {
    size,
    stride,
    /// This is a variable's address modulo 16.
    phase,
    /// This is the code by which a kernel reports a bad index into a variable.
    name,
    /// It stores that code here.
    report_address,
  };

  bool operator==(const HostInput&) const = default;

  Kind kind;
  /// This is an extent or a variable.
  VariableId id = 0;
  uint8_t axis = 0;
};

/// A derived tensor is a view of a bound one, of a buffer, or of nowhere.
struct DerivedTensor {
  Storage base;
  DType dtype;
  Shape shape;
  /// These terms count elements.
  NodeId offset;
  std::array<NodeId, kMaxRank> strides;
};

struct Geometry {
  struct Guard {
    NodeId condition;
    bool holds;
  };

  /// Derived tensors are numbered after the variables, and host inputs after their two scalars
  /// each.
  size_t variables = 0;
  Graph terms;
  std::vector<HostInput> inputs;
  std::vector<Guard> guards;
  /// Each of these sizes must get this extent, when they are added to the call's in order.
  std::vector<std::pair<NodeId, Extent>> sizes;
  std::vector<DerivedTensor> tensors;
  /// These hold the values that are stored in order to be viewed. They are the first temporaries.
  std::vector<Temporary> buffers;
};

/// Returns the value of a size, a stride or a phase, and 0 for any other input.
Number value_of(const HostInput& input, const CallTensors& tensors);

/// These are a call's tensors, followed by those that a geometry derives from them. It allocates
/// only while it grows.
class ResolvedGeometry final : public CallTensors {
 public:
  /// Returns false if the call needs another geometry. Both arguments must outlast their use here.
  bool resolve(const Geometry& geometry, const CallTensors& call);
  /// Takes the call's new scalars, and returns false if the geometry must be resolved again.
  bool refresh();
  /// Sets each host input that is a name or the report's address to what `value` gives for it.
  template <class Value>
  void set_reporting(const Value& value) {
    for (size_t i = 0; i < geometry_->inputs.size(); ++i) {
      const HostInput& input = geometry_->inputs[i];
      if (input.kind == HostInput::Kind::name || input.kind == HostInput::Kind::report_address)
        scalars_[2 * geometry_->variables + i] = value(input);
    }
  }

  const View& view_of(size_t variable) const override;
  /// A schedule with a geometry has no op without work.
  bool has_work(const templates::FusedOp& /*op*/) const override { return true; }
  const Sizes& sizes() const override { return sizes_; }
  /// The host inputs follow the call's scalars.
  std::span<const Number> scalars() const override { return scalars_; }
  void to_base(Storage& storage, uint64_t& offset) const override;

 private:
  uint64_t offset_of(const DerivedTensor& tensor) const;
  View resolved(const DerivedTensor& tensor) const;

  const Geometry* geometry_ = nullptr;
  const CallTensors* call_ = nullptr;
  std::vector<Number> scalars_;
  std::vector<Number> terms_;
  Sizes sizes_;
  std::vector<View> views_;
};

}  // namespace ocblas::compiler
