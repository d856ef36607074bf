#pragma once

#include <fmt/format.h>

#include <string>

namespace ocblas {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with its code compiled once. fmt is used header-only so that libocblas does not
/// need libfmt, and calling it directly would add seconds to the build of each file.
template <class... Arguments>
std::string format_text(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_erased(pattern, fmt::make_format_args(arguments...));
}

}  // namespace ocblas
