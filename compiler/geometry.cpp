#include "compiler/geometry.hpp"

#include <algorithm>

#include "ptxgen/float_environment.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::compiler {

Number value_of(const HostInput& input, const CallTensors& tensors) {
  if (input.kind == HostInput::Kind::size)
    return Number::from_whole(tensors.sizes()[static_cast<Extent>(input.id)]);
  if (input.kind == HostInput::Kind::phase)
    return {tensors.view_of(input.id).address % templates::kVectorBytes};
  if (input.kind != HostInput::Kind::stride) return {0};
  return Number::from_whole(tensors.view_of(input.id).strides[input.axis]);
}

bool ResolvedGeometry::resolve(const Geometry& geometry, const CallTensors& call) {
  geometry_ = &geometry;
  call_ = &call;
  scalars_.assign(2 * geometry.variables, {0});
  std::ranges::copy(call.scalars(), scalars_.begin());
  for (const HostInput& input : geometry.inputs) scalars_.push_back(value_of(input, call));

  const ptxgen::DefaultFloatEnvironment environment;
  terms_.clear();
  for (const Node& node : geometry.terms.nodes())
    terms_.push_back(value_on_host(geometry.terms, node, scalars_, terms_.data()));
  for (const auto& [condition, holds] : geometry.guards) {
    if ((terms_[condition].bits != 0) != holds) return false;
  }
  sizes_ = call.sizes();
  for (const auto& [size, extent] : geometry.sizes) {
    if (sizes_.add(terms_[size].whole()) != extent) return false;
  }
  views_.clear();
  for (const DerivedTensor& tensor : geometry.tensors) views_.push_back(resolved(tensor));
  return true;
}

bool ResolvedGeometry::refresh() {
  const std::span<const Number> fresh = call_->scalars();
  for (const Port& port : geometry_->terms.scalars()) {
    const uint32_t id = port.storage.id;
    if (id < fresh.size() && fresh[id] != scalars_[id]) return false;
  }
  std::ranges::copy(fresh, scalars_.begin());
  return true;
}

uint64_t ResolvedGeometry::offset_of(const DerivedTensor& tensor) const {
  return terms_[tensor.offset].bits * static_cast<uint64_t>(bytes_of(tensor.dtype));
}

View ResolvedGeometry::resolved(const DerivedTensor& tensor) const {
  const bool is_bound = !tensor.base.is_temporary && tensor.base.id != Storage::kNowhere;
  const uint64_t base = is_bound ? call_->view_of(tensor.base.id).address : 0;
  View view{base + offset_of(tensor), tensor.dtype, tensor.shape.rank, {}, {}};
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    view.sizes[axis] = sizes_[tensor.shape.extents[axis]];
    view.strides[axis] = terms_[tensor.strides[axis]].whole();
  }
  return view;
}

const View& ResolvedGeometry::view_of(size_t variable) const {
  const size_t variables = geometry_->variables;
  return variable < variables ? call_->view_of(variable) : views_[variable - variables];
}

void ResolvedGeometry::to_base(Storage& storage, uint64_t& offset) const {
  if (storage.is_temporary || storage.id < geometry_->variables) return;
  const DerivedTensor& tensor = geometry_->tensors[storage.id - geometry_->variables];
  storage = tensor.base;
  offset += offset_of(tensor);
}

}  // namespace ocblas::compiler
