#pragma once

#include "templates/gemm/spec.hpp"

/// These functions emit the kinds of GEMM kernel body.
namespace ocblas::templates::gemm {

/// Each block takes one work tile, and its threads copy tiles some steps ahead of multiplying them.
void emit_multistage(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

// In the others, TMA loads the factors, and a block takes one work tile after another.
void emit_wgmma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);
void emit_bf16x6(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);
void emit_persistent_mma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::gemm
