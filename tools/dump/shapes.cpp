#include "shapes.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "choose.hpp"
#include "compiler/inference/typing.hpp"

namespace ocblas::dump {
namespace {

using compiler::Ast;
using compiler::Binding;
using graph::kMaxRank;
using graph::Shape;
using graph::Sizes;

constexpr std::string_view kDefaultShape = "1024x1024";

Shape parse_shape(std::string_view text, Sizes& sizes) {
  graph::View view{};
  // The text is read from the right, since a view's axes count from the last.
  for (size_t end = text.size();; --end) {
    const size_t start = text.substr(0, end).find_last_of("xX") + 1;
    int64_t size = 0;
    if (std::from_chars(text.data() + start, text.data() + end, size).ptr != text.data() + end ||
        size < 1 || view.rank == kMaxRank) {
      throw std::invalid_argument(format_text(
          "--shape is '{}'; write 1 to {} positive sizes with x between, as 64x4096 or w=4096",
          text, kMaxRank));
    }
    view.sizes[view.rank++] = size;
    if (start == 0) return sizes.add(view, static_cast<int>(view.rank));
    end = start;
  }
}

/// Returns the shapes by name. The one for all inputs has the empty name.
std::map<std::string, Shape> parse_flags(std::span<const std::string> flags,
                                         const std::vector<std::string>& arrays, Sizes& sizes) {
  std::map<std::string, Shape> shapes;
  for (const std::string& flag : flags) {
    const size_t equals = flag.find('=');
    const bool is_named = equals != std::string::npos;
    const std::string name = is_named ? flag.substr(0, equals) : "";
    if (is_named && std::ranges::find(arrays, name) == arrays.end())
      refuse_choice("the array in --shape", name, arrays);
    const Shape shape = parse_shape(is_named ? flag.substr(equals + 1) : flag, sizes);
    if (!shapes.emplace(name, shape).second) {
      throw std::invalid_argument("--shape is given twice for " +
                                  (is_named ? compiler::quoted(name) : "all inputs"));
    }
  }
  shapes.emplace("", parse_shape(kDefaultShape, sizes));
  return shapes;
}

}  // namespace

Sizes give_shapes(const Ast& ast, std::span<const std::string> flags, std::span<Binding> bindings) {
  std::vector<std::string> arrays;
  for (size_t id = 0; id < bindings.size(); ++id) {
    if (bindings[id].is_tensor()) arrays.push_back(ast.variables[id].name);
  }
  compiler::check_tensor_count(arrays.size());
  Sizes sizes;
  const std::map<std::string, Shape> given = parse_flags(flags, arrays, sizes);

  // An output without a shape stands in as a temporary, which takes that of its value.
  std::vector<Binding> known(bindings.begin(), bindings.end());
  for (size_t id = 0; id < bindings.size(); ++id) {
    const compiler::Variable& variable = ast.variables[id];
    if (!bindings[id].is_tensor()) continue;
    if (given.contains(variable.name) || variable.first_read) {
      bindings[id].shape = given.at(given.contains(variable.name) ? variable.name : "");
      known[id] = bindings[id];
    } else {
      known[id].kind = Binding::Kind::none;
    }
  }
  const std::vector<Shape> values = infer_shapes(ast, known, sizes);
  for (size_t i = 0; const compiler::Statement& statement : ast.statements) {
    const Shape value = values[i++];
    if (bindings[statement.target].is_tensor() && !known[statement.target].is_tensor())
      bindings[statement.target].shape = {value.extents, value.rank};
  }
  return sizes;
}

}  // namespace ocblas::dump
