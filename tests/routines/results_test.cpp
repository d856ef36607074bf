// These tests try each family of routines across the boundaries of its kernels' tiles.

#include "routines/reference.hpp"
#include "routines/sampler.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::results_test {
namespace {

enum class Form { single, strided, lists };

struct Family {
  const char* name;
  const char* stems;
  /// So many cases are tried on the simulator.
  size_t cases;
  Form form = Form::single;
  bool is_only_complex = false;

  std::vector<const Routine*> routines() const {
    std::vector<const Routine*> found = routines_of(stems);
    std::erase_if(found, [&](const Routine* routine) {
      const Form batched = routine->has("sa") ? Form::strided : Form::lists;
      return (routine->has("batch") ? batched : Form::single) != form ||
             (is_only_complex && routine->type != 'c' && routine->type != 'z');
    });
    return found;
  }
};

std::string name_of(const testing::TestParamInfo<Family>& info) { return info.param.name; }

class Routines : public testing::TestWithParam<Family> {
 protected:
  Case next() { return sampler_.across_tiles(sampler_.draw_routine(routines_)); }

  /// The operands that a scalar of 0 keeps from being read hold NaN.
  void try_scalars(Complex alpha, Complex beta) {
    for (const auto mode : {OCBLAS_POINTER_MODE_HOST, OCBLAS_POINTER_MODE_DEVICE}) {
      for (size_t i = 0; i < samples(1); ++i) {
        Case given = sampler_.with_sizes(sampler_.draw_routine(routines_), ragged_sizes());
        given.alpha = alpha;
        given.beta = beta;
        given.pointer_mode = mode;
        run_and_check(given);
      }
    }
  }

  Arguments ragged_sizes() const {
    const int64_t order = on_gpu() || routines_[0]->has("x") ? 133 : 35;
    return {{"m", order}, {"n", order - 2}, {"k", 9}, {"kl", 3}, {"ku", 20}, {"batch", 2}};
  }

  Sampler sampler_;
  std::vector<const Routine*> routines_ = GetParam().routines();
};

TEST_P(Routines, AreRightAcrossTiles) {
  const size_t count = on_simulated_hopper() ? routines_.size() : samples(GetParam().cases);
  for (size_t i = 0; i < count; ++i) {
    Case given = next();
    if (sampler_.draw("has unit alpha", {0, 0, 0, 1}) == 1) given.alpha = 1;
    const int64_t beta = sampler_.draw("beta", {0, 1, 2, 2});
    if (beta < 2) given.beta = static_cast<double>(beta);
    run_and_check(given);
  }
}

class ScaledRoutines : public Routines {};

TEST_P(ScaledRoutines, ReadNothingThatAScalarOfZeroCutsOff) {
  try_scalars(0, {0.5, -2});
  if (!routines_[0]->has("beta")) return;
  try_scalars({-0.5, 1.5}, 0);
  try_scalars(0, 0);
  try_scalars(0, 1);
}

TEST_P(Routines, DoNothingIfTheyAreEmpty) {
  for (const Routine* routine : routines_) {
    Trial trial(sampler_.small(*routine));
    for (const char* size : {"m", "n", "batch"}) {
      if (!routine->has(size)) continue;
      Arguments empty = trial.arguments;
      empty[size] = 0;
      EXPECT_OK(trial.run(empty)) << size;
    }
    EXPECT_TRUE(trial.has_written_nothing());
  }
}

const std::vector<Family> kLevel2{
    {"gbmv", "gbmv", 14},      {"symv", "symv hemv", 12},      {"sbmv", "sbmv hbmv", 10},
    {"spmv", "spmv hpmv", 10}, {"syr", "syr her spr hpr", 10}, {"syr2", "syr2 her2 spr2 hpr2", 10}};
/// These have no scalars.
const std::vector<Family> kTriangular{{"trmv", "trmv", 10}, {"tbmv", "tbmv", 10},
                                      {"tpmv", "tpmv", 10}, {"trsv", "trsv", 10},
                                      {"tbsv", "tbsv", 10}, {"tpsv", "tpsv", 10}};
const std::vector<Family> kLevel3{{"gemm", "gemm", 6, Form::single, true},
                                  {"strided", "gemm", 4, Form::strided, true},
                                  {"symm", "symm hemm", 10},
                                  {"syrk", "syrk herk", 10},
                                  {"syrkx", "syrkx herkx", 6},
                                  {"syr2k", "syr2k her2k", 6},
                                  {"trmm", "trmm", 10},
                                  {"trsm", "trsm", 10}};
const std::vector<Family> kLists{{"gemm", "gemm", 10, Form::lists},
                                 {"gemv", "gemv", 8, Form::lists},
                                 {"trsm", "trsm", 6, Form::lists}};

INSTANTIATE_TEST_SUITE_P(Level2, Routines, testing::ValuesIn(kLevel2), name_of);
INSTANTIATE_TEST_SUITE_P(Triangular, Routines, testing::ValuesIn(kTriangular), name_of);
INSTANTIATE_TEST_SUITE_P(Level3, Routines, testing::ValuesIn(kLevel3), name_of);
INSTANTIATE_TEST_SUITE_P(Lists, Routines, testing::ValuesIn(kLists), name_of);
INSTANTIATE_TEST_SUITE_P(Level2, ScaledRoutines, testing::ValuesIn(kLevel2), name_of);
INSTANTIATE_TEST_SUITE_P(Level3, ScaledRoutines, testing::ValuesIn(kLevel3), name_of);
INSTANTIATE_TEST_SUITE_P(Lists, ScaledRoutines, testing::ValuesIn(kLists), name_of);

TEST(ComplexProducts, TakeEveryPairOfOperations) {
  Sampler sampler;
  for (const int64_t opa : {OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C}) {
    for (const int64_t opb : {OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C}) {
      for (const char* name : {"cgemm", "zgemm"}) {
        run_and_check(sampler.with_sizes(
            routine_named(name), {{"opa", opa}, {"opb", opb}, {"m", 35}, {"n", 18}, {"k", 17}}));
      }
    }
  }
}

TEST(StructuredProducts, OnlyScaleTheirOutputIfKIsZero) {
  Sampler sampler;
  const std::vector<const Routine*> routines = routines_of("syrk herk syrkx herkx syr2k her2k");
  for (size_t i = 0; i < samples(6); ++i)
    run_and_check(sampler.with_sizes(sampler.draw_routine(routines), {{"n", 35}, {"k", 0}}));
}

TEST(ListsOfPointers, MayHoldManyTinyMatrices) {
  Sampler sampler;
  const std::vector<const Routine*> routines = Family{"", "gemm trsm", 0, Form::lists}.routines();
  for (size_t i = 0; i < samples(9); ++i) {
    Arguments sizes{{"batch", sampler.draw("batch", {1, 37, on_gpu() ? 1000 : 70})}};
    for (const char* name : {"m", "n", "k"}) sizes[name] = sampler.draw(name, {1, 2, 3, 4, 8, 9});
    run_and_check(sampler.with_sizes(sampler.draw_routine(routines), sizes));
  }
}

TEST(ListsOfPointers, NeedOnlyTheAlignmentOfAnElement) {
  Sampler sampler;
  for (const int64_t order : {8, 72}) {
    Case given = sampler.with_sizes(routine_named("gemm_batched_ex"),
                                    {{"m", order}, {"n", order}, {"k", order}, {"batch", 3}});
    given.type = given.output_type = {kF16};
    given.placement = Placement::shifted;
    run_and_check(given);
  }
}

TEST(ListsOfPointers, AreReadWhenTheKernelRuns) {
  for (const char* name : {"sgemm_batched", "dgemv_batched", "ctrsm_batched"}) {
    Trial trial({name, {{"m", 33}, {"n", 17}, {"k", 9}, {"batch", 2}}});
    Arguments first = trial.arguments;
    first["batch"] = 1;
    ASSERT_OK(trial.run(first));
    // A kernel swaps each list's two entries, and the host does not wait for it.
    for (const Parameter& parameter : trial.routine().parameters) {
      if (!parameter.is_list) continue;
      auto* list = static_cast<double*>(first.pointer(parameter.name));
      ASSERT_OK(ocblas_dswap(shared_handle(), 1, list, 1, list + 1, 1));
    }
    ASSERT_OK(trial.run(first));
    expect_right(trial);
  }
}

}  // namespace
}  // namespace ocblas::test::results_test
