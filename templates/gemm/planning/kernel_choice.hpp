#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/gemm/planning/tiling.hpp"

/// This file chooses the core for a product, and how its kernel reads the arrays.
namespace ocblas::templates::gemm {

/// Returns the core for a large product, whose factors may be repacked.
Core best_core(const Problem& problem, const Layout& layout, const Hardware& hardware);

/// Returns the axis that a core reads a factor along. Two right factors must agree, and wgmma
/// cannot transpose tf32.
size_t axis_for(Core core, const Layout& layout, size_t factor);

/// Returns true if the threads can copy the ends of the matrix's lines as vectors.
bool can_copy_ends(const Layout::Matrix& matrix, size_t axis, const Hardware& hardware);

/// Returns true if the factor's lines are aligned vectors that the core can copy.
bool has_vectors(Core core, bool uses_tma, const Layout& layout, size_t factor,
                 const Hardware& hardware);

/// Returns a spec that lacks only its tiling.
Spec spec_for(Core core, bool uses_tma, const Problem& problem, const Layout& layout,
              const Hardware& hardware);

/// Weighs the kernel that loads by TMA against the one that does not, for the factors as they lie.
Tiling choose_tiling(const Problem& problem, const Layout& layout, const ProblemSize& sizes,
                     const Hardware& hardware);

}  // namespace ocblas::templates::gemm
