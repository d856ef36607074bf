#pragma once

#include <functional>

#include "templates/common/indexing.hpp"

namespace ocblas::templates {

/// Runs `body` for each index from `first` on that is below `end`, which may be none.
void for_range(ptxgen::Value first, ptxgen::Value end, ptxgen::Input step,
               const std::function<void(ptxgen::Value)>& body);

/// Does the same, while `body` carries a state from each index to the next. Returns the last state.
Values fold_range(ptxgen::Value first, ptxgen::Value end, ptxgen::Input step, const Values& initial,
                  const std::function<Values(ptxgen::Value, Values)>& body);

}  // namespace ocblas::templates
