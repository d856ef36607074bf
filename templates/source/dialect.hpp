#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/primitive.hpp"
#include "templates/common/vocabulary.hpp"

/// Contiguous elementwise kernels as source text, for back ends other than PTX.
namespace ocblas::templates::source {

inline constexpr int kBlockThreads = 256;

struct Parameter {
  enum class Kind : uint8_t { count, scalar, input, output };

  Kind kind;
  std::string name;
  DType dtype;  ///< of the value as it is passed, or of an array's elements
  /// This is the variable that its port is bound to.
  uint32_t variable = 0;
  std::string type{};  ///< as the language spells it
  std::optional<int> binding{};
  std::optional<int> offset{};  ///< in bytes, where values share a binding

  bool is_array() const { return kind == Kind::input || kind == Kind::output; }
};

/// A language's own way to write one primitive in one type.
struct Spelling {
  Primitive primitive;
  DType operand;
  DType result;
  std::string_view pattern;  ///< of the operands
};

/// Text that must come before a kernel in which `trigger` occurs.
struct Prelude {
  std::string_view trigger;
  std::string_view text;
  std::string_view feature{};  ///< what the device then needs
};

/// All that sets one language apart. Patterns are fmt's, and the defaults are C's.
struct Dialect {
  std::string_view name;
  std::string_view extension;
  /// How an array holds each DType. Empty where the language has no way.
  std::array<std::string_view, kDTypes.size()> types;
  /// What i32 and i64 arithmetic is done in, so that it wraps. Empty where it wraps anyway.
  std::string_view u32{};
  std::string_view u64{};
  std::string_view i32_suffix{};
  std::string_view i64_suffix{};

  std::string_view definition = "const {0} {1} = {2};";  ///< of a type, a name and a value
  std::string_view conversion = "({0}){1}";              ///< of a type and a value
  std::string_view choice = "{2} ? {0} : {1}";
  std::string_view scalar = "{}";        ///< how the body reads one
  std::string_view reinterpretation{};   ///< of a type and a value
  std::string_view f32_function = "{}";  ///< of C's name for it
  std::string_view f64_function = "{}";
  std::string_view function_declaration{};  ///< of a type, a name and parameters; if one is needed
  std::span<const Spelling> spellings{};
  std::span<const Primitive> lacking{};  ///< of C's math functions
  std::span<const Prelude> preludes{};

  /// Says how each parameter is passed, and gives the text up to the body of the loop over `i`.
  std::string (*open)(std::string_view entry, std::span<Parameter> parameters);

  std::string_view type_of(DType dtype) const { return types[static_cast<size_t>(dtype)]; }
  bool has(DType dtype) const { return !type_of(dtype).empty(); }
};

std::span<const Dialect> all_dialects();

}  // namespace ocblas::templates::source
