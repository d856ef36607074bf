#pragma once

#include "ptxgen/ir/builder.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/elementwise/spec.hpp"

/// These emit the variants of an elementwise kernel. A thread does all its loads before its first
/// store, so an output may be one of the inputs.
namespace ocblas::templates::elementwise {

void emit_contiguous(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

void emit_strided(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

void emit_tiled(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::elementwise
