// Opens the library, forks, and works in the child and then in the parent. Each destroys its
// handle in a static destructor.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "ocblas/ocblas.h"

#define CALL(function, ...) \
  reinterpret_cast<decltype(&function)>(dlsym(library, #function))(__VA_ARGS__)

namespace {

void* library = nullptr;

struct StaticHandle {
  ocblas_handle_t handle = nullptr;
  ~StaticHandle() { std::printf("destroyed: %d\n", CALL(ocblas_destroy, handle)); }
} held;

void work(const char* who) {
  std::array<float, 2> values{-1, 2};
  void* memory = nullptr;
  CALL(ocblas_create, &held.handle);
  CALL(ocblas_malloc, held.handle, sizeof values, &memory);
  CALL(ocblas_memcpy, held.handle, memory, values.data(), sizeof values);
  CALL(ocblas_relu_ex, held.handle, OCBLAS_F32, 2, memory, memory);
  CALL(ocblas_memcpy, held.handle, values.data(), memory, sizeof values);
  std::printf("%s: %g %g\n", who, values[0], values[1]);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  library = dlopen(argv[1], RTLD_NOW);
  if (library == nullptr) return 1;
  const pid_t child = fork();
  int status = 0;
  if (child != 0) waitpid(child, &status, 0);
  work(child == 0 ? "child" : "parent");
  return status == 0 ? 0 : 1;
}
