#include "templates/elementwise/emit.hpp"

#include "templates/elementwise/kernels.hpp"

namespace ocblas::templates::elementwise {

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  switch (spec.variant) {
    case Variant::aligned:
    case Variant::shifted: emit_contiguous(builder, graph, spec); break;
    case Variant::strided: emit_strided(builder, graph, spec); break;
    case Variant::tiled: emit_tiled(builder, graph, spec); break;
  }
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::elementwise
