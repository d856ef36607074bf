#pragma once

#include <ocblas/ocblas.hpp>

/// This solves the five-point Poisson problem A x = b by conjugate gradients, on a square whose
/// edge is 0. Nothing waits for the host, so an iteration can be captured.
class PoissonSolver {
 public:
  /// `b` holds side * side values. x starts at 0.
  PoissonSolver(const ocblas::Handle& handle, int64_t side, const ocblas::Buffer<double>& b)
      : handle_(handle),
        side_(side),
        x_(handle, side * side),
        r_(handle, side * side),
        q_(handle, side * side),
        framed_p_(handle, (side + 2) * (side + 2 * kMargin)),
        scalars_(handle, 4) {
    handle.fill(0, framed_p_);
    ocblas::Expr("x = 0; r = b; p = b; rr = sum(b*b)")
        .run(handle,
             {{"x", grid(x_)}, {"r", grid(r_)}, {"p", p()}, {"b", grid(b)}, {"rr", scalar(kRr)}});
  }

  /// An iteration takes three launches.
  void iterate() {
    stencil_.run(handle_, {{"q", grid(q_)},
                           {"p", p()},
                           {"north", p(-1, 0)},
                           {"south", p(1, 0)},
                           {"west", p(0, -1)},
                           {"east", p(0, 1)},
                           {"pq", scalar(kPq)}});
    residual_.run(handle_, {{"r", r_},
                            {"q", q_},
                            {"rr", scalar(kRr)},
                            {"pq", scalar(kPq)},
                            {"alpha", scalar(kAlpha)},
                            {"beta", scalar(kBeta)}});
    advance_.run(handle_, {{"x", grid(x_)},
                           {"p", p()},
                           {"r", grid(r_)},
                           {"alpha", scalar(kAlpha)},
                           {"beta", scalar(kBeta)}});
  }

  /// Returns the squared norm of b - A x. It waits for the device.
  double squared_residual() const { return scalars_.to_host()[kRr]; }
  const ocblas::Buffer<double>& x() const { return x_; }

 private:
  enum Scalar : uint8_t { kRr, kPq, kAlpha, kBeta };
  /// One zero beside each row of p would do. More start the rows on whole sectors of the cache.
  static constexpr int64_t kMargin = 16;

  ocblas::Tensor grid(const ocblas::Tensor& values) const { return values.reshape({side_, side_}); }
  ocblas::Tensor scalar(Scalar which) { return {scalars_.subspan(which, 1), {}}; }

  /// Returns the search direction, shifted by so many rows and columns into its frame of zeros.
  ocblas::Tensor p(int64_t down = 0, int64_t right = 0) {
    return ocblas::Tensor(framed_p_, {side_ + 2, side_ + 2 * kMargin})
        .slice(0, 1 + down, 1 + down + side_)
        .slice(1, kMargin + right, kMargin + right + side_);
  }

  const ocblas::Handle& handle_;
  int64_t side_;
  ocblas::Buffer<double> x_;
  ocblas::Buffer<double> r_;
  ocblas::Buffer<double> q_;
  ocblas::Buffer<double> framed_p_;
  ocblas::Buffer<double> scalars_;

  ocblas::Expr stencil_{"q = 4*p - north - south - west - east;  pq = sum(p*q)"};
  // safe_div lets it go on past an exact solution.
  ocblas::Expr residual_{R"(
      alpha = safe_div(rr, pq, 0);  r -= alpha*q;  next = sum(r*r)
      beta = safe_div(next, rr, 0);  rr = next)"};
  ocblas::Expr advance_{"x += alpha*p;  p = r + beta*p"};
};
