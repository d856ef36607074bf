// This file runs rotg and rotmg on the host or in a kernel of one thread, as the pointer mode says.

#include <algorithm>
#include <limits>
#include <tuple>

#include "blas/routines/operands.hpp"
#include "blas/runtime/launch.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"
#include "templates/givens/emit.hpp"
#include "templates/givens/formulas.hpp"
#include "templates/givens/host.hpp"

namespace ocblas::blas {
namespace {

namespace givens = templates::givens;
using driver::Access;

void check_apart(std::span<const Array> arrays) {
  for (const Array& a : arrays) {
    for (const Array& b : arrays) {
      if (&a == &b || a.access != Access::write) continue;
      check_overlap(a, b);
      if (a.data != b.data || b.access != Access::write) continue;
      throw Refusal(OCBLAS_STATUS_OVERLAP,
                    format_text("{} and {} are both written, and are at one address ({})", a.name,
                                b.name, a.data));
    }
  }
}

/// Checks the arrays, and launches the routine if they are on the device.
template <size_t kCount>
bool ran_on_device(const Call& call, givens::Routine routine, graph::DType dtype,
                   const std::array<Array, kCount>& arrays) {
  if (call.scalars_on_device) {
    check_device_arrays(call, arrays);
  } else {
    check_not_capturing(call, "give a result to the host");
    for (const Array& array : arrays) check_host_array(call, array);
  }
  check_apart(arrays);
  if (!call.scalars_on_device) return false;
  givens::Parameters<templates::ArgumentPacker> parameters{};
  for (size_t i = 0; i < kCount; ++i)
    parameters.pointers[i] = static_cast<int64_t>(arrays[i].address());
  const auto sm = static_cast<uint32_t>(call.device->facts().target.sm);
  launch_one_thread(call, givens::Spec{.sm = sm, .routine = routine, .dtype = dtype}, parameters);
  return true;
}

template <class Real>
Array numbers(const char* name, const Real* data, Access access = Access::write,
              uint64_t count = 1) {
  return {name, data, kDTypeOf<Real>, count, access};
}

template <class Real>
void rotg(const Call& call, Real* a, Real* b, Real* c, Real* s) {
  const std::array arrays{numbers("a", a), numbers("b", b), numbers("c", c), numbers("s", s)};
  if (ran_on_device(call, givens::Routine::rotg, kDTypeOf<Real>, arrays)) return;
  const ptxgen::DefaultFloatEnvironment environment;
  const std::array<Real, 4> results =
      givens::rotg(givens::Host<Real>(), *a, *b, std::numeric_limits<Real>::min());
  std::tie(*a, *b, *c, *s) = std::tuple_cat(results);
}

/// a, b and s point at pairs of parts.
template <class Real>
void complex_rotg(const Call& call, Real* a, const Real* b, Real* c, Real* s) {
  const std::array arrays{numbers("a", a, Access::write, 2), numbers("b", b, Access::read, 2),
                          numbers("c", c), numbers("s", s, Access::write, 2)};
  if (ran_on_device(call, givens::Routine::rotg, complex_dtype(kDTypeOf<Real>), arrays)) return;
  const ptxgen::DefaultFloatEnvironment environment;
  std::tie(a[0], a[1], *c, s[0], s[1]) =
      std::tuple_cat(givens::complex_rotg(givens::Host<Real>(), {a[0], a[1], b[0], b[1]}));
}

template <class Real>
void rotmg(const Call& call, Real* d1, Real* d2, Real* x1, const Real* y1, Real* param) {
  const std::array arrays{numbers("d1", d1), numbers("d2", d2), numbers("x1", x1),
                          numbers("y1", y1, Access::read),
                          numbers("param", param, Access::write, 5)};
  if (ran_on_device(call, givens::Routine::rotmg, kDTypeOf<Real>, arrays)) return;
  const ptxgen::DefaultFloatEnvironment environment;
  const givens::Host<Real> host;
  const givens::Modified<Real> result = givens::rotmg(host, *d1, *d2, *x1, *y1);
  std::tie(*d1, *d2, *x1) = std::tie(result.d1, result.d2, result.x1);
  for (size_t i = 0; i < result.param.size(); ++i) {
    if (is_written(host, result.param[0], i)) param[i] = result.param[i];
  }
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_srotg(ocblas_handle_t handle, float* a, float* b, float* c, float* s) {
  return guarded(__func__, [&] { rotg(Call(handle), a, b, c, s); });
}

ocblas_status_t ocblas_drotg(ocblas_handle_t handle, double* a, double* b, double* c, double* s) {
  return guarded(__func__, [&] { rotg(Call(handle), a, b, c, s); });
}

ocblas_status_t ocblas_crotg(ocblas_handle_t handle, void* a, void* b, float* c, void* s) {
  return guarded(__func__, [&] {
    complex_rotg(Call(handle), static_cast<float*>(a), static_cast<float*>(b), c,
                 static_cast<float*>(s));
  });
}

ocblas_status_t ocblas_zrotg(ocblas_handle_t handle, void* a, void* b, double* c, void* s) {
  return guarded(__func__, [&] {
    complex_rotg(Call(handle), static_cast<double*>(a), static_cast<double*>(b), c,
                 static_cast<double*>(s));
  });
}

ocblas_status_t ocblas_srotmg(ocblas_handle_t handle, float* d1, float* d2, float* x1,
                              const float* y1, float* param) {
  return guarded(__func__, [&] { rotmg(Call(handle), d1, d2, x1, y1, param); });
}

ocblas_status_t ocblas_drotmg(ocblas_handle_t handle, double* d1, double* d2, double* x1,
                              const double* y1, double* param) {
  return guarded(__func__, [&] { rotmg(Call(handle), d1, d2, x1, y1, param); });
}
