#pragma once

#include <span>

#include "templates/common/array.hpp"
#include "templates/common/vocabulary.hpp"

/// Load predicates keep a kernel from reading an input that cannot reach an output, such as C where
/// a beta in device memory is 0. Uniform scalars are inputs with one element for the whole launch.
namespace ocblas::templates {

/// Gives a load predicate to each input that selections on the uniform scalars can cut off.
void add_load_predicates(Graph& graph, std::span<const NodeId> uniform_scalars);

/// Returns a graph that copies an array of `dtype` where the load predicate of `input` holds, and
/// writes zeros otherwise. Its inputs are the uniform scalars that it needs, and then that array.
Graph predicated_copy(Graph graph, size_t input, DType dtype);

/// Emits the load predicates, and gives them to the arrays that stand for the graph's inputs. If
/// there are any, it first waits for the previous kernel.
void emit_load_predicates(const Graph& graph, std::span<Array> inputs);

}  // namespace ocblas::templates
