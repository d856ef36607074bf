/* Opens each library that an argument names, as bindings do, and prints the file that it got. Of a
 * cuBLAS it asks the version, and it calls a function that the drop-in lacks twice. With
 * PROBE_STARTS_CUBLAS set, it also calls a function that needs libocblas. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int (*Function)(void*, int*);

static Function find(void* library, const char* name) {
  void* address = dlsym(library, name);
  Function function;
  memcpy((void*)&function, (const void*)&address, sizeof function);
  return function;
}

int main(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    void* library = dlopen(arguments[i], RTLD_NOW);
    struct link_map* map = NULL;
    if (library == NULL || dlinfo(library, RTLD_DI_LINKMAP, (void*)&map) != 0) return 1;
    printf("%s", strrchr(map->l_name, '/') + 1);
    const Function get_version = find(library, "cublasGetVersion_v2");
    int version = 0;
    if (get_version != NULL && get_version(NULL, &version) == 0) {
      const Function missing = find(library, "cublasXtCreate");
      printf(" %d %d", version, missing(NULL, NULL) + missing(NULL, NULL));
    }
    const Function init = find(library, "cublasInit");
    if (init != NULL && getenv("PROBE_STARTS_CUBLAS") != NULL && init(NULL, NULL) != 0) return 2;
    printf("\n");
  }
  return 0;
}
