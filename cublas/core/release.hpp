#pragma once

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {

/// This is the release of cuBLAS whose interface the library has.
struct Release {
  int version() const { return 10000 * major + 100 * minor; }

  int property(int type) const {
    if (type < 0 || type > 2) refuse_value("type is ", type, ", and a property is 0 to 2");
    return type == 0 ? major : type == 1 ? minor : 0;
  }

  int major;
  int minor;
  int runtime_version;
};

extern const Release kRelease;

}  // namespace ocblas::cublas
