// The loader gives a preloaded library only to those who ask for it by name. This library also
// gives it to those who open cuBLAS by a path, as PyTorch and JAX do.

#include <dlfcn.h>

#include <array>
#include <cstring>

namespace {

const char* drop_in_for(const char* path) {
  if (path == nullptr) return nullptr;
  const char* slash = std::strrchr(path, '/');
  const char* file = slash != nullptr ? slash + 1 : path;
  for (const char* name :
       std::array{"libcublas.so.13", "libcublas.so.12", "libcublasLt.so.13", "libcublasLt.so.12"}) {
    const size_t length = std::strlen(name);
    const bool is_of_that_release =
        std::strncmp(file, name, length) == 0 && (file[length] == '\0' || file[length] == '.');
    const size_t bare = length - std::strlen(".13");
    if (is_of_that_release || (std::strncmp(file, name, bare) == 0 && file[bare] == '\0'))
      return name;
  }
  return path;
}

}  // namespace

/// The last call must stay a tail call, because the loader searches the paths of its caller.
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* path, int flags) noexcept {
  const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  return next(drop_in_for(path), flags);
}
