#pragma once

#include "ptxgen/ir/builder.hpp"

namespace ocblas::templates {

/// Returns true in the last of a tile's splits to get here, which may then read what the others
/// stored. Each split is a block, all of which must take part. `tile` and `splits` are u32.
ptxgen::Value is_last_split(ptxgen::Value tickets, ptxgen::Value tile, ptxgen::Value splits);

}  // namespace ocblas::templates
