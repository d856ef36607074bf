#include "ptxgen/text.hpp"

namespace ocblas {

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace ocblas
