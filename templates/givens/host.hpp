#pragma once

#include <cmath>

namespace ocblas::templates::givens {

/// This is the `Machine` that runs formulas.hpp on the host, in the default floating-point
/// environment.
template <class Number>
struct Host {
  using Real = Number;

  Real constant(double value) const { return static_cast<Real>(value); }
  Real select(bool condition, Real a, Real b) const { return condition ? a : b; }
  bool both(bool a, bool b) const { return a && b; }
  bool either(bool a, bool b) const { return a || b; }
  Real abs(Real x) const { return std::abs(x); }
  Real sqrt(Real x) const { return std::sqrt(x); }

  template <class State, class Step>
  State repeat(int times, State state, const Step& step) const {
    for (int i = 0; i < times; ++i) state = step(state);
    return state;
  }
};

}  // namespace ocblas::templates::givens
