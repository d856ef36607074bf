#pragma once

#include <span>

#include "templates/fused_op.hpp"

namespace ocblas::compiler {

/// This is what the compiler needs to know of a call's arguments.
class CallTensors {
 public:
  virtual const graph::View& view_of(size_t variable) const = 0;
  /// Returns true if the op's outputs have elements.
  virtual bool has_work(const templates::FusedOp& op) const = 0;
  virtual const graph::Sizes& sizes() const = 0;
  /// These are indexed by variable, and then again for imaginary parts. If there are none, all
  /// count as 0.
  virtual std::span<const graph::Number> scalars() const { return {}; }
  /// If the storage is a derived tensor, this names what that is a part of, and adds its bytes from
  /// there to the offset.
  virtual void to_base(graph::Storage& /*storage*/, uint64_t& /*offset*/) const {}

 protected:
  ~CallTensors() = default;
};

}  // namespace ocblas::compiler
