#pragma once

#include "templates/structured/spec.hpp"

namespace ocblas::templates::structured {

void emit_partial_sums(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);
void emit_merge(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);
void emit_narrow(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);
void emit_update(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);

/// These return the lengths of a product's two vectors.
inline ptxgen::Value x_length(const Spec& spec, const Declared& parameters) {
  return has_row_sums(spec.reading) ? parameters.a.columns : parameters.a.rows;
}
inline ptxgen::Value y_length(const Spec& spec, const Declared& parameters) {
  return has_row_sums(spec.reading) ? parameters.a.rows : parameters.a.columns;
}

/// Stores one element of y, from its sum over the stored elements.
void finish_element(const Spec& spec, const Declared& parameters, ptxgen::Value index,
                    ptxgen::Value alpha, ptxgen::Value sum);

}  // namespace ocblas::templates::structured
