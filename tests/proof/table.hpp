#pragma once

#include <span>
#include <string>

#include "proof/prover.hpp"

namespace ocblas::test {

/// Returns text such as "gelu f32: 2.41 ULP at -3.2".
std::string summary(const Verdict& verdict);

/// Returns the page docs/errors.md.
std::string markdown(std::span<const Verdict> verdicts, const std::string& device);

}  // namespace ocblas::test
