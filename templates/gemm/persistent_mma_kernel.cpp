// This is Hopper's kernel for f64, which wgmma does not take. TMA loads the factors, so the warps
// that use mma.sync neither copy nor wait for each other.

#include "templates/gemm/kernels.hpp"
#include "templates/gemm/persistent_block.hpp"
#include "templates/gemm/warp_product.hpp"
#include "templates/tile/structured_factor.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class PersistentMmaKernel {
 public:
  PersistentMmaKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        mirrored_spec_(mirrored(spec)),
        block_(builder, graph, spec),
        warp_(graph, spec, block_.parameters(), block_.warp()),
        mirrored_warp_(graph, mirrored_spec_, block_.parameters(), block_.warp()) {}

  void emit() const {
    block_.run([] {},
               [&] {
                 if (spec_.warps() > 4) take_registers(builder_, 232);
                 block_.for_each_work_tile(std::bind_front(&PersistentMmaKernel::consume, this));
               });
  }

 private:
  /// Across the diagonal, each square of a symmetric A lies the other way in shared memory.
  static Spec mirrored(Spec spec) {
    spec.is_a_transposed = !spec.is_a_transposed;
    if (spec.a_structure.form == Form::hermitian)
      spec.a_structure.is_conjugated = !spec.a_structure.is_conjugated;
    return spec;
  }

  void multiply(const WarpMma& core, const Values& tiles, const Values& accumulators,
                const WarpMma::Source& of_a = nullptr) const {
    Values sums = accumulators;
    for (int slice = 0; slice < core.slices(); ++slice)
      core.add(core.load(tiles, slice, of_a), sums);
    builder_.assign(accumulators, sums);
  }

  /// TMA cannot leave out a part of a square, so in the few steps that cross the diagonal in its
  /// own rows a warp reads A from global memory.
  void multiply_structured(const WorkTile& work, Value step, const Values& tiles,
                           const Values& accumulators) const {
    const Structure structure = spec_.a_structure;
    const Value tile_row = convert(Type::u32, work.row);
    const Value k = step * spec_.tile_k;
    const Value ahead = bitcast(Type::s32, k - tile_row - warp_.first_row());
    const auto from_global = [&] {
      const StructuredFactor factor(work.factors[0], structure, block_.parameters().k);
      multiply(warp_.core(), tiles, accumulators, [&](Value line, Value depth) {
        return factor.complete(factor.fetch(tile_row + line, k + depth), tile_row + line,
                               k + depth);
      });
    };
    builder_.if_else(bitcast(Type::u32, ahead) < spec_.tile_m / spec_.warps_m, from_global, [&] {
      builder_.if_else(
          structure.is_lower ? ahead < 0 : ahead > 0,
          [&] { multiply(warp_.core(), tiles, accumulators); },
          [&] {
            if (!is_triangular(structure.form))
              multiply(mirrored_warp_.core(), tiles, accumulators);
          });
    });
  }

  PipelineState consume(const WorkTile& work, PipelineState first, Value /*parity*/) const {
    const Pipeline& pipeline = block_.pipeline();
    const Values accumulators = builder_.variables(warp_.zero_accumulators());
    const WorkTile multiplied = block_.to_multiply(work);
    const PipelineState end = pipeline.for_each_step(
        multiplied.first_step, multiplied.end_step, first, [&](Value step, PipelineState state) {
          Values tiles{pipeline.wait(state)};
          for (size_t factor = 0; factor < spec_.products; ++factor)
            tiles.push_back(tiles.back() + spec_.shared_tile_of(factor).bytes);
          spec_.has_structured_a() ? multiply_structured(work, step, tiles, accumulators)
                                   : multiply(warp_.core(), tiles, accumulators);
          publish_shared(builder_);
          pipeline.release(state);
        });
    warp_.finish(work, accumulators);
    return end;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Spec mirrored_spec_;
  PersistentBlock block_;
  WarpProduct warp_;
  WarpProduct mirrored_warp_;
};

}  // namespace

void emit_persistent_mma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  PersistentMmaKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
