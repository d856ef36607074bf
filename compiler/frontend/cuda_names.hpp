#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ocblas::compiler {

/// Returns the names of the functions that CUDA C++ text declares outside any named namespace or
/// class. It does not expand macros.
std::vector<std::string> functions_in(std::string_view cuda);

}  // namespace ocblas::compiler
