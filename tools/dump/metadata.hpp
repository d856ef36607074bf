#pragma once

#include <span>
#include <string>

#include "subject.hpp"

namespace ocblas::dump {

/// A kernel's text and all that is needed to launch it, as a JSON object; or an array of those for
/// several. docs/dump.md lists the fields.
std::string kernels_json(std::span<const Subject> subjects);

/// The table of operations, as JSON.
std::string operations_json();

}  // namespace ocblas::dump
