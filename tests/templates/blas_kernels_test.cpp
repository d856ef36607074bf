// The kernels of the structured and batched routines have no expression that ocblas-dump could
// print, so these tests plan them and give them to ptxas.

#include <gtest/gtest.h>

#include <map>

#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"
#include "support/ptxas.hpp"
#include "templates/factorization/plan.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/structured/plan.hpp"
#include "templates/substitution/plan.hpp"

namespace ocblas::test::blas_kernels_test {
namespace {

using graph::BandView;
using graph::DType;
using graph::Form;
using graph::Structure;
using templates::DirectPlan;

constexpr std::array kTypes{DType::f32, DType::f64, DType::cf32, DType::cf64};

class BlasKernels : public WithPtxas {
 protected:
  static templates::Hardware hardware() { return {GetParam(), 132}; }

  /// sm_90 takes every type, and the other targets take turns.
  static std::span<const DType> types() {
    if (GetParam().sm == 90) return kTypes;
    const auto place = std::ranges::find(ptxgen::kTargets, GetParam()) - ptxgen::kTargets.begin();
    return std::span(kTypes).subspan(static_cast<size_t>(3 * place + 3) % 4, 1);
  }

  void add(ptxgen::Kernel kernel) {
    EXPECT_EQ(may_launch_early(kernel), GetParam().sm >= 90) << kernel.name;
    kernel.name += "_" + std::to_string(count_++);
    // A module takes the highest version of its kernels, and sm_90a if any needs it.
    const std::string text = print_ptx(kernel);
    modules_[text.substr(0, text.find(".address_size"))].push_back(std::move(kernel));
  }

  void add_planned(const std::function<void(DirectPlan&)>& make) {
    DirectPlan plan;
    make(plan);
    ASSERT_FALSE(plan.launches().empty());
    for (const templates::DirectLaunch& launch : plan.launches())
      add(launch.kernel.emit(launch.kernel.spec));
  }

  /// Adds the kernel for d = a @ b + c, of square matrices.
  void add_product(DType dtype, int64_t order, Structure a, Structure c) {
    graph::Graph epilogue;
    const graph::Term product = epilogue.array("product", computed_dtype(dtype));
    epilogue.store("d", cast(product + cast(epilogue.array("c", dtype), product.dtype()), dtype));
    const auto view = [&](Structure structure) {
      return graph::View{0, dtype, 2, {order, order, 1, 1, 1, 1, 1, 1}, {1, order}, structure};
    };
    const std::array views{view(a), view({.is_listed = a.is_listed}), view(c)};
    const std::array pointers{views.data(), &views[1], &views[2], &views[2]};
    const templates::gemm::Plan plan({views[2], order, 1, 3, pointers}, hardware());
    add(templates::gemm::emit(
        std::string(name_of(plan.spec().core)) + "_" + std::string(name_of(dtype)), epilogue,
        plan.spec()));
  }

  void expect_all_assemble() const {
    ASSERT_FALSE(modules_.empty());
    for (const auto& [header, kernels] : modules_) expect_assembles(kernels);
  }

 private:
  std::map<std::string, std::vector<ptxgen::Kernel>> modules_;
  int count_ = 0;
};

BandView lower_band(DType dtype, int64_t diagonals) {
  BandView view = BandView::dense(nullptr, dtype, 8192, 8192, 8192);
  view.lowest = 0;
  view.highest = diagonals - 1;
  return view;
}

TEST_P(BlasKernels, OfLevel2AssembleWithoutSpills) {
  using namespace templates::structured;
  for (const DType dtype : types()) {
    const Reading reading = is_complex(dtype) ? Reading::hermitian : Reading::symmetric;
    const templates::structured::Problem triangle{lower_band(dtype, 8192), reading, {}};
    add_planned([&](DirectPlan& plan) { plan_product(triangle, hardware(), plan); });
    add_planned([&](DirectPlan& plan) {
      plan_product({lower_band(dtype, 9), reading, {}}, hardware(), plan);
    });
    add_planned([&](DirectPlan& plan) { plan_update(Task::rank_2, triangle, hardware(), plan); });
  }
  expect_all_assemble();
}

TEST_P(BlasKernels, OfSolvesAndFactorizationsAssembleWithoutSpills) {
  using templates::factorization::Task;
  for (const DType dtype : types()) {
    for (const int64_t sides : {1, 16}) {
      add_planned([&](DirectPlan& plan) {
        templates::substitution::plan_solve(
            {lower_band(dtype, 8192), true, false, sides == 1, false, {}, 0, sides, {}}, hardware(),
            plan);
      });
    }
    add_planned([&](DirectPlan& plan) {
      plan_task(Task::lu, dtype, {1000, 32, 32}, hardware(), plan);
      plan_task(Task::lu, dtype, {1000, 128, 128}, hardware(), plan);
      plan_task(Task::qr_with_right_sides, dtype, {1000, 64, 32}, hardware(), plan);
    });
  }
  expect_all_assemble();
}

TEST_P(BlasKernels, OfProductsAssembleWithoutSpills) {
  for (const DType dtype : types()) {
    const Form mirrored = is_complex(dtype) ? Form::hermitian : Form::symmetric;
    add_product(dtype, 4096, {mirrored, true}, {});
    add_product(dtype, 4096, {Form::unit_triangular}, {});
    add_product(dtype, 4096, {}, {mirrored, true});
    add_product(dtype, 4096, {.is_listed = true}, {.is_listed = true});
  }
  if (GetParam().sm == 80 || GetParam().sm == 90)
    add_product(DType::f16, 4096, {.is_listed = true}, {.is_listed = true});
  expect_all_assemble();
}

INSTANTIATE_TEST_SUITE_P(Ptxas, BlasKernels, testing::ValuesIn(ptxgen::kTargets), target_name);

}  // namespace
}  // namespace ocblas::test::blas_kernels_test
