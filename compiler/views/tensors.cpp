#include "compiler/views/tensors.hpp"

#include <algorithm>
#include <set>

namespace ocblas::compiler {
namespace {

constexpr size_t kMaxDerivedTensors = 8192;

}  // namespace

bool Strides::is_same_as(const Strides& other) const {
  return extents == other.extents && offset.node == other.offset.node &&
         std::ranges::equal(steps, other.steps, {}, &Term::node, &Term::node);
}

Tensors::Tensors(Graph& graph, SizeTerms& terms, const Ast& ast, std::span<const Binding> bindings)
    : graph_(graph), terms_(terms), ast_(ast), bindings_(bindings.begin(), bindings.end()) {}

Term Tensors::read(VariableId id, AxisSet inserted) {
  return array_at(graph_, {id, inserted, false, versions_[bindings_[id].view]}, bindings_);
}

bool Tensors::is_stale(Storage storage) const {
  const auto latest = versions_.find(bindings_[storage.id].view);
  return latest != versions_.end() && latest->second != storage.version;
}

const Tensors::Derived* Tensors::derived_at(uint32_t id) const {
  const size_t variables = ast_.variables.size();
  return id < variables ? nullptr : &derived_[id - variables];
}

Strides Tensors::row_major(const Shape& shape) {
  Strides strides{shape.extents, terms_.constant(0), {}};
  Term count = terms_.constant(1);
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    strides.steps[axis] = shape.extents[axis] == kOne ? strides.offset : count;
    count = times(count, terms_.size(shape.extents[axis]));
  }
  return strides;
}

Strides Tensors::strides_of(Storage storage) {
  const Derived* derived = derived_at(storage.id);
  const Shape& own = bindings_[storage.id].shape;
  const Term zero = terms_.constant(0);
  Strides strides{shape_of(storage, bindings_).extents,
                  derived != nullptr ? derived->strides.offset : zero,
                  {}};
  strides.steps.fill(zero);
  for (size_t axis = 0, from = 0; axis < kMaxRank; ++axis) {
    if ((storage.inserted >> axis & 1) != 0) continue;
    if (own.extents[from] != kOne) {
      strides.steps[axis] = derived != nullptr
                                ? derived->strides.steps[from]
                                : terms_.stride(static_cast<VariableId>(storage.id), own, from);
    }
    ++from;
  }
  return strides;
}

VariableId Tensors::add(Binding binding, Derived derived) {
  if (derived_.size() == kMaxDerivedTensors) {
    throw ExpressionError(ExpressionError::Kind::too_large,
                          format_text("the expression makes more than {} views, which is the limit",
                                      kMaxDerivedTensors));
  }
  binding.kind = Binding::Kind::derived;
  binding.shape = Shape{derived.strides.extents}.trimmed();
  bindings_.push_back(binding);
  derived_.push_back(derived);
  return static_cast<VariableId>(bindings_.size() - 1);
}

bool Tensors::is_written(VariableId view) const {
  return view < ast_.variables.size() && ast_.variables[view].is_assigned;
}

// A launch may write a view that it reads, so it pays to know those that are equal by value.
bool Tensors::agree(const Strides& a, const Strides& b, VariableId view) {
  if (a.is_same_as(b)) return true;
  if (a.extents != b.extents || !is_written(view)) return false;
  Term all = a.offset == b.offset;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (a.steps[axis].node != b.steps[axis].node) all = both(all, a.steps[axis] == b.steps[axis]);
  }
  return terms_.holds(all);
}

std::optional<VariableId> Tensors::variable_of(Storage storage) const {
  const Derived* parent = derived_at(storage.id);
  const Storage base = parent != nullptr ? parent->base : storage;
  if (base.is_temporary || base.id == Storage::kNowhere) return std::nullopt;
  return static_cast<VariableId>(base.id);
}

Term Tensors::loaded(Storage storage, DType dtype, const Strides& strides, Term further) {
  storage = derived(storage, strides);
  const bool counts = storage.addressed && dtype == DType::i64 && storage.addressed != dtype;
  const bool gathers = !counts && !is_constant(further, 0);
  if (!counts) storage.addressed = gathers ? std::optional(dtype) : std::nullopt;
  const Term array = array_at(graph_, storage, bindings_);
  if (counts) return plus(array, further);
  return gathers ? graph_.apply(Primitive::load, dtype, {array, further}) : array;
}

Storage Tensors::derived(Storage storage, const Strides& strides) {
  return derived(storage, strides, bindings_[storage.id].dtype);
}

Storage Tensors::derived(Storage storage, const Strides& strides, DType dtype) {
  const Derived* parent = derived_at(storage.id);
  const Storage base = parent != nullptr ? parent->base : Storage{storage.id};
  Binding binding = bindings_[storage.id];
  binding.dtype = dtype;
  storage.inserted = 0;
  if (variable_of(storage) && bindings_[base.id].dtype == dtype &&
      agree(strides, strides_of(base), binding.view)) {
    storage.id = base.id;
    return storage;
  }
  const auto known = std::ranges::find_if(derived_, [&](const Derived& other) {
    return other.base == base && other.dtype == dtype &&
           agree(strides, other.strides, binding.view);
  });
  storage.id = known == derived_.end()
                   ? add(binding, {base, strides, dtype})
                   : static_cast<uint32_t>(std::ssize(ast_.variables) + (known - derived_.begin()));
  return storage;
}

Term Tensors::offsets(const Strides& strides) {
  if (!nowhere_) {
    nowhere_ = add({.dtype = DType::u8, .view = static_cast<VariableId>(bindings_.size())},
                   {{Storage::kNowhere}, strides, DType::u8});
  }
  const Storage storage = derived({.id = *nowhere_, .addressed = DType::u8}, strides);
  return array_at(graph_, storage, bindings_);
}

Term Tensors::buffered(Term value, Shape shape) {
  shape = shape.trimmed();
  const Storage base{.id = static_cast<uint32_t>(buffers_.size()), .is_temporary = true};
  buffers_.push_back({shape, value.dtype()});
  const VariableId id =
      add({.dtype = value.dtype(), .view = static_cast<VariableId>(bindings_.size())},
          {base, row_major(shape), value.dtype()});
  store(std::array{std::pair(Storage{id}, value)});
  return read(id);
}

Term Tensors::shared_buffer(Term value) {
  const auto known = shared_buffers_.find(value.node);
  return known != shared_buffers_.end()
             ? known->second
             : shared_buffers_[value.node] = buffered(value, graph_.nodes()[value.node].shape);
}

void Tensors::store(std::span<const std::pair<Storage, Term>> parts) {
  const uint16_t version = ++versions_[bindings_[parts[0].first.id].view];
  for (const auto& part : parts) stores_.emplace_back(part).first.version = version;
}

// A store reads only what was stored before it, so one pass from the last finds all that is needed.
std::vector<bool> Tensors::needed_stores() const {
  std::vector<bool> is_needed(stores_.size(), true);
  if (buffers_.empty()) return is_needed;
  std::vector<bool> is_seen(graph_.nodes().size());
  std::set<VariableId> read_views;
  for (size_t i = stores_.size(); i-- > 0;) {
    const auto& [storage, value] = stores_[i];
    const VariableId view = bindings_[storage.id].view;
    is_needed[i] = (derived_at(view) == nullptr || read_views.contains(view)) &&
                   !bindings_[storage.id].shape.is_empty();
    for (std::vector<NodeId> waiting(is_needed[i] ? 1 : 0, value.node); !waiting.empty();) {
      const NodeId id = waiting.back();
      waiting.pop_back();
      if (is_seen[id]) continue;
      is_seen[id] = true;
      const Node& node = graph_.nodes()[id];
      if (node.primitive == Primitive::array)
        read_views.insert(bindings_[graph_.port_of(node).storage.id].view);
      waiting.insert(waiting.end(), node.operands.begin(), node.operands.end());
    }
  }
  return is_needed;
}

Geometry Tensors::finish() {
  const std::vector<bool> is_needed = needed_stores();
  // A buffer that nothing needs takes no scratch.
  std::vector<Temporary> buffers(buffers_.size(), {{{kEmpty}, 1}, DType::u8});
  for (size_t i = 0; i < stores_.size(); ++i) {
    if (!is_needed[i]) continue;
    const Derived* derived = derived_at(stores_[i].first.id);
    if (derived != nullptr && derived->base.is_temporary)
      buffers[derived->base.id] = buffers_[derived->base.id];
  }
  std::vector<DerivedTensor> tensors;
  for (const auto& [base, strides, dtype] : derived_) {
    const Binding& binding = bindings_[ast_.variables.size() + tensors.size()];
    DerivedTensor tensor{base, dtype, binding.shape, strides.offset.node, {}};
    std::ranges::transform(strides.steps, tensor.strides.begin(), &Term::node);
    tensors.push_back(tensor);
  }
  Geometry geometry = terms_.finish(std::move(tensors), std::move(buffers));
  for (size_t i = 0; i < stores_.size(); ++i) {
    if (is_needed[i]) graph_.store("", stores_[i].second, stores_[i].first);
  }
  return geometry;
}

Shape shape_of(Storage storage, std::span<const Binding> bindings) {
  return bindings[storage.id].shape.with_axes(storage.inserted).value();
}

Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings) {
  const auto known = std::ranges::find(graph.arrays(), storage, &Port::storage);
  if (known != graph.arrays().end()) return {&graph, known->node};
  return graph.array("", storage.addressed ? DType::i64 : bindings[storage.id].dtype, storage,
                     shape_of(storage, bindings));
}

}  // namespace ocblas::compiler
