#pragma once

#include <array>
#include <cmath>

/// This file has rotg and rotmg without branches, so that one text serves the host's numbers and a
/// kernel's values. `Machine` has the type `Real`, and `constant`, `select`, `both`, `either`,
/// `abs`, `sqrt` and `repeat` for it.
namespace ocblas::templates::givens {

/// Returns {r, z, c, s}. `smallest` is the type's least normal number.
template <class Machine, class Real = typename Machine::Real>
std::array<Real, 4> rotg(const Machine& m, Real a, Real b, double smallest) {
  const Real zero = m.constant(0);
  const Real one = m.constant(1);
  const auto larger = [&](Real x, Real y) { return m.select(x > y, x, y); };
  const auto a_leads = m.abs(a) > m.abs(b);
  const Real size = larger(larger(m.abs(a), m.abs(b)), m.constant(smallest));
  const Real scale = m.select(size < m.constant(1 / smallest), size, m.constant(1 / smallest));
  const Real x = a / scale;
  const Real y = b / scale;
  const Real length = scale * m.sqrt(x * x + y * y);
  const Real r = m.select(m.select(a_leads, a, b) < zero, -length, length);
  const Real c = a / r;
  const Real s = b / r;
  const Real z = m.select(a_leads, s, m.select(c != zero, one / c, one));

  const auto pick = [&](Real without_b, Real without_a, Real usual) {
    return m.select(b == zero, without_b, m.select(a == zero, without_a, usual));
  };
  return {pick(a, b, r), pick(zero, one, z), pick(one, zero, c), pick(zero, one, s)};
}

/// A complex number is its scale times its size times its direction. The size is 0, or from 1 to
/// the root of 2, and the direction of 0 is 1.
template <class Real>
struct Polar {
  Real scale;
  Real size;
  Real x;
  Real y;
};

template <class Machine, class Real>
Polar<Real> polar(const Machine& m, Real re, Real im) {
  const Real zero = m.constant(0);
  const Real one = m.constant(1);
  const Real across = m.abs(re);
  const Real up = m.abs(im);
  const Real scale = m.select(across > up, across, up);
  const Real x = re / scale;
  const Real y = im / scale;
  const Real size = m.sqrt(x * x + y * y);
  const auto is_zero = across + up == zero;
  return {scale, m.select(is_zero, zero, size), m.select(is_zero, one, x / size),
          m.select(is_zero, zero, y / size)};
}

/// Takes the parts of a and b, and returns those of r, then c, and those of s. c is not negative,
/// and r has the direction of a.
template <class Machine, class Real = typename Machine::Real>
std::array<Real, 5> complex_rotg(const Machine& m, const std::array<Real, 4>& parts) {
  const Polar<Real> a = polar(m, parts[0], parts[1]);
  const Polar<Real> b = polar(m, parts[2], parts[3]);
  const Real scale = m.select(a.scale > b.scale, a.scale, b.scale);
  const Real f = a.size * (a.scale / scale);
  const Real g = b.size * (b.scale / scale);
  const Real length = m.sqrt(f * f + g * g);
  const Real sine = g / length;
  const Real zero = m.constant(0);
  const auto pick = [&](Real without_b, Real usual) {
    return m.select(b.size == zero, without_b, usual);
  };
  return {pick(parts[0], a.x * length * scale), pick(parts[1], a.y * length * scale),
          pick(m.constant(1), f / length), pick(zero, (a.x * b.x + a.y * b.y) * sine),
          pick(zero, (a.y * b.x - a.x * b.y) * sine)};
}

/// A row of the modified rotation holds its weight, the first component that it gives, its two
/// entries, and a flag that is 1 once it has been rescaled.
template <class Real>
using Row = std::array<Real, 5>;

/// Brings the weight's size between 2^-24 and 2^24, unless it is zero or not finite.
template <class Machine, class Real>
Row<Real> rescaled(const Machine& m, const Row<Real>& start) {
  constexpr int kMostSteps = 1074 / 24;
  return m.repeat(kMostSteps, start, [&](const Row<Real>& row) {
    const Real size = m.abs(row[0]);
    const auto is_small = m.both(size > m.constant(0), size <= m.constant(0x1p-24));
    const auto is_large = m.both(size >= m.constant(0x1p24), size < m.constant(HUGE_VAL));
    const auto by_size = [&](double small, double large) {
      return m.select(is_small, m.constant(small),
                      m.select(is_large, m.constant(large), m.constant(1)));
    };
    const Real factor = by_size(0x1p-12, 0x1p12);
    return Row<Real>{row[0] * by_size(0x1p24, 0x1p-24), row[1] * factor, row[2] * factor,
                     row[3] * factor,
                     m.select(m.either(is_small, is_large), m.constant(1), row[4])};
  });
}

template <class Real>
struct Modified {
  Real d1;
  Real d2;
  Real x1;
  /// This holds the flag, h11, h21, h12 and h22, including the entries that the flag implies.
  std::array<Real, 5> param;
};

template <class Machine, class Real = typename Machine::Real>
Modified<Real> rotmg(const Machine& m, Real d1, Real d2, Real x1, Real y1) {
  const Real zero = m.constant(0);
  const Real one = m.constant(1);
  const Real p1 = d1 * x1;
  const Real p2 = d2 * y1;
  const Real q2 = p2 * y1;
  // Flag 0 has ones on the diagonal, and flag 1 has 1 and -1 off it.
  const auto x_leads = m.abs(p1 * x1) > m.abs(q2);
  const auto by_form = [&](Real flag_0, Real flag_1) { return m.select(x_leads, flag_0, flag_1); };
  const Real h11 = by_form(one, p1 / p2);
  const Real h21 = by_form(-y1 / x1, -one);
  const Real h12 = by_form(p2 / p1, one);
  const Real h22 = by_form(one, x1 / y1);
  const Real u = by_form(one - h12 * h21, one + h11 * h22);
  const Row<Real> top =
      rescaled(m, Row<Real>{by_form(d1, d2) / u, by_form(x1, y1) * u, h11, h12, zero});
  const Row<Real> bottom = rescaled(m, Row<Real>{by_form(d2, d1) / u, zero, h21, h22, top[4]});

  // Where no real rotation exists, all is set to zero.
  const Real fails = by_form(m.select(u > zero, zero, one), m.select(q2 < zero, one, zero));
  const auto pick = [&](Real failed, Real nothing_to_do, Real usual) {
    return m.select(d1 < zero, failed,
                    m.select(p2 == zero, nothing_to_do, m.select(fails == one, failed, usual)));
  };
  const Real flag = m.select(bottom[4] == one, -one, by_form(zero, one));
  return {pick(zero, d1, top[0]),
          pick(zero, d2, bottom[0]),
          pick(zero, x1, top[1]),
          {pick(-one, m.constant(-2), flag), pick(zero, one, top[2]), pick(zero, zero, bottom[2]),
           pick(zero, zero, top[3]), pick(zero, one, bottom[3])}};
}

/// Returns true if rotmg writes `param[position]`, which it does unless the flag implies it.
template <class Machine, class Real>
auto is_written(const Machine& m, Real flag, size_t position) {
  const bool is_diagonal = position == 1 || position == 4;
  const Real own = position == 0 ? flag : m.constant(is_diagonal ? 1 : 0);
  return m.either(flag == m.constant(-1), flag == own);
}

}  // namespace ocblas::templates::givens
