#pragma once

#include <regex>

#include "peers/pytorch.hpp"
#include "report.hpp"

/// Each function here measures one group of rows and holds its own targets, which are set for an
/// H100.
namespace ocblas::bench {

struct Run {
  Report report;
  test::Peer pytorch;
  /// Only the rows whose names match are measured.
  std::regex wanted;
};

void bandwidth(Run& run);
void misaligned(Run& run);
void chain(Run& run);
void host_cost(Run& run);
void memory(Run& run);
void first_use(Run& run);
void blas(Run& run);
void small_reductions(Run& run);
void gemv(Run& run);
void rows(Run& run);
void sums(Run& run);
void scratch(Run& run);
void gemm(Run& run);
void random_gemm(Run& run);
void skinny_gemm(Run& run);
void gemm_error(Run& run);
void tiny_batches(Run& run);
void deepbench(Run& run);
void language_models(Run& run);
void attention_batches(Run& run);
void solvers(Run& run);
void complex_routines(Run& run);
void structured(Run& run);
void solves(Run& run);
void level3(Run& run);
void factorizations(Run& run);
void lists(Run& run);
void epilogues(Run& run);
void first_gemm(Run& run);
void mlp(Run& run);
void poisson(Run& run);
void fused(Run& run);
void pixels(Run& run);
void indexing(Run& run);
void transposed(Run& run);
void awkward(Run& run);
void new_expressions(Run& run);

}  // namespace ocblas::bench
