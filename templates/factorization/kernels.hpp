#pragma once

#include "templates/factorization/team.hpp"

namespace ocblas::templates::factorization {

/// These two work in place, and end with the team synchronized.
void factor_lu(const Team& team, const Declared& parameters, const Matrix& a);
void factor_qr(const Team& team, const Spec& spec, const Declared& parameters, const Matrix& a);

void apply_pivots(const Team& team, const Spec& spec, const Declared& parameters);

/// Returns `info`, or the number of this diagonal element if it is the first zero.
inline ptxgen::Value with_diagonal(ptxgen::Value info, ptxgen::Value index, ptxgen::Value element) {
  return select((info == 0) & (element == 0), index + 1, info);
}

}  // namespace ocblas::templates::factorization
