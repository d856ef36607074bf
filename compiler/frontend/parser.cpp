// This file parses an expression's text into an Ast by precedence climbing.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <utility>

#include "compiler/frontend/advice.hpp"
#include "compiler/frontend/ast.hpp"
#include "compiler/frontend/functions.hpp"
#include "compiler/frontend/lexer.hpp"
#include "compiler/frontend/operators.hpp"
#include "compiler/inference/reductions.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::compiler {
namespace {

using Kind = AstNode::Kind;
using Item = SubscriptItem::Kind;

/// A level says how tightly an operator binds. The order is Python's.
enum Level : uint8_t {
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kSign,
  kPower
};

struct Operator {
  std::string_view symbol;
  Level level;
  Kind kind;
  std::string_view operation{};
};

constexpr auto kOperators = std::to_array<Operator>({
    {"or", kOr, Kind::logical_or},
    {"and", kAnd, Kind::logical_and},
    {"<", kComparison, Kind::comparison, "less"},
    {"<=", kComparison, Kind::comparison, "less_equal"},
    {">", kComparison, Kind::comparison, "greater"},
    {">=", kComparison, Kind::comparison, "greater_equal"},
    {"==", kComparison, Kind::comparison, "equal"},
    {"!=", kComparison, Kind::comparison, "not_equal"},
    {"|", kBitOr, Kind::operation, "|"},
    {"^", kBitXor, Kind::operation, "^"},
    {"&", kBitAnd, Kind::operation, "&"},
    {"<<", kShift, Kind::operation, "<<"},
    {">>", kShift, Kind::operation, ">>"},
    {"+", kSum, Kind::operation, "add"},
    {"-", kSum, Kind::operation, "sub"},
    {"*", kProduct, Kind::operation, "mul"},
    {"/", kProduct, Kind::operation, "/"},
    {"//", kProduct, Kind::operation, "//"},
    {"%", kProduct, Kind::operation, "%"},
    {"@", kProduct, Kind::product},
    {"**", kPower, Kind::power},
});

const Operator* find_operator(std::string_view symbol) {
  const auto* found = std::ranges::find(kOperators, symbol, &Operator::symbol);
  return found == kOperators.end() ? nullptr : found;
}

/// Returns the operator of an assignment such as `+=`, or null.
const Operator* update_operator(const Token& token) {
  if (token.kind != Token::Kind::symbol || !token.text.ends_with('=')) return nullptr;
  const Operator* op = find_operator(token.text.substr(0, token.text.size() - 1));
  return op != nullptr && op->level > kComparison ? op : nullptr;
}

std::optional<AstNode> constant_named(const Token& name) {
  const auto real = [&](double value) {
    return AstNode{.kind = Kind::real, .place = name.place, .real = value};
  };
  if (name.text == "pi") return real(std::numbers::pi);
  if (name.text == "inf") return real(HUGE_VAL);
  if (name.text == "nan") return real(std::nan(""));
  if (name.text != "True" && name.text != "False") return std::nullopt;
  return AstNode{.kind = Kind::truth, .place = name.place, .whole = name.text == "True" ? 1 : 0};
}

std::string describe(const Token& token) {
  if (token.kind == Token::Kind::end) return "the end of the text";
  return token.kind == Token::Kind::line_end ? "the end of the line" : quoted(token.text);
}

/// Goes on from an opening bracket. It returns the token after the closing one, and whether there
/// was a comma, or nothing at all, directly between the two.
std::pair<Token, bool> past_brackets(Lexer& lexer) {
  bool is_list = false;
  for (int depth = 1, count = 0; depth > 0; ++count) {
    const Token token = lexer.next();
    if (token.kind == Token::Kind::end) return {token, false};
    if (token.is("(") || token.is("[")) ++depth;
    if (token.is(")") || token.is("]")) --depth;
    is_list = is_list || (depth == 1 && token.is(",")) || (depth == 0 && count == 0);
  }
  return {lexer.next(), is_list};
}

class Parser {
 public:
  Parser(std::string_view source, std::span<const std::string> user_functions,
         std::string_view result_name)
      : lexer_(source),
        token_(lexer_.next()),
        user_functions_(user_functions),
        result_name_(result_name) {}

  Ast parse() && {
    while (token_.kind != Token::Kind::end) {
      if (!at_statement_end()) at_bare_value() ? bare_value() : statement();
      advance();
    }
    if (ast_.statements.empty()) expected("a statement such as 'y = x + 1'");
    return std::move(ast_);
  }

 private:
  Token advance() {
    follows_semicolon_ = token_.is(";");
    return std::exchange(token_, lexer_.next());
  }

  bool at_statement_end() const {
    return token_.kind == Token::Kind::end || token_.kind == Token::Kind::line_end ||
           token_.is(";");
  }

  [[noreturn]] void expected(std::string_view what, std::string_view advice = "") const {
    fail(token_.place, format_text("expected {}, not {}{}", what, describe(token_), advice));
  }

  /// Reports a wrong token after a whole value, where an operator or `what` could come.
  [[noreturn]] void expected_operator_or(std::string_view what) const {
    std::string advice;
    if (token_.kind != Token::Kind::end && (token_.kind != Token::Kind::symbol || token_.is("("))) {
      advice = advice_on_word(token_.text);
    }
    if (token_.is(",")) advice = "; write 0.5 for a fraction, or ';' between statements";
    if (token_.is("="))
      advice =
          "; write '==' to compare, and give a function's arguments by position, except for axis= "
          "and keepdims=. Only a name or a subscript of one can be assigned to";
    expected(format_text("an operator or {}", what), advice);
  }

  void count_node(Place place) {
    if (++node_count_ <= kMaxNodes) return;
    fail(place, format_text("the expression has more than {} nodes, which is the limit", kMaxNodes),
         ExpressionError::Kind::too_large);
  }

  AstNodeId add(AstNode node) {
    if (node.kind > Kind::variable) count_node(node.place);
    if (node.kind == Kind::reduction || node.kind == Kind::product || node.kind >= Kind::uniform)
      ast_.is_elementwise = false;
    if (node.kind == Kind::reduction && node.reduction->name == "softmax") has_softmax_ = true;
    // An attention takes views of its factors.
    if (node.is_view() || (node.kind == Kind::product && has_softmax_)) ast_.has_views = true;
    nodes_.push_back(std::move(node));
    return static_cast<AstNodeId>(nodes_.size() - 1);
  }

  AstNodeId add(const Operator& op, Place place, AstNodeId left, AstNodeId right) {
    const AstNodeId id = add({.kind = op.kind,
                              .place = place,
                              .operands = {left, right},
                              .operation = operation_of_operator(op.operation)});
    if (op.level >= kBitOr && op.level <= kBitAnd) unbracketed_.insert(id);
    return id;
  }

  VariableId variable(const Token& name) {
    const auto [entry, is_new] = ids_.try_emplace(name.text, static_cast<VariableId>(ids_.size()));
    if (is_new) {
      count_node(name.place);
      ast_.variables.push_back({std::string(name.text)});
      last_assignments_.emplace_back();
    }
    return entry->second;
  }

  AstNodeId read(const Token& name) {
    const VariableId id = variable(name);
    Variable& known = ast_.variables[id];
    if (known.is_assigned) ast_.statements[last_assignments_[id]].is_read = true;
    if (!known.is_assigned && !known.first_read) known.first_read = name.place;
    return add({.kind = Kind::variable, .place = name.place, .variable = id});
  }

  /// A line that starts with a sign is more likely the second half of the statement before it.
  bool at_continuation() const {
    return !ast_.statements.empty() && !follows_semicolon_ && find_operator(token_.text) != nullptr;
  }

  bool at_bare_value() const {
    if (result_name_.empty() || at_continuation()) return false;
    if (token_.kind != Token::Kind::name) return true;
    Lexer ahead = lexer_;
    Token next = ahead.next();
    while (next.is("[")) next = past_brackets(ahead).first;
    return !next.is("=") && update_operator(next) == nullptr;
  }

  void bare_value() {
    const Place place = token_.place;
    expression(kOr);
    finish_statement(variable({Token::Kind::name, result_name_, place}), place);
    while (token_.kind != Token::Kind::end && at_statement_end()) advance();
    if (token_.kind == Token::Kind::end) return;
    if (at_continuation()) expected("the end of the text", kHowToContinue);
    fail(place, "only the last statement may be a bare value; write 'y = ...'");
  }

  void statement() {
    if (token_.kind != Token::Kind::name) {
      if (token_.is("//")) expected("a name to assign to", "; write '#' for a comment");
      expected("a name to assign to", at_continuation() ? kHowToContinue : "; write 'y = ...'");
    }
    const Token name = advance();
    const std::optional<AstNodeId> part = token_.is("[") && !constant_named(name)
                                              ? std::optional(subscript(read(name)))
                                              : std::nullopt;
    const Operator* update = update_operator(token_);
    if (update == nullptr && !token_.is("=")) {
      expected("'='", token_.is("[") || token_.is(".")
                          ? "; a target has one subscript at the most, as in x[i, j] = ..."
                          : "; a statement has the form 'y = ...'");
    }
    if (constant_named(name))
      fail(name.place, quoted(name.text) + " is a constant; assign to another name");
    const VariableId target = variable(name);
    const Token assignment = advance();
    const AstNodeId old = part ? *part : update != nullptr ? read(name) : 0;
    const AstNodeId value = expression(kOr);
    if (update != nullptr) add(*update, assignment.place, old, value);
    finish_statement(target, name.place);
    ast_.statements.back().subscript = part;
    ast_.statements.back().is_update = update != nullptr;
  }

  void finish_statement(VariableId target, Place place) {
    if (!at_statement_end()) expected_operator_or("the end of the statement");
    unbracketed_.clear();
    ast_.variables[target].is_assigned = true;
    last_assignments_[target] = ast_.statements.size();
    ast_.statements.push_back({target, place, std::exchange(nodes_, {})});
  }

  AstNodeId nested(Level level, Place opening) {
    if (++depth_ > kMaxNesting) {
      fail(opening,
           format_text("the expression has more than {} levels of nesting, which is the limit",
                       kMaxNesting),
           ExpressionError::Kind::too_large);
    }
    const AstNodeId inner = expression(level);
    --depth_;
    return inner;
  }

  /// Refuses a decimal number after `^`, since `x^2` is far more often meant as a power.
  void check_after_caret(Place place) const {
    const bool is_number = token_.kind == Token::Kind::real || token_.kind == Token::Kind::integer;
    if (!is_number || token_.is_hexadecimal) return;
    fail(place,
         "'^' is exclusive or; write '**' for a power, as in x**2, or the mask in hexadecimal, as "
         "in x ^ 0x2");
  }

  /// Python reads `a < b & c < d` as `a < (b & c) < d`, which is seldom what was meant.
  void check_in_chain(AstNodeId comparison) const {
    for (const AstNodeId side : nodes_[comparison].operands) {
      if (!unbracketed_.contains(side)) continue;
      fail(nodes_[side].place,
           format_text("'{0}' binds more tightly than the comparisons that it stands among; write "
                       "(a < b) {0} (c < d), or a < (b {0} c) < d",
                       nodes_[side].operation->name));
    }
  }

  /// Takes the operators that bind at least as tightly as `level`.
  AstNodeId expression(Level level) {
    AstNodeId left = operand(level);
    // A chain such as `a < b < c` goes on from the comparison that was just read.
    std::optional<AstNodeId> comparison;
    for (;;) {
      const Operator* op =
          token_.kind == Token::Kind::symbol ? find_operator(token_.text) : nullptr;
      if (op == nullptr || op->level < level) return left;
      const Place place = advance().place;
      if (op->level == kBitXor) check_after_caret(place);
      const AstNodeId right = op->level == kPower ? nested(kSign, place)
                                                  : expression(static_cast<Level>(op->level + 1));
      if (op->level == kComparison && comparison) {
        check_in_chain(*comparison);
        comparison = add(*op, place, nodes_[*comparison].operands[1], right);
        check_in_chain(*comparison);
        left = add(*find_operator("and"), place, left, *comparison);
      } else {
        left = add(*op, place, left, right);
        comparison = op->level == kComparison ? std::optional(left) : std::nullopt;
      }
    }
  }

  AstNodeId operand(Level level) {
    const Place place = token_.place;
    if (token_.is("not") && level <= kNot) {
      advance();
      return add({Kind::logical_not, place, {nested(kNot, place)}});
    }
    if (token_.is("+") || token_.is("-") || token_.is("~")) {
      const Token sign = advance();
      const AstNodeId inner = nested(kSign, place);
      if (sign.is("+")) return inner;
      return add({.kind = Kind::operation,
                  .place = place,
                  .operands = {inner},
                  .operation = operation_of_operator(sign.is("-") ? "neg" : "~")});
    }
    AstNodeId value = atom();
    while (token_.is("[") || token_.is("."))
      value = token_.is("[") ? subscript(value) : attribute(value);
    return value;
  }

  AstNodeId atom() {
    if (!token_.is("(")) return token_.kind == Token::Kind::name ? named(advance()) : number();
    const Token opening = advance();
    const AstNodeId inner = nested(kOr, opening.place);
    close(opening);
    unbracketed_.erase(inner);
    return inner;
  }

  static std::string_view closing_of(const Token& opening) { return opening.is("(") ? ")" : "]"; }

  void close(const Token& opening) {
    if (!token_.is(closing_of(opening))) {
      expected_operator_or(format_text("'{}' for the '{}' at line {}, column {}",
                                       closing_of(opening), opening.text, opening.place.line,
                                       opening.place.column));
    }
    advance();
  }

  /// Reads an opening bracket, what `element` takes between commas, and the closing one.
  template <class Element>
  void list(const Element& element) {
    const Token opening = advance();
    while (!token_.is(closing_of(opening))) {
      element(opening.place);
      if (!token_.is(",")) break;
      advance();
    }
    close(opening);
  }

  AstNodeId attribute(AstNodeId value) {
    const Place place = advance().place;
    if (token_.text == "view") return retype(value, place);
    if (token_.text != "T" && token_.text != "mT" && token_.text != "shape")
      expected("'T', 'shape' or 'view' after '.'",
               "; call a function with its operand, as in exp(x) or reshape(x, 4, 3), and not "
               "np.exp(x) or x.exp()");
    if (advance().text != "shape") return add({Kind::transpose, place, {value}});
    if (!token_.is("[")) expected("'['", "; take one size at a time, as in x.shape[0]");
    const Token opening = advance();
    const AstNodeId axis = nested(kOr, opening.place);
    close(opening);
    return add({Kind::size, place, {value, axis}});
  }

  AstNodeId retype(AstNodeId value, Place place) {
    constexpr std::string_view kUsage =
        "; write x.view(u4) for another type, and reshape(x, ...) for another shape";
    advance();
    if (!token_.is("(")) expected("'('", kUsage);
    const Token opening = advance();
    const auto* type = std::ranges::find(kDTypes, token_.text, &DTypeInfo::name);
    if (type == kDTypes.end()) expected("a type", kUsage);
    advance();
    close(opening);
    return add({.kind = Kind::retype, .place = place, .operands = {value}, .dtype = type->dtype});
  }

  AstNodeId subscript(AstNodeId value) {
    AstNode node{Kind::subscript, token_.place, {value}};
    list([&](Place opening) {
      if (token_.is("...") &&
          std::ranges::count(node.items, Item::ellipsis, &SubscriptItem::kind) > 0)
        fail(token_.place, "a subscript has one '...' at the most");
      if (node.items.size() > 2 * kMaxRank)
        fail(token_.place,
             format_text("the subscript has more items than {} axes can take", kMaxRank));
      for (const std::optional<AstNodeId> part : node.items.emplace_back(item(opening)).parts) {
        if (part) node.operands.push_back(*part);
      }
    });
    if (node.items.empty()) fail(node.place, "the subscript is empty; write x[...] for all of x");
    return add(std::move(node));
  }

  SubscriptItem item(Place opening) {
    SubscriptItem result{Item::index, token_.place};
    if (token_.is("...")) return {Item::ellipsis, advance().place};
    for (std::optional<AstNodeId>& part : result.parts) {
      if (token_.text == "None") {
        advance();
      } else if (!token_.is(":") &&
                 (result.kind != Item::slice || (!token_.is(",") && !token_.is("]")))) {
        part = nested(kOr, opening);
      }
      if (!token_.is(":") || &part == &result.parts.back()) break;
      advance();
      result.kind = Item::slice;
    }
    if (result.kind == Item::index && !result.parts[0]) result.kind = Item::new_axis;
    return result;
  }

  AstNodeId number() {
    if (token_.kind == Token::Kind::imaginary) {
      const Token token = advance();
      return add({.kind = Kind::imaginary, .place = token.place, .real = token.real});
    }
    if (token_.kind != Token::Kind::real && token_.kind != Token::Kind::integer) {
      expected("a number, a name or '('",
               token_.kind == Token::Kind::line_end ? kHowToContinue
               : token_.is("[")  ? "; write '(' and ')', or bind a list of indices as a tensor"
               : token_.is("|")  ? "; write abs(x) for a size"
               : token_.is("//") ? "; write '#' for a comment"
                                 : "");
    }
    const Token token = advance();
    const Kind kind = token.kind == Token::Kind::real ? Kind::real : Kind::integer;
    return add({.kind = kind, .place = token.place, .real = token.real, .whole = token.whole});
  }

  AstNodeId named(const Token& name) {
    if (token_.is("(")) return call(name);
    std::optional<AstNode> constant = constant_named(name);
    return constant ? add(std::move(*constant)) : read(name);
  }

  AstNodeId call(const Token& name) {
    AstNode node = call_of(name.text, name.place, user_functions_);
    list([&](Place opening) {
      if (const Place place = token_.place; take_keyword("dim") || take_keyword("keepdim"))
        fail(place, "write axis= for dim=, and keepdims= for keepdim=");
      if (!node.axes && take_keyword("axis")) {
        node.axes = axes();
      } else if (!node.keepdims && take_keyword("keepdims")) {
        node.keepdims = keepdims();
      } else if (node.axes || node.keepdims) {
        expected(node.axes ? "')' after the axis" : "')' after keepdims");
      } else if ((node.kind == Kind::reshape || node.kind == Kind::concat) && at_list()) {
        list([&](Place inner) { node.operands.push_back(nested(kOr, inner)); });
      } else {
        node.operands.push_back(nested(kOr, opening));
      }
    });
    complete(node, name.text);
    return add(std::move(node));
  }

  /// NumPy takes a shape, or the values to join, as one tuple or list.
  bool at_list() const {
    Lexer ahead = lexer_;
    return token_.is("[") || (token_.is("(") && past_brackets(ahead).second);
  }

  bool take_keyword(std::string_view name) {
    if (token_.text != name || !Lexer(lexer_).next().is("=")) return false;
    advance();
    advance();
    return true;
  }

  bool keepdims() {
    if (token_.text != "True" && token_.text != "False") expected("True or False for keepdims");
    const bool keeps = advance().text == "True";
    if (!token_.is(",") && !token_.is(")")) expected("')' after keepdims");
    return keeps;
  }

  std::vector<int64_t> axes() {
    std::vector<int64_t> all;
    const auto take_one = [&](Place /*opening*/) {
      const bool is_negative = (token_.is("-") || token_.is("+")) && advance().is("-");
      if (token_.kind != Token::Kind::integer || token_.real >= 0x1p63)
        expected("a whole number for the axis, as in axis=-1 or axis=(0, 2)");
      const int64_t number = advance().whole;
      all.push_back(is_negative ? -number : number);
    };
    token_.is("(") ? list(take_one) : take_one(token_.place);
    if (!token_.is(",") && !token_.is(")")) expected("')' after the axis");
    return all;
  }

  static constexpr std::string_view kHowToContinue =
      "; to go on over a line's end, put the value in brackets";

  Lexer lexer_;
  Token token_;
  std::span<const std::string> user_functions_;
  std::string_view result_name_;
  bool follows_semicolon_ = false;
  Ast ast_;
  /// These are the nodes of the statement being read.
  std::vector<AstNode> nodes_;
  /// These are the statement's `&`, `|` and `^` that stand in no brackets of their own.
  std::set<AstNodeId> unbracketed_;
  std::map<std::string_view, VariableId> ids_;
  /// This holds the latest statement that assigned each variable.
  std::vector<size_t> last_assignments_;
  size_t node_count_ = 0;
  bool has_softmax_ = false;
  int depth_ = 0;
};

}  // namespace

Ast parse(std::string_view source, std::span<const std::string> user_functions,
          std::string_view result_name) {
  if (source.size() > kMaxSourceBytes) {
    throw ExpressionError(
        ExpressionError::Kind::too_large,
        format_text("the source has more than {} bytes (64 KiB), which is the limit",
                    kMaxSourceBytes));
  }
  const ptxgen::DefaultFloatEnvironment environment;
  return Parser(source, user_functions, result_name).parse();
}

}  // namespace ocblas::compiler
