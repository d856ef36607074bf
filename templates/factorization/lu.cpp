// This is right-looking LU with partial pivoting, a panel of columns at a time.

#include "ptxgen/math/divisor.hpp"
#include "templates/common/loops.hpp"
#include "templates/factorization/kernels.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::factorization {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class Lu {
 public:
  Lu(const Team& team, const Declared& parameters, const Matrix& a)
      : team_(team), builder_(team.builder), parameters_(parameters), a_(a), order_(parameters.n) {}

  void emit() const {
    const Value zero = builder_.integer(Type::u32, 0);
    const Value info = builder_.variables({&zero, 1})[0];
    for_range(zero, order_, kPanel, [&](Value first) {
      const Value end = min(first + kPanel, order_);
      for_range(first, end, 1, [&](Value column) {
        builder_.if_(parameters_.pivots != 0, [&] { swap_rows(column, find_pivot(column)); });
        const Value pivot = eliminate(column, end);
        builder_.assign({&info, 1}, {with_diagonal(info, column, pivot)});
      });
      if (team_.size > kPanel) builder_.if_(end < order_, [&] { update_rest(first); });
    });
    team_.store_info(info);
  }

 private:
  static constexpr int kPanel = h100::factorization::kPanelColumns;

  /// Returns the first row of the largest |re| + |im|, from the diagonal down.
  Value find_pivot(Value column) const {
    const auto larger = [](const Values& a, const Values& b) {
      const Value is_b = (b[0] > a[0]) | ((b[0] == a[0]) & (b[1] < a[1]));
      return Values{select(is_b, b[0], a[0]), select(is_b, b[1], a[1])};
    };
    const Values best =
        builder_.variables(std::array{builder_.real(carried_type(a_.dtype), -1), column});
    team_.for_each(column, order_, [&](Value row) {
      const Value x = a_.load(row, column);
      builder_.assign(best,
                      larger(best, {x.is_complex() ? abs(real(x)) + abs(imag(x)) : abs(x), row}));
    });
    return team_.reduce(best, larger)[1];
  }

  void swap_rows(Value row, Value other) const {
    team_.store_int(parameters_.pivots, order_, row, other + 1);
    // A block's search ended with a barrier.
    if (team_.size <= ptxgen::kWarpSize) team_.synchronize();
    team_.for_each(builder_.integer(Type::u32, 0), select(row == other, 0, order_),
                   [&](Value column) {
                     const Value upper = a_.load(row, column);
                     a_.store(row, column, a_.load(other, column));
                     a_.store(other, column, upper);
                   });
    team_.synchronize();
  }

  /// Makes one column of L, updates the panel's columns before `end`, and returns the pivot.
  Value eliminate(Value column, Value end) const {
    const Value corner = a_.address(column, column);
    const Value pivot = load_element(a_.dtype, corner);
    const ptxgen::math::Divisor divisor(select(pivot == 0, 1, pivot));
    const Value left = end - column;
    team_.for_each(column + 1, order_, [&](Value row) {
      const Value own = a_.address(row, column);
      const Value factor = divisor.divide(load_element(a_.dtype, own));
      Values updated;
      for (int i = 1; i < kPanel; ++i) {
        const Value above = load_element(a_.dtype, a_.moved(corner, i), left > i);
        updated.push_back(fma(-factor, above, load_element(a_.dtype, a_.moved(own, i), left > i)));
      }
      store_element(a_.dtype, factor, own);
      for (int i = 1; const Value x : updated) {
        builder_.if_(left > i, [&] { store_element(a_.dtype, x, a_.moved(own, i)); });
        ++i;
      }
    });
    team_.synchronize();
    return pivot;
  }

  /// Makes the panel's rows of U, and subtracts the product of the panel and those from the rest.
  void update_rest(Value first) const {
    const auto rows_of_panel = [&](Value column) {
      Values u;
      for (int i = 0; i < kPanel; ++i)
        u.push_back(load_element(a_.dtype, a_.address(first, column) + i * bytes_of(a_.dtype)));
      return u;
    };
    const auto less_products = [](Value x, const Values& l, const Values& u) {
      for (size_t i = 0; i < l.size(); ++i) x = fma(-l[i], u[i], x);
      return x;
    };
    const auto columns_of_panel = [&](Value row, int count) {
      Values l;
      for (int i = 0; i < count; ++i)
        l.push_back(load_element(a_.dtype, a_.moved(a_.address(row, first), i)));
      return l;
    };
    team_.for_each(first + kPanel, order_, [&](Value column) {
      Values u = rows_of_panel(column);
      for (size_t i = 1; i < u.size(); ++i)
        u[i] = less_products(u[i], columns_of_panel(first + i, static_cast<int>(i)), u);
      for (size_t i = 1; i < u.size(); ++i) a_.store(first + i, column, u[i]);
    });
    team_.synchronize();
    team_.for_each_element(first + kPanel, order_, order_, [&](Value row) {
      return [&, row, l = columns_of_panel(row, kPanel)](Value column) {
        const Value old = a_.load(row, column);
        a_.store(row, column, less_products(old, l, rows_of_panel(column)));
      };
    });
    team_.synchronize();
  }

  const Team& team_;
  ptxgen::Builder& builder_;
  const Declared& parameters_;
  const Matrix& a_;
  Value order_;
};

}  // namespace

void factor_lu(const Team& team, const Declared& parameters, const Matrix& a) {
  Lu(team, parameters, a).emit();
}

}  // namespace ocblas::templates::factorization
