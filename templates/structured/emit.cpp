#include "ptxgen/text.hpp"
#include "templates/structured/kernels.hpp"

namespace ocblas::templates::structured {

ptxgen::Kernel emit(const Spec& spec) {
  constexpr std::array kNames{"partial_sums", "merge",  "narrow_product",
                              "narrow_sums",  "finish", "scale",
                              "scale_list",   "rank_1", "rank_2"};
  ptxgen::Builder builder(
      format_text("band_{}_{}", kNames.at(static_cast<size_t>(spec.task)), name_of(spec.dtype)),
      ptxgen::find_target(spec.sm).value(),
      spec.task == Task::merge ? kMergeThreads : spec.strip_rows);
  Declared parameters = start_kernel<Parameters>(builder, spec);
  if (spec.task == Task::scale_list) {
    const ptxgen::Value matrix = parameters.matrix_blocks.divide(builder.block_index()).quotient;
    parameters.a.start = load_list_entry(parameters.a.start, matrix);
  }
  const auto body = spec.task == Task::partial_sums                         ? emit_partial_sums
                    : spec.task == Task::merge || spec.task == Task::finish ? emit_merge
                    : spec.task < Task::scale                               ? emit_narrow
                                                                            : emit_update;
  body(builder, spec, parameters);
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::structured
