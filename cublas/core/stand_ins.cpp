// The drop-in is preloaded into every process under the launcher, so it does not link libocblas and
// the C++ runtime that comes with it. These functions of the same names load it when it is needed.

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {
namespace {

/// The loader made this absolute when it loaded the file, so a later change of folder is harmless.
std::string own_folder() {
  static const char anchor = 0;
  Dl_info info{};
  void* self = nullptr;
  std::array<char, PATH_MAX> folder{};
  dladdr1(&anchor, &info, &self, RTLD_DL_LINKMAP);
  dlinfo(self, RTLD_DI_ORIGIN, folder.data());
  return folder.data();
}

void* load_ocblas() {
  const std::string file = join("libocblas.so.", OCBLAS_VERSION_MAJOR);
  if (void* loaded = dlopen(file.c_str(), RTLD_NOW | RTLD_NOLOAD)) return loaded;
  const std::string folder = own_folder();
  const std::string beside = join(folder, "/", file);
  const std::string chosen =
      access(beside.c_str(), F_OK) == 0 ? beside : join(folder, "/../../", file);
  if (void* library = dlopen(chosen.c_str(), RTLD_NOW)) return library;
  throw Refusal(Status::not_initialized,
                join(file, " must be beside the drop-in or two folders above it: ", dlerror()));
}

void* find(const char* name) {
  static void* const library = load_ocblas();
  if (void* function = dlsym(library, name)) return function;
  throw Refusal(Status::not_initialized, join("libocblas is older than the drop-in: ", dlerror()));
}

}  // namespace
}  // namespace ocblas::cublas

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
#define STAND_IN(Result, name, parameters, arguments)                                            \
  Result name parameters {                                                                       \
    static const auto function = reinterpret_cast<decltype(&name)>(ocblas::cublas::find(#name)); \
    return function arguments;                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

#include "stand_ins.inc"
