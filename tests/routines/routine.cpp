#include "routines/routine.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <stdexcept>
#include <utility>

namespace ocblas::test {
namespace {

using Kind = Parameter::Kind;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_among(std::string_view word, std::string_view words) {
  return contains(' ' + std::string(words) + ' ', ' ' + std::string(word) + ' ');
}

Kind kind_of(std::string_view type, std::string_view name, const Routine& routine) {
  if (type == "int64_t") return Kind::number;
  if (type == "ocblas_dtype_t") return Kind::dtype;
  if (!contains(type, "*")) return Kind::flag;
  if (name == "info" && !routine.is("getrf getri")) return Kind::host_info;
  if (type.ends_with("int*")) return Kind::integers;
  return is_among(name, "A AP B C x y tau") ? Kind::array : Kind::scalar;
}

void find_type_and_stem(Routine& routine) {
  const std::string base = routine.name.substr(0, routine.name.find('_'));
  if (routine.name.ends_with("_ex")) {
    routine.stem = base;
    return;
  }
  // In isamax, scnrm2 and their like, the first letter is the result's type.
  const bool is_second = is_among(base.substr(2), "amax amin nrm2 asum");
  routine.type = base[is_second ? 1 : 0];
  routine.stem = base.substr(is_second ? 2 : 1);
}

Routine parse(std::string_view declaration) {
  const std::string symbol(declaration.substr(0, declaration.find('(')));
  Routine routine{};
  routine.name = symbol.substr(symbol.find('_') + 1);
  routine.function = dlsym(RTLD_DEFAULT, symbol.c_str());
  find_type_and_stem(routine);
  for (size_t comma = declaration.find(','); declaration[comma] == ',';) {
    const size_t start = comma + 2;
    comma = declaration.find_first_of(",)", start);
    const size_t space = declaration.rfind(' ', comma);
    const std::string_view type = declaration.substr(start, space - start);
    const std::string_view name = declaration.substr(space + 1, comma - space - 1);
    routine.parameters.push_back({.name = std::string(name),
                                  .kind = kind_of(type, name, routine),
                                  .is_written = type.ends_with('*') && !type.starts_with("const"),
                                  .is_list = type.ends_with("const*"),
                                  .is_real = contains(type, "float") || contains(type, "double")});
  }
  return routine;
}

/// On 64-bit Linux each integer, enum or pointer takes one register or stack slot, and a function
/// ignores further ones. So one signature serves every routine.
template <size_t... kPositions>
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
int call(void* function, void* handle, const Words& words,
     std::index_sequence<kPositions...>) {
  using Function = int (*)(void*, decltype(+words[kPositions])...);
  return reinterpret_cast<Function>(function)(handle, words[kPositions]...);
}

}  // namespace

int64_t Arguments::operator[](const std::string& name) const {
  const auto found = values.find(name);
  return found == values.end() ? 0 : found->second;
}

void Arguments::point(const std::string& name, const void* address) {
  values[name] = std::bit_cast<int64_t>(address);
}

void* Arguments::pointer(const std::string& name) const {
  return std::bit_cast<void*>((*this)[name]);
}

const Parameter* Routine::find(std::string_view parameter) const {
  for (const Parameter& candidate : parameters) {
    if (candidate.name == parameter) return &candidate;
  }
  return nullptr;
}

bool Routine::is(std::string_view stems) const { return is_among(stem, stems); }

Words Routine::words(const Arguments& arguments) const {
  Words all{};
  for (size_t i = 0; i < parameters.size(); ++i) all.at(i) = arguments[parameters[i].name];
  return all;
}

ocblas_status_t Routine::operator()(ocblas_handle_t handle, const Arguments& arguments) const {
  if (function == nullptr) throw std::runtime_error("the library has no ocblas_" + name);
  return static_cast<ocblas_status_t>(call_with(function, handle, words(arguments)));
}

int call_with(void* function, void* handle, const Words& words) {
  return call(function, handle, words, std::make_index_sequence<Words().size()>());
}

const std::vector<Routine>& all_routines() {
  static const std::vector<Routine> routines = [] {
    const std::vector<const char*> declarations{
#include "declarations.inc"
    };
    std::vector<Routine> parsed(declarations.size());
    std::transform(declarations.begin(), declarations.end(), parsed.begin(), parse);
    return parsed;
  }();
  return routines;
}

const Routine& routine_named(std::string_view name) {
  for (const Routine& routine : all_routines()) {
    if (routine.name == name) return routine;
  }
  throw std::invalid_argument("ocblas.h declares no ocblas_" + std::string(name));
}

std::vector<std::string> words_of(std::string_view message) {
  std::vector<std::string> words(1);
  for (const char letter : message) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-') {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

}  // namespace ocblas::test
