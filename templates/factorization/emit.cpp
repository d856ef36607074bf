#include "ptxgen/text.hpp"
#include "templates/factorization/kernels.hpp"

namespace ocblas::templates::factorization {
namespace {

using ptxgen::Type;
using ptxgen::Value;

void factor(const Team& team, const Spec& spec, const Declared& parameters, const Matrix& a) {
  spec.task == Task::lu ? factor_lu(team, parameters, a) : factor_qr(team, spec, parameters, a);
}

// An odd pitch keeps the elements of a row in different banks.
void factor_in_shared_memory(const Team& team, const Spec& spec, const Declared& parameters,
                             const Matrix& given) {
  ptxgen::Builder& builder = team.builder;
  const int column_bytes = (spec.capacity + 1) * bytes_of(spec.dtype);
  const Value start = builder.shared_memory(static_cast<uint32_t>(spec.shared_bytes()));
  const Matrix a{
      spec.dtype,
      start + (builder.thread_index() >> log2_of(team.size)) * (spec.capacity * column_bytes),
      builder.integer(Type::u32, column_bytes)};
  const auto for_each_element = [&](const std::function<void(Value, Value)>& body) {
    team.for_each_element(builder.integer(Type::u32, 0), parameters.m, parameters.n,
                          [&](Value row) { return std::bind_front(body, row); });
  };
  for_each_element([&](Value row, Value column) {
    copy_element(spec.dtype, a.address(row, column), given.address(row, column), team.has_matrix);
  });
  commit_element_copies(builder);
  wait_for_element_copies(builder, 0);
  team.synchronize();
  factor(team, spec, parameters, a);
  builder.if_(team.has_matrix, [&] {
    for_each_element(
        [&](Value row, Value column) { given.store(row, column, a.load(row, column)); });
  });
}

}  // namespace

ptxgen::Kernel emit(const Spec& spec) {
  constexpr std::array kNames{"lu",        "qr",          "qr_with_right_sides",
                              "swap_rows", "unswap_rows", "swapped_identity"};
  ptxgen::Builder builder(format_text("{}_{}_{}", kNames.at(static_cast<size_t>(spec.task)),
                                      name_of(spec.dtype), spec.capacity),
                          ptxgen::find_target(spec.sm).value(), spec.block_threads);
  const Declared parameters = start_kernel<Parameters>(builder, spec);
  const Team team(builder, spec, parameters);
  if (spec.task >= Task::swap_rows) {
    builder.if_(team.has_matrix, [&] { apply_pivots(team, spec, parameters); });
  } else {
    const Matrix a = team.matrix_in(parameters.a, parameters.lda);
    spec.capacity == 0 ? factor(team, spec, parameters, a)
                       : factor_in_shared_memory(team, spec, parameters, a);
  }
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::factorization
