// Prints a line for each name in names.inc, which abi.sh writes. The header comes by -include.

#include <cxxabi.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <typeinfo>

namespace {

template <class T>
std::string spelling() {
  char* const demangled = abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr);
  const std::string text = demangled;
  std::free(demangled);
  return text;
}

template <class T>
std::string field(const char* name, size_t offset) {
  return std::string(" ") + name + " at " + std::to_string(offset) + ": " + spelling<T>() + ";";
}

}  // namespace

#define FUNCTION(name) std::printf("function %s: %s\n", #name, spelling<decltype(name)>().c_str())
#define ENUMERATOR(name) std::printf("enumerator %s: %d\n", #name, int{name})
#define TYPE(name)                                                                         \
  std::printf("type %s: %s, %zu bytes, aligned to %zu\n", #name, spelling<name>().c_str(), \
              sizeof(name), alignof(name))
// All fields go on one line, so that a new one counts as a change even where it fills padding.
#define STRUCT(name, fields) std::printf("struct %s:%s\n", #name, (fields).c_str())
#define FIELD(type, name) field<decltype(type::name)>(#name, offsetof(type, name))

int main() {
#include "names.inc"
}
