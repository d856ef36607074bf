// This measures the solver of examples/poisson, beside the same one on cuBLAS calls.

#include <cmath>

#include "../examples/poisson/solver.hpp"
#include "benches.hpp"
#include "beside_cublas.hpp"
#include "poisson_peer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {
namespace {

constexpr int kIterations = 20;

#ifdef OCBLAS_BENCH_WITH_CUDA
/// Its b is the workspace's first array, and it keeps its vectors in the others.
class CublasSolver {
 public:
  CublasSolver(BesideCublas& space, int side)
      : space_(space),
        scalars_(space.handle, sizeof(CgScalars) / sizeof(double)),
        workspace_(space.handle, 32 << 20) {
    const int n = side * side;
    const auto* b = space.array<double>(0);
    auto* x = space.array<double>(1);
    auto* r = space.array<double>(2);
    auto* p = space.array<double>(3);
    auto* q = space.array<double>(4);
    auto* s = reinterpret_cast<CgScalars*>(scalars_.data());
    // Without a workspace, a captured dot would allocate in every replay.
    space.bind_cublas("cublasSetWorkspace_v2", workspace_.data(),
                      static_cast<size_t>(workspace_.size()))();
    space.handle.fill(1, scalars_);
    space.handle.fill(0, Span(x, n));
    for (double* copy : {r, p}) space.handle.copy(Span(b, n), Span(copy, n));
    space.bind_cublas("cublasDdot_v2", n, r, 1, r, 1, &s->rr)();
    ocblas_stream_t stream = space.stream.get();
    calls_ = {[=] { apply_stencil(side, p, q, stream); },
              space.bind_cublas("cublasDdot_v2", n, p, 1, q, 1, &s->pq),
              [=] { update_alpha(s, stream); },
              space.bind_cublas("cublasDaxpy_v2", n, &s->alpha, p, 1, x, 1),
              space.bind_cublas("cublasDaxpy_v2", n, &s->minus_alpha, q, 1, r, 1),
              space.bind_cublas("cublasDdot_v2", n, r, 1, r, 1, &s->next_rr),
              [=] { update_beta(s, stream); },
              space.bind_cublas("cublasDscal_v2", n, &s->beta, p, 1),
              space.bind_cublas("cublasDaxpy_v2", n, &s->one, r, 1, p, 1)};
  }

  Graph iteration() const {
    return space_.handle.capture([&] {
      for (const Work& call : calls_) call();
    });
  }

  double squared_residual() const { return scalars_.to_host()[0]; }

 private:
  BesideCublas& space_;
  Buffer<double> scalars_;
  Buffer<uint8_t> workspace_;
  std::vector<Work> calls_;
};
#endif

/// Returns the microseconds that an iteration takes: ours, and cuBLAS's if it is installed.
std::vector<double> measure(BesideCublas& space, int side) {
  Buffer<double> b(space.handle, int64_t{side} * side);
  space.handle.copy(Span(space.array<const double>(0), b.size()), b);
  PoissonSolver solver(space.handle, side, b);
  const auto timed = [&](const Graph& graph) {
    return
        [&] { return 1e6 * space.seconds_each(kIterations, [&] { space.handle.launch(graph); }); };
  };
  const Graph ours = space.handle.capture([&] { solver.iterate(); });
#ifdef OCBLAS_BENCH_WITH_CUDA
  if (test::Cublas::library() != nullptr) {
    const CublasSolver peer(space, side);
    const Graph theirs = peer.iteration();
    const std::vector<double> times = medians_in_turn(9, {timed(ours), timed(theirs)});
    if (std::abs(solver.squared_residual() / peer.squared_residual() - 1) < 1e-3) return times;
    throw std::runtime_error("the two solvers do not agree");
  }
#endif
  return medians_in_turn(9, {timed(ours)});
}

}  // namespace

void poisson(Run& run) {
  constexpr int kLargest = 4096;
  BesideCublas space(int64_t{kLargest} * kLargest * 8);
  space.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  space.fill(0, test::kF64);
  for (int side = 256; side <= kLargest; side *= 2) {
    const std::string name = format_text("an iteration, {}^2 unknowns", side);
    if (!std::regex_search(name, run.wanted)) continue;
    const std::vector<double> times = measure(space, side);
    run.report.add({name, "us", times[0], "cuBLAS",
                    times.size() > 1 ? std::optional(times[1]) : std::nullopt, Row::Goal::speedup,
                    1.5});
  }
}

}  // namespace ocblas::bench
