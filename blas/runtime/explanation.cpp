#include "blas/runtime/explanation.hpp"

#include "compiler/pipeline.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/print/cuda_printer.hpp"
#include "ptxgen/print/printer.hpp"

namespace ocblas::blas {

Explanation explanation_of(const compiler::ExecutionPlan& plan) {
  const ptxgen::DefaultFloatEnvironment environment;
  Explanation result{.launches = {}, .scratch_bytes = plan.scratch_bytes()};
  for (const templates::KernelLaunch& launch : plan.launches()) {
    const ptxgen::Kernel kernel = compiler::emit(*launch.op->kernel, launch.spec);
    result.launches.push_back(
        {kernel.name,
         launch.summary.empty() ? launch.op->family().describe(launch.spec).traits : launch.summary,
         kernel.functions.empty() ? print_ptx(kernel) : print_cuda(kernel), launch.blocks,
         kernel.block_threads});
  }
  return result;
}

}  // namespace ocblas::blas
