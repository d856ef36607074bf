#include "expressions/estimates.hpp"

#include <algorithm>
#include <bit>

namespace ocblas::test {
namespace {

constexpr Estimate kUnknown{0, kInfinity};

double size_of(const Estimate& x) { return static_cast<double>(std::abs(x.value)); }
bool is_unknown(const Estimate& x) { return !std::isfinite(x.error); }
bool has_unknown_sign(const Estimate& x) { return x.error > 0 && size_of(x) <= x.error; }

double largest_error(const Estimates& row) {
  return std::ranges::max(row, {}, &Estimate::error).error;
}

/// The sum is compensated, since a long double has only 11 bits more than an f64.
long double total_of(const Estimates& row) {
  long double total = 0;
  long double lost = 0;
  for (const Estimate& x : row) {
    const long double next = total + x.value;
    lost += std::abs(total) >= std::abs(x.value) ? total - next + x.value : x.value - next + total;
    total = next;
  }
  return std::isfinite(total) ? total + lost : total;
}

}  // namespace

bool Estimate::allows(long double got) const {
  return std::isinf(error) || got == value || std::abs(got - value) <= error ||
         (std::isnan(got) && std::isnan(value));
}

std::ostream& operator<<(std::ostream& out, const Estimate& estimate) {
  return out << estimate.value << " within " << estimate.error;
}

Arithmetic::Arithmetic(ocblas_dtype_t dtype)
    : format_(dtype == OCBLAS_F64 ? kF64 : kF32),
      roundoff_(dtype == OCBLAS_F64 ? 0x1p-53 : 0x1p-24),
      smallest_(dtype == OCBLAS_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN),
      largest_(dtype == OCBLAS_F64 ? DBL_MAX : FLT_MAX) {}

Estimate Arithmetic::rounded(const Estimate& x, double roundings) const {
  if (!std::isfinite(x.value)) return {x.value};
  const double reach = size_of(x) + x.error;
  if (is_unknown(x) || reach > largest_) return kUnknown;
  return {x.value, x.error + roundings * std::max(roundoff_ * reach, smallest_)};
}

Estimate Arithmetic::add(const Estimate& a, const Estimate& b) const {
  if (is_unknown(a) || is_unknown(b)) return kUnknown;
  return rounded({a.value + b.value, a.error + b.error});
}

Estimate Arithmetic::multiply(const Estimate& a, const Estimate& b) const {
  if (is_unknown(a) || is_unknown(b)) return kUnknown;
  const bool has_infinity = std::isinf(a.value) || std::isinf(b.value);
  if (has_infinity && (has_unknown_sign(a) || has_unknown_sign(b))) return kUnknown;
  return rounded({a.value * b.value, size_of(a) * b.error + (size_of(b) + b.error) * a.error});
}

Estimate Arithmetic::divide(const Estimate& a, const Estimate& b) const {
  if (is_unknown(a) || has_unknown_sign(b) || is_unknown(b)) return kUnknown;
  if (b.value == 0 && has_unknown_sign(a)) return kUnknown;
  Estimate quotient{a.value / b.value};
  quotient.error = (a.error + size_of(quotient) * b.error) / (size_of(b) - b.error);
  return rounded(quotient);
}

Estimate Arithmetic::stored(const Estimate& x, const Format& format) const {
  if (is_unknown(x) || !format.is_float()) return kUnknown;
  if (format.bytes >= format_.bytes || !std::isfinite(x.value)) return x;
  const double largest = format.decode(format.infinity() - 1);
  if (size_of(x) - x.error >= largest + format.ulp(largest)) return {x.value * HUGE_VALL};
  const double reach = size_of(x) + x.error;
  if (reach > largest) return kUnknown;
  return {x.value, x.error + (format.bytes == 2 ? 0.55 : 0.5) * format.ulp(reach)};
}

double Arithmetic::pairwise_error(int64_t count) const {
  const double first_order =
      static_cast<double>(std::bit_width(static_cast<uint64_t>(count - 1))) * roundoff_;
  return first_order / (1 - first_order);
}

Estimate Arithmetic::sum(const Estimates& row) const {
  double sizes = 0;
  double errors = 0;
  bool are_integers = true;
  bool are_negative = true;
  for (const Estimate& x : row) {
    const auto value = static_cast<double>(x.value);
    if (std::isfinite(value)) sizes += std::abs(value) + x.error;
    errors += x.error;
    are_integers &= value == std::trunc(value);
    are_negative &= std::signbit(value);
  }
  if (std::isinf(errors) || sizes > largest_) return kUnknown;
  const long double total = total_of(row);
  if (!std::isfinite(total)) return {total};
  // The sign of a sum of negative zeros is left open.
  if (sizes == 0 && are_negative) return {0, smallest_};
  if (errors == 0 && are_integers && sizes * roundoff_ < 1) return {total};
  return {total, errors + pairwise_error(std::ssize(row)) * sizes};
}

Estimate Arithmetic::dot(const Estimate* a, const Estimate* b, size_t pitch, size_t count) const {
  Estimate total;
  double sizes = 0;
  bool are_whole = true;
  for (size_t i = 0; i < count; ++i) {
    const Estimate& other = b[i * pitch];
    const auto x = static_cast<double>(a[i].value);
    const auto y = static_cast<double>(other.value);
    total.value += a[i].value * other.value;
    total.error += a[i].error * (std::abs(y) + other.error) + std::abs(x) * other.error;
    sizes += std::abs(x * y);
    are_whole = are_whole && x == std::trunc(x) && y == std::trunc(y);
  }
  // Tensor cores truncate instead of rounding, which doubles a step's error.
  if (!are_whole || total.error > 0 || sizes * roundoff_ >= 1)
    total.error += 2 * static_cast<double>(count) * roundoff_ * (sizes + total.error);
  return total;
}

Estimate Arithmetic::mean(const Estimates& row) const {
  // The count, or its reciprocal, is rounded too.
  return divide(sum(row), rounded({static_cast<long double>(row.size())}));
}

// A partial mean rounds even where the whole sum is exact.
double Arithmetic::error_of_partial_means(const Estimates& row) const {
  double sizes = 0;
  for (const Estimate& x : row) sizes += size_of(x);
  return largest_error(row) + (pairwise_error(std::ssize(row)) + 2 * roundoff_) * sizes /
                                  static_cast<double>(row.size());
}

Estimate Arithmetic::variance(const Estimates& row) const {
  const auto count = static_cast<long double>(row.size());
  const Estimate centre = mean(row);
  if (is_unknown(centre)) return kUnknown;
  Estimates squares;
  for (const Estimate& x : row)
    squares.push_back({(x.value - centre.value) * (x.value - centre.value)});
  Estimate result{total_of(squares) / count};
  if (size_of(result) * count > largest_ && std::isfinite(result.value)) return kUnknown;
  const double pairwise = pairwise_error(std::ssize(row));
  const double shift = error_of_partial_means(row);
  result.error = pairwise * size_of(result) + shift * (2 * std::sqrt(size_of(result)) + shift);
  // The difference counts twice, the square once, and the division twice.
  return rounded(result, 5);
}

Estimates Arithmetic::less_largest(Estimates row) const {
  long double largest = -HUGE_VALL;
  for (const Estimate& x : row) largest = std::max(largest, x.value);
  // Any shift gives the same result, so this one brings no error of its own.
  for (Estimate& x : row) x = add(x, {-largest});
  return row;
}

Estimates Arithmetic::exponentials(const Estimates& row) const {
  Estimates all;
  all.reserve(row.size());
  for (const Estimate& x : row) {
    // A change to base 2 rounds twice, and the function has 2 ULP.
    const Estimate exponent = rounded(x, 2);
    Estimate power{std::exp(exponent.value)};
    power.error = static_cast<double>(power.value * std::expm1(exponent.error));
    all.push_back(is_unknown(x) ? kUnknown : rounded(power, 4));
  }
  return all;
}

Estimates Arithmetic::softmax(const Estimates& row) const {
  Estimates all = exponentials(less_largest(row));
  const Estimate reciprocal = divide({1}, sum(all));
  for (Estimate& x : all) x = multiply(x, reciprocal);
  return all;
}

Estimates Arithmetic::log_softmax(const Estimates& row) const {
  Estimates all = less_largest(row);
  const Estimate total = sum(exponentials(all));
  const Estimate logarithm =
      has_unknown_sign(total)
          ? kUnknown
          : rounded({std::log(total.value), total.error / (size_of(total) - total.error)}, 2);
  for (Estimate& x : all) x = add(x, -logarithm);
  return all;
}

Estimates Arithmetic::over_root(Estimates row, const Estimate& square, double eps) const {
  const Estimate inside = add(square, rounded({eps}));
  Estimate factor{1 / std::sqrt(inside.value)};
  factor.error = static_cast<double>(1 / std::sqrt(inside.value - inside.error) - factor.value);
  // rsqrt has 2 ULP.
  factor = has_unknown_sign(inside) ? kUnknown : rounded(factor, 4);
  for (Estimate& x : row) x = multiply(x, factor);
  return row;
}

Estimates Arithmetic::rms_norm(const Estimates& row, double eps) const {
  Estimates squares = row;
  for (Estimate& x : squares) x = multiply(x, x);
  return over_root(row, mean(squares), eps);
}

Estimates Arithmetic::layer_norm(const Estimates& row, double eps) const {
  Estimate centre = mean(row);
  centre.error = std::max(centre.error, error_of_partial_means(row));
  Estimates differences = row;
  for (Estimate& x : differences) x = add(x, -centre);
  return over_root(std::move(differences), variance(row), eps);
}

}  // namespace ocblas::test
