// These tests try what is not referenced, hard and singular triangles, repeats and graphs.

#include "routines/reference.hpp"
#include "routines/sampler.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::edge_cases_test {
namespace {

constexpr const char* kSubstitutions = "trsv tbsv tpsv trsm";

/// Takes the elements column by column.
Matrix matrix_of(int64_t rows, int64_t columns, std::vector<Complex> elements) {
  Matrix matrix(rows, columns);
  matrix.elements = std::move(elements);
  return matrix;
}

/// Returns a lower triangle's solve for one column.
Case lower_solve(const Routine& routine, int64_t order, int64_t diag = OCBLAS_DIAG_NON_UNIT) {
  const int64_t n = routine.has("m") ? 1 : order;
  Case given(routine, {{"m", order}, {"n", n}, {"k", order - 1}, {"diag", diag}, {"batch", 1}});
  given.alpha = 1;
  return given;
}

void expect_solution(const Case& given, const Matrix& a, const Matrix& b, const Matrix& x) {
  Trial trial(given);
  trial[trial.matrix_name()].assign({a});
  trial[trial.output_name()].assign({b});
  ASSERT_OK(trial.run());
  EXPECT_TRUE(is_within(trial[trial.output_name()].read()[0], x, 0));
}

TEST(Substitution, IgnoresTheOtherTriangleAndAUnitDiagonal) {
  const Matrix b = matrix_of(2, 1, {2, 9});
  for (const char* name : {"strsv", "dtpsv", "ctbsv", "strsm", "ztrsm_batched"}) {
    const Routine& routine = routine_named(name);
    expect_solution(lower_solve(routine, 2), matrix_of(2, 2, {2, 1, NAN, 4}), b,
                    matrix_of(2, 1, {1, 2}));
    expect_solution(lower_solve(routine, 2, OCBLAS_DIAG_UNIT), matrix_of(2, 2, {NAN, 3, NAN, NAN}),
                    b, matrix_of(2, 1, {2, 3}));
  }
}

TEST(Substitution, TakesADiagonalWhoseReciprocalOverflows) {
  for (const Routine* routine : routines_of(kSubstitutions)) {
    const Case given = lower_solve(*routine, 1);
    const Matrix tiny(1, 1, given.type.part.bytes == 4 ? 0x1p-130 : 0x1p-1030);
    expect_solution(given, tiny, tiny, Matrix(1, 1, 1));
  }
}

TEST(Substitution, LeavesASmallResidualForAnIllConditionedTriangle) {
  Sampler sampler;
  const std::vector<const Routine*> routines = routines_of(kSubstitutions);
  for (size_t i = 0; i < samples(10); ++i) {
    const Routine& routine = sampler.draw_routine(routines);
    const int64_t order = sampler.draw(routine.has("m") ? "matrix" : "vector", {48, 80, 272});
    const int64_t side = routine.has("side") ? sampler.draw("side", {0, 1}) : 0;
    const bool is_left = side == OCBLAS_SIDE_LEFT;
    const int64_t n = is_left && routine.has("m") ? 3 : order;
    Trial trial(sampler.with_sizes(
        routine, {{"side", side}, {"m", is_left ? order : 3}, {"n", n}, {"k", 20}, {"batch", 1}}));
    // This diagonal block's inverse has elements of about 10^8.
    Operand& a = trial[trial.matrix_name()];
    Matrix hard = a.given()[0];
    for (int64_t column = 16; column < 32; ++column) {
      for (int64_t row = 16; row < 32; ++row)
        hard(row, column) = row == column ? 1.1 : hard(row, column) - 2.7;
    }
    a.assign({hard});
    // The solution is modest, so an inverse's large terms would have to cancel.
    Operand& b = trial[trial.output_name()];
    const Matrix triangle = apply(trial.arguments["op"], a.whole(0));
    b.assign({is_left ? triangle * b.whole(0) : b.whole(0) * triangle});
    run_and_check(trial);
  }
}

TEST(Substitution, GivesInfinitiesOrNanFromAZeroOnTheDiagonal) {
  Sampler sampler;
  const std::vector<const Routine*> routines = routines_of(kSubstitutions);
  for (size_t i = 0; i < samples(8); ++i) {
    const int64_t order = sampler.draw("order", {9, 70, 270});
    const int64_t zero = order / 2;
    Trial trial(lower_solve(sampler.draw_routine(routines), order));
    Matrix singular = trial[trial.matrix_name()].given()[0];
    singular(zero, zero) = 0;
    trial[trial.matrix_name()].assign({singular});
    ASSERT_OK(trial.run());
    const Matrix x = trial[trial.output_name()].read()[0];
    for (int64_t row = 0; row < order; ++row) ASSERT_EQ(is_finite(x(row, 0)), row < zero) << row;
  }
}

TEST(TriangularProducts, CarryAnInfinityOnlyAsFarAsTheTriangleReaches) {
  Sampler sampler;
  const std::vector<const Routine*> products = routines_of("trmm");
  const std::vector<const Routine*> of_vectors = routines_of("trmv tbmv tpmv");
  for (size_t i = 0; i < samples(12); ++i) {
    const Routine& routine = sampler.draw_routine(i % 3 == 0 ? of_vectors : products);
    const int64_t order = on_gpu() ? 200 : 40;
    Trial trial(sampler.with_sizes(routine, {{"m", order}, {"n", order + 1}, {"k", 5}}));
    Operand& b = trial[routine.has("B") ? "B" : "x"];
    Matrix values = b.given()[0];
    values(values.rows / 2, values.columns / 2) = INFINITY;
    b.assign({values});
    run_and_check(trial);
  }
}

/// Runs a call whose lower triangle has one row of another operand above it, in the same array.
void expect_one_array_to_serve(const Case& given, const std::string& triangle,
                               const std::string& row) {
  Trial trial(given);
  const int64_t n = trial.arguments["n"];
  const auto joined = [&](const Matrix& lower, const Matrix& line) {
    Matrix both(n, n + 1, NAN);
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = j; i < n; ++i) both(i, j) = lower(i, j);
      both(0, j + 1) = line.elements[static_cast<size_t>(j)];
    }
    return both;
  };
  Layout layout{n, n + 1};
  layout.leading = n;
  Operand array(layout, given.type);
  array.assign({joined(trial[triangle].given()[0], trial[row].given()[0])});
  run_and_check(trial);
  const Matrix expected = joined(trial[triangle].read()[0], trial[row].read()[0]);
  trial.restore();

  Arguments shared = trial.arguments;
  shared[leading_name(triangle)] = shared[leading_name(row)] = n;
  shared.point(triangle, array.argument());
  // One column further left, the row starts on the diagonal.
  shared.point(row, array.argument());
  EXPECT_EQ(trial.run(shared), OCBLAS_STATUS_OVERLAP);
  shared.point(row, array.argument() + n * given.type.bytes());
  ASSERT_OK(trial.run(shared));
  EXPECT_TRUE(is_within(array.read()[0], expected, 1e-12));
}

TEST(Triangles, DoNotOverlapWhatLiesInTheOtherTriangle) {
  const Arguments sizes{{"side", OCBLAS_SIDE_RIGHT}, {"m", 1}, {"n", 19}};
  expect_one_array_to_serve({"dsyr", {{"n", 19}}}, "A", "x");
  expect_one_array_to_serve({"zher2", {{"n", 19}}}, "A", "y");
  expect_one_array_to_serve({"dsymv", {{"n", 19}}}, "A", "y");
  expect_one_array_to_serve({"ztrmv", {{"n", 19}}}, "A", "x");
  expect_one_array_to_serve({"dtrsv", {{"n", 19}}}, "A", "x");
  expect_one_array_to_serve({"dsyrk", {{"op", OCBLAS_OP_T}, {"n", 19}, {"k", 1}}}, "C", "A");
  expect_one_array_to_serve({"zherk", {{"op", OCBLAS_OP_C}, {"n", 19}, {"k", 1}}}, "C", "A");
  expect_one_array_to_serve({"dsymm", sizes}, "A", "C");
  expect_one_array_to_serve({"dtrmm", sizes}, "A", "C");
  expect_one_array_to_serve({"ztrsm", sizes}, "A", "B");
}

class Repeats : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    ASSERT_OK(ocblas_stream_create(handle_, &stream_));
    ASSERT_OK(ocblas_set_stream(handle_, stream_));
  }
  void TearDown() override {
    EXPECT_OK(ocblas_graph_destroy(handle_, graph_));
    EXPECT_OK(ocblas_stream_destroy(handle_, stream_));
  }

  static Arguments sizes_for(const Routine& routine) {
    int64_t order = on_gpu() ? 300 : 35;
    if (routine.has("x")) order = on_gpu() ? 1100 : 140;
    if (routine.is_factorization()) order = on_gpu() ? 140 : 20;
    return {{"m", order + 3},  {"n", order}, {"k", order / 2}, {"kl", 3},
            {"ku", order / 2}, {"nrhs", 3},  {"batch", 2}};
  }

  ocblas_handle_t handle_ = shared_handle();
  ocblas_stream_t stream_ = nullptr;
  ocblas_graph_t graph_ = nullptr;
};

TEST_P(Repeats, HaveTheSameBitsInAGraphToo) {
  const Routine& routine = routine_named(GetParam());
  Trial trial(Sampler().with_sizes(routine, sizes_for(routine)));
  ASSERT_OK(ocblas_capture_begin(handle_));
  EXPECT_OK(trial.run());
  ASSERT_OK(ocblas_capture_end(handle_, &graph_));
  EXPECT_TRUE(trial.has_written_nothing());

  ASSERT_OK(trial.run());
  EXPECT_FALSE(trial.has_written_nothing());
  const std::vector<Bytes> first = trial.snapshot();
  // Two replays show that a kernel leaves its counters as it needs to find them.
  for (int repeat = 0; repeat < (on_gpu() ? 9 : 2); ++repeat) {
    trial.restore();
    ASSERT_OK(repeat % 3 == 2 ? trial.run() : ocblas_graph_launch(handle_, graph_));
    ASSERT_TRUE(trial.snapshot() == first) << "in repeat " << repeat;
  }
}

INSTANTIATE_TEST_SUITE_P(, Repeats,
                         testing::Values("sgbmv", "ssymv", "chbmv", "zhpmv", "dtrmv", "stbmv",
                                         "strsv", "dtbsv", "ctpsv", "dspr2", "cgemm", "chemm",
                                         "ssyrk", "zher2k", "strmm", "dtrsm", "sgemm_batched",
                                         "dgemv_batched", "strsm_batched", "sgetrf_batched",
                                         "dgetrs_batched", "cgetri_batched", "dgeqrf_batched",
                                         "sgels_batched"),
                         [](const auto& tested) { return std::string(tested.param); });

}  // namespace
}  // namespace ocblas::test::edge_cases_test
