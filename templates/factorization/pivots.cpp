// These kernels apply LU's row swaps to other matrices. A thread takes a column.

#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/factorization/kernels.hpp"

namespace ocblas::templates::factorization {

using ptxgen::Type;
using ptxgen::Value;

void apply_pivots(const Team& team, const Spec& spec, const Declared& parameters) {
  ptxgen::Builder& builder = team.builder;
  const Value order = parameters.n;
  const Value zero = builder.integer(Type::u32, 0);
  const Matrix b = team.matrix_in(parameters.b, parameters.ldb);
  for_range(team.member, parameters.right_sides, team.size, [&](Value column) {
    if (spec.task == Task::swapped_identity) {
      for_range(zero, order, 1, [&](Value row) {
        b.store(row, column, select(row == column, 1, zero_of(builder, spec.dtype)));
      });
    }
    for_range(zero, select(parameters.pivots == 0, 0, order), 1, [&](Value step) {
      const Value row = spec.task == Task::unswap_rows ? order - 1 - step : step;
      const Value other =
          builder.load(Type::u32, 1, team.int_at(parameters.pivots, order, row))[0] - 1;
      // The host cannot check the pivots, and a bad one must not lead outside the matrix.
      builder.if_((other != row) & (other < order), [&] {
        const Value upper = b.load(row, column);
        b.store(row, column, b.load(other, column));
        b.store(other, column, upper);
      });
    });
  });
  if (spec.task != Task::swapped_identity) return;
  const Matrix a = team.matrix_in(parameters.a, parameters.lda);
  team.store_info(fold_range(zero, select(team.member == 0, order, 0), 1, {zero},
                             [&](Value index, const Values& info) {
                               return Values{with_diagonal(info[0], index, a.load(index, index))};
                             })[0]);
}

}  // namespace ocblas::templates::factorization
