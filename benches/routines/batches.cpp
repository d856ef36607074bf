// This measures the routines that take lists of pointers.

#include "ptxgen/text.hpp"
#include "routines.hpp"

namespace ocblas::bench {
namespace {

/// `routine` is "getrf" or "geqrf".
void factor(Run& run, Routines& space, const std::string& routine, int batch, int order,
            double target) {
  const std::string size = format_text("{} of {}", batch, order);
  const int64_t n = order;
  const int64_t count = batch;
  Cases cases(run, routine + ", " + size, target);
  for (const BlasType& type : blas_types()) {
    const std::string typed = type.letter + routine;
    const std::string name = format_text("{}, {}", typed, size);
    if (!cases.wants(name)) continue;
    const Buffer<int64_t> a = space.pointer_list(space.a(), n * n * type.bytes(), count);
    const Buffer<int64_t> tau = space.pointer_list(space.b(), n * type.bytes(), count);
    const std::string ours = typed + "_batched";
    const std::string theirs = Routines::cublas_name(typed) + "Batched";
    int info = 0;
    Routine bound;
    if (routine == "getrf") {
      bound = {space.ours(ours, n, a.data(), n, space.b(), space.c(), count),
               space.bind_cublas(theirs, order, a.data(), order, space.b(), space.c(), batch)};
    } else {
      bound = {space.ours(ours, n, n, a.data(), n, tau.data(), &info, count),
               space.bind_cublas(theirs, order, order, a.data(), order, tau.data(), &info, batch)};
    }
    cases.add(space.time(name, bound, [&] { space.randomize(space.a(), type, count * n * n); }));
  }
  cases.summarize();
}

void products(Run& run, Routines& space, int64_t n) {
  const int64_t each = n * n;
  const int64_t batch = (int64_t{1} << 25) / each;
  const std::string size = format_text("{} of {}", batch, n);
  Cases cases(run, "gemm, " + size, 0.9);
  for (const BlasType& type : {BlasType{'h', test::kF16}, blas_types("s")[0], blas_types("d")[0]}) {
    for (const ocblas_operation_t opa : {OCBLAS_OP_N, OCBLAS_OP_T}) {
      const std::string name = format_text("gemm {} {}N, {}", type.part.name, letter_of(opa), size);
      if (!cases.wants(name)) continue;
      space.randomize(space.a(), type, batch * each);
      space.randomize(space.b(), type, batch * each);
      const Buffer<int64_t> a = space.pointer_list(space.a(), each * type.bytes(), batch);
      const Buffer<int64_t> b = space.pointer_list(space.b(), each * type.bytes(), batch);
      const Buffer<int64_t> c = space.pointer_list(space.c(), each * type.bytes(), batch);
      const ocblas_dtype_t dtype = type.part.dtype;
      const void* one = space.scalar(type, 1);
      const void* zero = space.scalar(type, 0);
      const std::vector<double> times = space.seconds(
          {space.ours("gemm_batched_ex", opa, OCBLAS_OP_N, n, n, n, one, a.data(), dtype, n,
                      b.data(), dtype, n, zero, c.data(), dtype, n, batch),
           space.ours("gemm_strided_batched_ex", opa, OCBLAS_OP_N, n, n, n, one, space.a(), dtype,
                      n, each, space.b(), dtype, n, each, zero, space.c(), dtype, n, each, batch)});
      cases.add({name, "us", 1e6 * times[0], "strided", 1e6 * times[1]});
    }
  }
  cases.summarize();
}

}  // namespace

void factorizations(Run& run) {
  Routines space;
  for (const char* routine : {"getrf", "geqrf"}) {
    factor(run, space, routine, 100'000, 8, 1);
    factor(run, space, routine, 20'000, 32, 1);
    factor(run, space, routine, 1'000, 128, 0.7);
  }
}

void lists(Run& run) {
  Routines space;
  for (const int64_t n : {8, 32, 128, 512}) products(run, space, n);
}

}  // namespace ocblas::bench
