#pragma once

#include <span>
#include <string>

#include "subject.hpp"

namespace ocblas::dump {

/// Returns a JSON object with a kernel's text and all that is needed to launch it, or an array of
/// those for several kernels. docs/dump.md lists the fields.
std::string kernels_json(std::span<const Subject> subjects);

/// Returns the table of operations as JSON.
std::string operations_json();

}  // namespace ocblas::dump
