#include "templates/source/printer.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"
#include "templates/source/expand.hpp"

namespace ocblas::templates::source {
namespace {

using P = Primitive;
using Kind = Parameter::Kind;
using Operands = std::array<std::string, 3>;

struct Word {
  Primitive primitive;
  std::string_view text;
};

// clang-format off
constexpr auto kOperators = std::to_array<Word>({
    {P::less, "{} < {}"}, {P::less_equal, "{} <= {}"}, {P::equal, "{} == {}"}, {P::not_equal, "{} != {}"},
    {P::logical_and, "{} && {}"}, {P::logical_or, "{} || {}"}, {P::logical_not, "!{}"},
    {P::add, "{} + {}"}, {P::sub, "{} - {}"}, {P::mul, "{} * {}"}, {P::div, "{} / {}"}, {P::neg, "-{}"},
    {P::shift_left, "{} << {}"}, {P::shift_right, "{} >> {}"},
    {P::bit_and, "{} & {}"}, {P::bit_or, "{} | {}"}, {P::bit_xor, "{} ^ {}"},
});

constexpr auto kFunctions = std::to_array<Word>({
    {P::fma, "fma"}, {P::fmod, "fmod"}, {P::abs, "fabs"}, {P::floor, "floor"}, {P::ceil, "ceil"}, {P::round, "rint"},
    {P::trunc, "trunc"}, {P::sqrt, "sqrt"}, {P::rsqrt, "rsqrt"}, {P::exp, "exp"}, {P::exp2, "exp2"},
    {P::expm1, "expm1"}, {P::log, "log"}, {P::log2, "log2"}, {P::log1p, "log1p"}, {P::sin, "sin"},
    {P::cos, "cos"}, {P::tan, "tan"}, {P::tanh, "tanh"}, {P::erf, "erf"}, {P::erfc, "erfc"}, {P::pow, "pow"},
});
// clang-format on

std::optional<std::string_view> word_for(Primitive primitive, std::span<const Word> words) {
  const auto found = std::ranges::find(words, primitive, &Word::primitive);
  return found == words.end() ? std::nullopt : std::optional(found->text);
}

std::string filled(std::string_view pattern, std::string_view a, std::string_view b = {},
                   std::string_view c = {}) {
  return format_erased({pattern.data(), pattern.size()}, fmt::make_format_args(a, b, c));
}

/// Returns the shortest digits that read back as the value. fmt uses no locale for them.
template <class Real>
std::string real_digits(Real value) {
  const std::string digits = format_text("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

/// This writes one element's work as a statement for each node. The graph must have been expanded.
class BodyPrinter {
 public:
  BodyPrinter(const Dialect& dialect, const Graph& graph) : dialect_(dialect), graph_(graph) {
    std::vector<std::string> values;
    size_t defined = 0;
    for (const Node& node : graph.nodes()) {
      Operands x;
      for (size_t i = 0; i < node.operands.size(); ++i) x.at(i) = values[node.operands[i]];
      if (node.primitive == P::constant) {
        values.push_back(literal(node.number(), node.dtype));
        continue;
      }
      values.push_back(format_text("v{}", defined++));
      const std::string_view type =
          node.dtype == DType::boolean ? "bool" : dialect.type_of(node.dtype);
      put(filled(dialect.definition, type, values.back(), value_of(node, x)));
    }
    // All loads come first, so an output may be an input.
    for (const Port& port : graph.outputs()) {
      put(format_text("{}[i] = {};", port.name, values[port.node]));
    }
  }

  const std::string& text() const { return text_; }
  const std::set<std::string>& declarations() const { return declarations_; }

 private:
  void put(const std::string& statement) { text_ += "    " + statement + "\n"; }

  std::string converted(std::string_view type, std::string_view value) const {
    return filled(dialect_.conversion, type, value);
  }

  std::optional<std::string> own_spelling(Primitive primitive, DType operand, DType result,
                                          const Operands& x) const {
    for (const Spelling& own : dialect_.spellings) {
      if (own.primitive == primitive && own.operand == operand && own.result == result) {
        return filled(own.pattern, x[0], x[1], x[2]);
      }
    }
    return std::nullopt;
  }

  std::string reinterpreted(DType from, DType to, const std::string& x) const {
    if (bytes_of(from) < 4) throw std::invalid_argument("only PTX can reinterpret a narrow type");
    return own_spelling(P::reinterpret, from, to, {x})
        .value_or(filled(dialect_.reinterpretation, dialect_.type_of(to), x));
  }

  // A bf16 is held as the upper half of an f32's bits.
  std::string cast_of(DType from, DType to, const std::string& x) const {
    if (const auto own = own_spelling(P::cast, from, to, {x})) return *own;
    if (from == DType::bf16) {
      return reinterpreted(DType::i32, to, format_text("(int)(({}){} << 16)", dialect_.u32, x));
    }
    if (to != DType::bf16) return converted(dialect_.type_of(to), x);
    const std::string bits = converted(dialect_.u32, reinterpreted(from, DType::i32, x));
    return converted(
        dialect_.type_of(to),
        format_text("({0} != {0} ? 0x7fff : ({1} + 0x7fff + ({1} >> 16 & 1)) >> 16)", x, bits));
  }

  std::string integer_literal(int64_t value, DType dtype) const {
    const std::string_view suffix = dtype == DType::i64 ? dialect_.i64_suffix : dialect_.i32_suffix;
    // The lowest value's digits would not fit the type before they are negated.
    const bool is_lowest = bytes_of(dtype) >= 4 && value == range_of(dtype).lowest;
    return is_lowest ? format_text("({}{} - 1)", value + 1, suffix)
                     : format_text("{}{}", value, suffix);
  }

  std::string literal(Number value, DType dtype) const {
    if (dtype == DType::boolean) return value.bits != 0 ? "true" : "false";
    if (kIntegerTypes.has(dtype)) return integer_literal(value.whole(), dtype);
    const double real = std::isnan(value.real()) ? std::nan("") : value.real();
    if (dtype == DType::f64) {
      const std::string bits = integer_literal(std::bit_cast<int64_t>(real), DType::i64);
      return std::isfinite(real) ? real_digits(real) : reinterpreted(DType::i64, dtype, bits);
    }
    const auto single = static_cast<float>(real);
    if (dtype == DType::bf16) return format_text("{:#x}", std::bit_cast<uint32_t>(single) >> 16);
    const std::string bits = integer_literal(std::bit_cast<int32_t>(single), DType::i32);
    const std::string text = std::isfinite(real) ? real_digits(single) + "f"
                                                 : reinterpreted(DType::i32, DType::f32, bits);
    return dtype == DType::f16 ? cast_of(DType::f32, dtype, text) : text;
  }

  /// C leaves a signed overflow undefined. Bytes are promoted to int, which holds their results.
  std::string integer_arithmetic(const Node& node, std::string_view pattern, Operands x) const {
    const std::string_view wrapping = node.dtype == DType::i64 ? dialect_.u64 : dialect_.u32;
    if (wrapping.empty()) return filled(pattern, x[0], x[1]);
    const bool needs_sign = node.primitive == P::div || node.primitive == P::shift_right;
    if (node.primitive == P::shift_left || (bytes_of(node.dtype) > 1 && !needs_sign)) {
      x = {converted(wrapping, x[0]), converted(wrapping, x[1])};
    }
    return converted(dialect_.type_of(node.dtype),
                     format_text("({})", filled(pattern, x[0], x[1])));
  }

  std::string function_call(const Node& node, std::string_view c_name, const Operands& x) {
    const std::string name =
        filled(node.dtype == DType::f64 ? dialect_.f64_function : dialect_.f32_function, c_name);
    const std::string_view list =
        std::array{"{}", "{}, {}", "{}, {}, {}"}[node.operands.size() - 1];
    if (!dialect_.function_declaration.empty()) {
      const std::string_view type = dialect_.type_of(node.dtype);
      declarations_.insert(
          filled(dialect_.function_declaration, type, name, filled(list, type, type, type)));
    }
    return format_text("{}({})", name, filled(list, x[0], x[1], x[2]));
  }

  std::string value_of(const Node& node, const Operands& x) {
    switch (node.primitive) {
      case P::array:
        return graph_.arrays()[node.index()].name +
               (node.dtype == DType::boolean ? "[i] != 0" : "[i]");
      case P::scalar: return filled(dialect_.scalar, graph_.scalars()[node.index()].name);
      case P::cast: return cast_of(graph_.operand_dtype(node), node.dtype, x[0]);
      case P::reinterpret: return reinterpreted(graph_.operand_dtype(node), node.dtype, x[0]);
      case P::select: return filled(dialect_.choice, x[0], x[1], x[2]);
      default: break;
    }
    if (const auto own = own_spelling(node.primitive, graph_.operand_dtype(node), node.dtype, x)) {
      return *own;
    }
    if (const auto pattern = word_for(node.primitive, kOperators)) {
      return kIntegerTypes.has(node.dtype) ? integer_arithmetic(node, *pattern, x)
                                           : filled(*pattern, x[0], x[1]);
    }
    return function_call(node, word_for(node.primitive, kFunctions).value(), x);
  }

  const Dialect& dialect_;
  const Graph& graph_;
  std::string text_;
  std::set<std::string> declarations_;
};

[[noreturn]] void refuse_type(const Dialect& dialect, DType dtype, std::string_view use) {
  DTypeSet types{};
  for (const DTypeInfo& info : kDTypes) {
    if (dialect.has(info.dtype)) types = types | DTypeSet{info.dtype};
  }
  throw std::invalid_argument(format_text("{} has no {}{}; its types are {}", dialect.name,
                                          name_of(dtype), use, names_of(types)));
}

std::vector<Parameter> parameters_of(const Dialect& dialect, const Graph& graph) {
  std::vector<Parameter> list{
      {Kind::count, "n", dialect.has(DType::i64) ? DType::i64 : DType::i32}};
  const auto add = [&](Kind kind, const std::vector<Port>& ports) {
    for (const Port& port : ports) {
      const DType dtype = graph.dtype_of(port);
      check_type(dialect, dtype);
      // As in PTX, a byte is passed as an i32.
      const bool widens = kind == Kind::scalar && kNarrowIntegerTypes.has(dtype);
      list.push_back({kind, port.name, widens ? DType::i32 : dtype, port.storage.id});
    }
  };
  add(Kind::scalar, graph.scalars());
  add(Kind::input, graph.arrays());
  add(Kind::output, graph.outputs());
  for (Parameter& parameter : list) parameter.type = dialect.type_of(parameter.dtype);
  return list;
}

}  // namespace

void check_type(const Dialect& dialect, DType dtype) {
  if (!dialect.has(dtype)) refuse_type(dialect, dtype, dtype == DType::boolean ? " arrays" : "");
}

Kernel print_kernel(const Dialect& dialect, std::string_view entry, const Graph& graph) {
  if (!graph.functions().empty()) {
    throw std::invalid_argument("only PTX can call a user's CUDA function");
  }
  const ptxgen::DefaultFloatEnvironment environment;
  for (const Node& node : graph.nodes()) {
    if (is_complex(node.dtype)) check_type(dialect, node.dtype);
  }
  const Graph expanded = expand(graph, dialect.lacking);
  Kernel kernel{{}, parameters_of(dialect, expanded), {}};
  for (const Node& node : expanded.nodes()) {
    if (node.dtype == DType::boolean || dialect.has(node.dtype)) continue;
    refuse_type(dialect, node.dtype,
                ", which a step of this expression is worked in (for '/', '**' or a real beside an "
                "integer k, write f32(k))");
  }

  const BodyPrinter body(dialect, expanded);
  const std::string function = dialect.open(entry, kernel.parameters) + body.text() + "  }\n}\n";
  kernel.text = "// Generated by ocblas.\n";
  for (const Prelude& prelude : dialect.preludes) {
    if (function.find(prelude.trigger) == std::string::npos) continue;
    kernel.text += prelude.text;
    if (!prelude.feature.empty()) kernel.features.push_back(prelude.feature);
  }
  for (const std::string& declaration : body.declarations()) kernel.text += declaration;
  kernel.text += "\n" + function;
  return kernel;
}

}  // namespace ocblas::templates::source
