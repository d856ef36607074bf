#pragma once

#include <string>

#include "selection.hpp"

namespace ocblas::dump {

/// The kernel's text and all that is needed to launch it, as JSON. docs/dump.md lists the fields.
std::string kernel_json(const Subject& subject);

/// The table of operations, as JSON.
std::string operations_json();

}  // namespace ocblas::dump
