#pragma once

#include "templates/scan/spec.hpp"

namespace ocblas::templates::scan {

/// Adding this changes nothing, not even a zero's sign.
ptxgen::Value nothing_of(ptxgen::Builder& builder, ptxgen::Type type);

/// Returns the sum of a row's chunks before this block's, whose own sum is `total`. The order of
/// the additions depends on `chunk` alone, so the bits repeat. `posts` is the row's first.
ptxgen::Value look_back(ptxgen::Value posts, ptxgen::Value chunk, ptxgen::Value total,
                        int block_threads);

}  // namespace ocblas::templates::scan
