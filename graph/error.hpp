#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ocblas::graph {

/// This reports a fault in an expression's text, or in what is bound to its names.
class ExpressionError : public std::runtime_error {
 public:
  enum class Kind : uint8_t { invalid, too_large, not_supported, overlap };

  ExpressionError(Kind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace ocblas::graph
