#pragma once

#include <functional>

#include "templates/attention/key_tiles.hpp"

namespace ocblas::templates::attention {

/// This gives the shared memory address of one of the vectors of a key's value.
using VectorAddress = std::function<ptxgen::Value(ptxgen::Value key, ptxgen::Value vector)>;

/// A weight of 0 does not cancel NaN or an infinity. So this zeros each value in a partial tile
/// that holds one, if no row of the work tile sees its key. `thread` counts among the `threads`
/// that call.
void clear_hidden_values(const Work& work, KeyTile tile, ptxgen::Value thread, int threads,
                         const VectorAddress& address_of);

}  // namespace ocblas::templates::attention
