// This library stands in for libblas.so.3, and sends the calls of Netlib's testers to ocblas,
// through its drop-in for cuBLAS.

#include <dlfcn.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "routines/cublas_form.hpp"
#include "routines/layout.hpp"

namespace ocblas::test {
namespace {

using Kind = Parameter::Kind;

/// Fortran passes every argument by address, and no routine has more than these.
using Addresses = std::array<void*, 13>;

[[noreturn]] void give_up(const char* cause) {
  std::fprintf(stderr, "%s\n", cause);
  std::exit(1);
}

void require(ocblas_status_t status) {
  if (status != OCBLAS_STATUS_SUCCESS) give_up(ocblas_last_error());
}

ocblas_handle_t handle() {
  static ocblas_handle_t created = nullptr;
  if (created != nullptr) return created;
  if (ocblas_create(&created) == OCBLAS_STATUS_NO_DEVICE) setenv("OCBLAS_DEVICE", "sim", 0);
  if (created == nullptr) require(ocblas_create(&created));
  return created;
}

constexpr int kInvalidValue = 7;

/// Returns cuBLAS's status. The drop-in leaves the cause of a refusal in ocblas_last_error.
int call_drop_in(const Routine& routine, const Arguments& arguments) {
  static void* const library = dlopen(OCBLAS_DROP_IN, RTLD_NOW);
  if (library == nullptr) give_up(dlerror());
  static void* cublas = nullptr;
  if (cublas == nullptr) {
    // This chooses the device.
    handle();
    if (call_with(dlsym(library, "cublasCreate_v2"), &cublas, {}) != 0) give_up("no handle");
  }
  static std::map<const Routine*, void*> functions;
  void*& function = functions[&routine];
  if (function == nullptr)
    function = dlsym(library, name_in_cublas(library, routine, Width::narrow).c_str());
  return call_with(function, cublas, words_for_cublas(routine, arguments));
}

/// At exit, this tells check.sh which routines ocblas has run.
struct Tally {
  std::map<std::string, long> calls;

  ~Tally() {
    const char* device = std::getenv("OCBLAS_DEVICE");
    for (const auto& [name, count] : calls) {
      std::fprintf(stderr, "ocblas served %s %ld times on %s\n", name.c_str(), count,
                   device != nullptr ? device : "cuda");
    }
  }
} tally;

/// This is a buffer on the device that many calls use. An array lies at its very end, so that
/// ocblas would refuse to touch one element more, and after a band of NaN.
class Slot {
 public:
  void* upload(void* array, size_t bytes) {
    if (kGuard + bytes > kCapacity) give_up("an array is too large for the shim");
    if (memory_ == nullptr) require(ocblas_malloc(handle(), kCapacity, &memory_));
    host_ = static_cast<uint8_t*>(array);
    sent_.assign(kGuard, 0xff);
    sent_.insert(sent_.end(), host_, host_ + bytes);
    require(ocblas_memcpy(handle(), start(), sent_.data(), sent_.size()));
    return start() + kGuard;
  }

  /// Inputs come back too, since the testers check that they have not changed.
  void download() {
    received_.resize(sent_.size());
    require(ocblas_memcpy(handle(), received_.data(), start(), received_.size()));
    if (received_ == sent_) return;
    if (std::memcmp(received_.data(), sent_.data(), kGuard) != 0) {
      give_up("ocblas wrote before the start of an array");
    }
    std::memcpy(host_, received_.data() + kGuard, received_.size() - kGuard);
  }

 private:
  static constexpr size_t kCapacity = 1 << 17;
  static constexpr size_t kGuard = 256;

  uint8_t* start() const { return static_cast<uint8_t*>(memory_) + kCapacity - sent_.size(); }

  void* memory_ = nullptr;
  uint8_t* host_ = nullptr;
  std::vector<uint8_t> sent_;
  std::vector<uint8_t> received_;
};

/// A letter that is not the standard's gives -1, for ocblas to refuse.
int64_t enum_of(const std::string& name, char letter) {
  const std::string_view letters = name == "uplo"   ? "LU"
                                   : name == "side" ? "LR"
                                   : name == "diag" ? "NU"
                                                    : "NTC";
  return static_cast<int64_t>(letters.find(static_cast<char>(std::toupper(letter))));
}

/// Fortran's trmm lacks the last two parameters, and its functions return their result.
size_t fortran_parameters(const Routine& routine) {
  if (routine.stem == "trmm") return routine.parameters.size() - 2;
  return routine.parameters.size() - (routine.has("result") ? 1 : 0);
}

/// Calls the tester's XERBLA with the position of the first parameter that the refusal names.
void take_error_exit(const Routine& routine) {
  using Xerbla = void (*)(const char*, const int*, size_t);
  const auto xerbla = reinterpret_cast<Xerbla>(dlsym(RTLD_DEFAULT, "xerbla_"));
  for (const std::string& word : words_of(ocblas_last_error())) {
    const Parameter* parameter = routine.find(word);
    if (parameter == nullptr || xerbla == nullptr) continue;
    std::string name = routine.name;
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    name.resize(6, ' ');
    const auto position = static_cast<int>(parameter - routine.parameters.data()) + 1;
    return xerbla(name.data(), &position, name.size());
  }
  give_up(ocblas_last_error());
}

Arguments translate(const Routine& routine, const Addresses& addresses) {
  Arguments arguments;
  for (size_t i = 0, count = fortran_parameters(routine); i < count; ++i) {
    const Parameter& parameter = routine.parameters[i];
    if (parameter.kind == Kind::number) {
      arguments[parameter.name] = *static_cast<int*>(addresses[i]);
    } else if (parameter.kind == Kind::flag) {
      arguments[parameter.name] = enum_of(parameter.name, *static_cast<char*>(addresses[i]));
    } else {
      arguments.point(parameter.name, addresses[i]);
    }
  }
  return arguments;
}

void serve(const Routine& routine, const Addresses& addresses, void* result = nullptr) {
  static std::array<Slot, 3> slots;
  const size_t element_bytes = routine.type == 's' ? 4 : routine.type == 'z' ? 16 : 8;
  Arguments arguments = translate(routine, addresses);
  arguments.point("result", result);
  size_t used = 0;
  for (size_t i = 0, count = fortran_parameters(routine); i < count; ++i) {
    if (routine.parameters[i].kind != Kind::array) continue;
    const std::string& name = routine.parameters[i].name;
    const int64_t reach = std::max<int64_t>(layout_of(routine, name, arguments).reach(), 1);
    arguments.point(
        name, slots.at(used++).upload(addresses[i], static_cast<size_t>(reach) * element_bytes));
  }
  if (routine.stem == "trmm") {
    arguments["C"] = arguments["B"];
    arguments["ldc"] = arguments["ldb"];
  }
  const int status = call_drop_in(routine, arguments);
  if (status != 0 && status != kInvalidValue) give_up("the drop-in has failed");
  for (size_t i = 0; i < used; ++i) slots[i].download();
  if (status == kInvalidValue) return take_error_exit(routine);
  ++tally.calls[routine.name];
}

template <class Result>
Result evaluate(const char* name, const Addresses& addresses) {
  Result result{};
  serve(routine_named(name), addresses, &result);
  return result;
}

/// cuBLAS has no sdsdot or dsdot, and so neither has ocblas. Both sum floats as ddot does doubles.
double widened_dot(const char* name, int* n, const float* x, int* incx, const float* y, int* incy) {
  const auto widened = [&](const float* vector, int increment) {
    return std::vector<double>(vector, vector + std::max(*n - 1, 0) * std::abs(increment) + 1);
  };
  std::vector<double> wide_x = widened(x, *incx);
  std::vector<double> wide_y = widened(y, *incy);
  ++tally.calls[name];
  return evaluate<double>("ddot", {n, wide_x.data(), incx, wide_y.data(), incy});
}

}  // namespace

/// Fortran returns a complex number as C does a pair.
struct ComplexFloat {
  float re;
  float im;
};
struct ComplexDouble {
  double re;
  double im;
};

// A routine ignores the addresses past its own, so one signature serves all.
#define ADDRESSES                                                                           \
  void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
      void *k, void *l, void *m
#define SUBROUTINE(name)                                     \
  OCBLAS_API void name##_(ADDRESSES) {                       \
    static const Routine& routine = routine_named(#name);    \
    serve(routine, {a, b, c, d, e, f, g, h, i, j, k, l, m}); \
  }
#define FUNCTION(Returned, Result, name)                                     \
  OCBLAS_API Returned name##_(void* a, void* b, void* c, void* d, void* e) { \
    return static_cast<Returned>(evaluate<Result>(#name, {a, b, c, d, e}));  \
  }
#define REAL(stem) SUBROUTINE(s##stem) SUBROUTINE(d##stem)
#define COMPLEX(stem) SUBROUTINE(c##stem) SUBROUTINE(z##stem)
#define ALL(stem) REAL(stem) COMPLEX(stem)

// clang-format off
extern "C" {

ALL(axpy) ALL(copy) ALL(swap) ALL(scal) SUBROUTINE(csscal) SUBROUTINE(zdscal)
REAL(rot) REAL(rotg) REAL(rotm) REAL(rotmg)
FUNCTION(float, float, sdot) FUNCTION(double, double, ddot)
FUNCTION(ComplexFloat, ComplexFloat, cdotu) FUNCTION(ComplexDouble, ComplexDouble, zdotu)
FUNCTION(ComplexFloat, ComplexFloat, cdotc) FUNCTION(ComplexDouble, ComplexDouble, zdotc)
FUNCTION(float, float, snrm2) FUNCTION(double, double, dnrm2)
FUNCTION(float, float, scnrm2) FUNCTION(double, double, dznrm2)
FUNCTION(float, float, sasum) FUNCTION(double, double, dasum)
FUNCTION(float, float, scasum) FUNCTION(double, double, dzasum)
FUNCTION(int, int64_t, isamax) FUNCTION(int, int64_t, idamax)
FUNCTION(int, int64_t, icamax) FUNCTION(int, int64_t, izamax)

ALL(gemv) ALL(gbmv) ALL(trmv) ALL(tbmv) ALL(tpmv) ALL(trsv) ALL(tbsv) ALL(tpsv)
REAL(symv) REAL(sbmv) REAL(spmv) REAL(ger) REAL(syr) REAL(spr) REAL(syr2) REAL(spr2)
COMPLEX(hemv) COMPLEX(hbmv) COMPLEX(hpmv) COMPLEX(geru) COMPLEX(gerc)
COMPLEX(her) COMPLEX(hpr) COMPLEX(her2) COMPLEX(hpr2)

ALL(gemm) ALL(symm) ALL(syrk) ALL(syr2k) ALL(trmm) ALL(trsm)
COMPLEX(hemm) COMPLEX(herk) COMPLEX(her2k)

OCBLAS_API double dsdot_(int* n, const float* x, int* incx, const float* y, int* incy) {
  return widened_dot("dsdot", n, x, incx, y, incy);
}

OCBLAS_API float sdsdot_(int* n, const float* addend, const float* x, int* incx, const float* y,
                         int* incy) {
  return static_cast<float>(*addend + widened_dot("sdsdot", n, x, incx, y, incy));
}

}  // extern "C"
// clang-format on

}  // namespace ocblas::test
