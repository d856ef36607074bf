#pragma once

#include <cfenv>

namespace ocblas::ptxgen {

/// Rounds to nearest, keeps subnormals and masks traps for a scope. A host program may have changed
/// any of these, and neither a kernel's text nor its results may depend on that.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    fegetmode(&saved_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { fesetmode(&saved_); }

 private:
  femode_t saved_{};
};

}  // namespace ocblas::ptxgen
