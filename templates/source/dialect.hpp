#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/primitive.hpp"
#include "templates/common/vocabulary.hpp"

/// This folder prints contiguous elementwise kernels as source text, for back ends other than PTX.
namespace ocblas::templates::source {

inline constexpr int kBlockThreads = 256;

struct Parameter {
  enum class Kind : uint8_t { count, scalar, input, output };

  Kind kind;
  std::string name;
  /// This is the type of the value as it is passed, or of an array's elements.
  DType dtype;
  /// This is the variable that its port is bound to.
  uint32_t variable = 0;
  /// This is the type as the language spells it.
  std::string type{};
  std::optional<int> binding{};
  /// This counts bytes, and is set where values share a binding.
  std::optional<int> offset{};

  bool is_array() const { return kind == Kind::input || kind == Kind::output; }
};

/// This is a language's own way to write one primitive in one type.
struct Spelling {
  Primitive primitive;
  DType operand;
  DType result;
  /// The pattern takes the operands.
  std::string_view pattern;
};

/// This is text that must come before a kernel in which `trigger` occurs.
struct Prelude {
  std::string_view trigger;
  std::string_view text;
  /// The device then needs this feature.
  std::string_view feature{};
};

/// This is all that sets one language apart. Patterns are fmt's, and the defaults are C's.
struct Dialect {
  std::string_view name;
  std::string_view extension;
  /// These are the element types for arrays of each DType. One is empty if the language has none.
  std::array<std::string_view, kDTypes.size()> types;
  /// Arithmetic on i32 and i64 is done in these, so that it wraps. They are empty if it wraps
  /// anyway.
  std::string_view u32{};
  std::string_view u64{};
  std::string_view i32_suffix{};
  std::string_view i64_suffix{};

  /// This takes a type, a name and a value.
  std::string_view definition = "const {0} {1} = {2};";
  /// This takes a type and a value.
  std::string_view conversion = "({0}){1}";
  std::string_view choice = "{2} ? {0} : {1}";
  /// The body reads a scalar in this way.
  std::string_view scalar = "{}";
  /// This takes a type and a value.
  std::string_view reinterpretation{};
  /// These two take C's name for the function.
  std::string_view f32_function = "{}";
  std::string_view f64_function = "{}";
  /// This takes a type, a name and parameters. It is empty if functions need no declaration.
  std::string_view function_declaration{};
  std::span<const Spelling> spellings{};
  /// The language lacks these of C's math functions.
  std::span<const Primitive> lacking{};
  std::span<const Prelude> preludes{};

  /// This sets how each parameter is passed, and returns the text up to the body of the loop over
  /// `i`.
  std::string (*open)(std::string_view entry, std::span<Parameter> parameters);

  std::string_view type_of(DType dtype) const { return types[static_cast<size_t>(dtype)]; }
  bool has(DType dtype) const { return !type_of(dtype).empty(); }
};

std::span<const Dialect> all_dialects();

}  // namespace ocblas::templates::source
