#pragma once

#include <string>

#include "templates/elementwise/named.hpp"

namespace ocblas::dump {

/// The kernel's PTX and all that is needed to launch it, as JSON. docs/dump.md lists the fields.
std::string kernel_json(const templates::elementwise::NamedSpec& spec);

/// The table of operations, as JSON.
std::string operations_json();

}  // namespace ocblas::dump
