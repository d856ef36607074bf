#pragma once

#include "templates/language/binding.hpp"
#include "templates/language/reductions.hpp"

/// `keepdims=False`. A launch has one set of axes, so a value that loses one goes through memory,
/// unless whatever follows can take that axis on instead.
namespace ocblas::templates::language {

/// A reduction's result, without the axes that it was along.
Typed without_axes(const Typed& result, const Along& along);

struct Store {
  Storage storage;
  Term value;
};

/// The same store with a dropped axis put back in all its operands, so that it can share the
/// reduction's launch. It is unchanged if there is no such axis, or if it cannot be put back.
Store with_axes_restored(const Store& store, std::span<const Binding> bindings);

/// The array node that reads this memory.
Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings);

}  // namespace ocblas::templates::language
