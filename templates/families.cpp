// This file has the one list of kernel families. Each defines `const Family& family()` in its own
// folder and namespace. An earlier one has the first claim to a node, and the last is the default.

#include <algorithm>

#include "templates/family.hpp"

// clang-format off
#define OCBLAS_FAMILIES(X) \
  X(attention)             \
  X(prologue)              \
  X(gemm)                  \
  X(scan)                  \
  X(topk)                  \
  X(reduce)                \
  X(elementwise)
// clang-format on

namespace ocblas::templates {

#define OCBLAS_DECLARE(name) \
  namespace name {           \
  const Family& family();    \
  }
OCBLAS_FAMILIES(OCBLAS_DECLARE)

std::span<const Family* const> all_families() {
#define OCBLAS_ADDRESS(name) &name::family(),
  static const std::array families{OCBLAS_FAMILIES(OCBLAS_ADDRESS)};
  return families;
}

const Family* family_of(const Graph& graph, const Node& node) {
  const auto found = std::ranges::find_if(
      all_families(), [&](const Family* family) { return family->implements(graph, node); });
  return found == all_families().end() ? nullptr : *found;
}

const Family& default_family() { return *all_families().back(); }

}  // namespace ocblas::templates
