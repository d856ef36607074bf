#pragma once

#include "fusion.hpp"

/// These are the expressions whose bandwidth is measured. Their widest array has up to kArrayBytes.
namespace ocblas::bench {

/// tests/peers/pytorch_fusions.py has each of these under its name.
std::vector<Fusion> fused_cases();
std::vector<Fusion> pixel_cases();
std::vector<Fusion> indexing_cases();
std::vector<Fusion> transposed_cases();
/// These have layouts that allow no 16-byte accesses, or no full tile.
std::vector<Fusion> awkward_cases();

}  // namespace ocblas::bench
