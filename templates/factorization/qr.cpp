// This is Householder QR. It leaves R on and above the diagonal, and below it each reflector's v
// without its leading 1, where the reflector is I - tau v v^H.

#include "ptxgen/math/divisor.hpp"
#include "ptxgen/math/math.hpp"
#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/factorization/kernels.hpp"

namespace ocblas::templates::factorization {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using namespace ptxgen::math;

Values sum_of(const Values& a, const Values& b) { return {a[0] + b[0]}; }

class Qr {
 public:
  Qr(const Team& team, const Declared& parameters, const Matrix& a)
      : team_(team), builder_(team.builder), a_(a), rows_(parameters.m) {}

  struct Reflector {
    Value tau;
    /// This is the element of R's diagonal.
    Value beta;
  };

  /// Makes and stores a column's reflector. The column is scaled, so that its squares stay in
  /// range.
  Reflector reflect(Value column) const {
    const Value alpha = a_.load(column, column);
    const auto over_rest = [&](const std::function<Value(Value)>& term, const Team::Merge& merge) {
      const Values total = builder_.variables(std::array{builder_.real(alpha.type(), 0)});
      team_.for_each(column + 1, rows_, [&](Value row) {
        builder_.assign(total, merge(total, {term(a_.load(row, column))}));
      });
      return team_.reduce(total, merge)[0];
    };
    const Value largest = over_rest(
        largest_part, [](const Values& a, const Values& b) { return Values{max_nan(a[0], b[0])}; });
    const Value scale = moderating_scale(max(largest, largest_part(alpha)));
    const Value squares = over_rest([&](Value x) { return squared_modulus(x * scale); }, sum_of);
    const Value scaled = alpha * scale;
    const Value beta = -copysign(square_root(squared_modulus(scaled) + squares), real(scaled));
    const Value is_identity = (largest == 0) & (imag(alpha) == 0);
    const Divisor divisor(scaled - beta);
    builder_.if_(~is_identity, [&] {
      team_.for_each(column + 1, rows_, [&](Value row) {
        a_.store(row, column, divisor.divide(a_.load(row, column) * scale));
      });
    });
    const Value ratio = divide(beta - real(scaled), beta, Accuracy::full);
    const Value tau =
        alpha.is_complex() ? complex(ratio, divide(-imag(scaled), beta, Accuracy::full)) : ratio;
    const Value unscaled = divide(beta, scale, Accuracy::full);
    team_.synchronize();
    return {select(is_identity, 0, tau), select(is_identity, alpha, unscaled)};
  }

  /// Multiplies some columns of a matrix by the conjugate transpose of column `pivot`'s reflector.
  /// In shared memory a thread takes a column. In global memory up to a warp does, to coalesce.
  void apply(Value pivot, Value tau, const Matrix& b, Value first, Value end,
             Predicate is_wanted) const {
    const int lanes = b.start.type() == Type::u64 ? std::min(team_.size, ptxgen::kWarpSize) : 1;
    const Value lane = team_.member & (lanes - 1);
    const auto apply_to = [&](Value column) {
      const Value head = b.load(pivot, column, is_wanted);
      const Values sum = builder_.variables(std::array{zero_of(builder_, b.dtype)});
      const Value rows = is_wanted ? select(*is_wanted, rows_, 0) : rows_;
      for_each_row(pivot, b, column, lane, lanes, rows, [&](Value v, Value x, Value /*address*/) {
        builder_.assign(sum, {fma(conj(v), x, sum[0])});
      });
      const Value weight = conj(tau) * (head + team_.reduce_lanes(sum, lanes, sum_of)[0]);
      for_each_row(pivot, b, column, lane, lanes, rows, [&](Value v, Value x, Value address) {
        store_element(b.dtype, fma(-v, weight, x), address);
      });
      builder_.if_((lane == 0) & (pivot < rows), [&] { b.store(pivot, column, head - weight); });
    };
    if (lanes == 1) return team_.for_each(first, end, apply_to);
    for_range(first + (team_.member >> log2_of(lanes)), end, team_.size / lanes, apply_to);
  }

 private:
  /// Gives `body` the reflector's element, the column's, and that one's address, in each of this
  /// lane's rows below the pivot. Several are loaded at a time.
  void for_each_row(Value pivot, const Matrix& b, Value column, Value lane, int lanes, Value rows,
                    const std::function<void(Value, Value, Value)>& body) const {
    constexpr int kAtOnce = 4;
    for_range(pivot + 1 + lane, rows, kAtOnce * lanes, [&](Value first) {
      std::vector<std::array<Value, 4>> loaded;
      for (int i = 0; i < kAtOnce; ++i) {
        const Value exists = first + i * lanes < rows;
        const int offset = i * lanes * bytes_of(b.dtype);
        const Value address = b.address(first, column) + offset;
        const Value v = load_element(b.dtype, a_.address(first, pivot) + offset, exists);
        loaded.push_back({exists, v, load_element(b.dtype, address, exists), address});
      }
      for (const auto& row : loaded) builder_.if_(row[0], [&] { body(row[1], row[2], row[3]); });
    });
  }

  const Team& team_;
  ptxgen::Builder& builder_;
  const Matrix& a_;
  Value rows_;
};

}  // namespace

void factor_qr(const Team& team, const Spec& spec, const Declared& parameters, const Matrix& a) {
  ptxgen::Builder& builder = team.builder;
  const Qr qr(team, parameters, a);
  const bool has_right_sides = spec.task == Task::qr_with_right_sides;
  const Matrix other =
      team.matrix_in(has_right_sides ? parameters.b : parameters.tau, parameters.ldb);
  const Value zero = builder.integer(Type::u32, 0);
  const Values info = fold_range(
      zero, min(parameters.m, parameters.n), 1, {zero}, [&](Value column, const Values& found) {
        const Qr::Reflector reflector = qr.reflect(column);
        builder.if_(team.member == 0, [&] {
          a.store(column, column, reflector.beta);
          if (!has_right_sides)
            builder.if_(team.has_matrix, [&] { other.store(column, zero, reflector.tau); });
        });
        qr.apply(column, reflector.tau, a, column + 1, parameters.n, {});
        if (has_right_sides)
          qr.apply(column, reflector.tau, other, zero, parameters.right_sides, team.has_matrix);
        team.synchronize();
        return Values{with_diagonal(found[0], column, reflector.beta)};
      });
  team.store_info(info[0]);
}

}  // namespace ocblas::templates::factorization
