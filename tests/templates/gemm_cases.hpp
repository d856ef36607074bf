#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "oracle/formats.hpp"
#include "ptxgen/text.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/gemm/planning/repacking.hpp"

/// These are products for the planner, and what they come to.
namespace ocblas::test {

inline int64_t one_of(std::mt19937& random, const std::vector<int64_t>& choices) {
  return choices[random() % choices.size()];
}

struct MatrixShape {
  Format format;
  int64_t rows;
  int64_t columns;
  bool is_column_major = false;
  /// The step between lines is a multiple of this.
  int64_t padding = 1;

  int64_t lines() const { return is_column_major ? columns : rows; }
  int64_t length() const { return is_column_major ? rows : columns; }
  int64_t step() const { return (length() + padding - 1) / padding * padding; }
  int64_t row_stride() const { return is_column_major ? 1 : step(); }
  int64_t column_stride() const { return is_column_major ? step() : 1; }

  graph::View view() const {
    const auto* info = std::ranges::find(graph::kDTypes, format.name, &graph::DTypeInfo::name);
    return {0,
            info->dtype,
            2,
            {columns, rows},
            {columns == 1 ? 0 : column_stride(), rows == 1 ? 0 : row_stride()}};
  }
};

/// The factors hold small whole numbers, so that every type multiplies them exactly. Rows of A and
/// columns of B repeat with prime periods, which keeps the reference quick and matches no tile.
class ExactProduct {
 public:
  ExactProduct(int64_t k, unsigned seed)
      : k_(k), a_(drawn(kRows * k, 0)), b_(drawn(kColumns * k, 1 + seed)) {
    for (int64_t i = 0; i < kRows * kColumns; ++i) {
      double& sum = sums_.emplace_back();
      for (int64_t step = 0; step < k; ++step) sum += a(i / kColumns, step) * b(step, i % kColumns);
    }
  }

  /// The values are the same for every seed.
  double a(int64_t row, int64_t k) const { return a_[static_cast<size_t>(row % kRows * k_ + k)]; }
  double b(int64_t k, int64_t column) const {
    return b_[static_cast<size_t>(column % kColumns * k_ + k)];
  }
  double sum(int64_t row, int64_t column) const {
    return sums_[static_cast<size_t>(row % kRows * kColumns + column % kColumns)];
  }

 private:
  static constexpr int64_t kRows = 37;
  static constexpr int64_t kColumns = 41;

  static std::vector<double> drawn(int64_t count, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<double> values(static_cast<size_t>(count));
    for (double& value : values) value = static_cast<double>(random() % 7) - 3;
    return values;
  }

  int64_t k_;
  std::vector<double> a_;
  std::vector<double> b_;
  std::vector<double> sums_;
};

struct GemmCase {
  MatrixShape a;
  MatrixShape b;
  size_t products;
  /// These are the epilogue's inputs.
  std::vector<MatrixShape> inputs;
  std::vector<MatrixShape> outputs;
  templates::Hardware hardware;

  std::vector<MatrixShape> arrays() const {
    std::vector<MatrixShape> all{a};
    all.insert(all.end(), products, b);
    all.insert(all.end(), inputs.begin(), inputs.end());
    all.insert(all.end(), outputs.begin(), outputs.end());
    return all;
  }

  template <class Use>
  auto with_problem(const Use& use) const {
    std::vector<graph::View> views;
    for (const MatrixShape& array : arrays()) views.push_back(array.view());
    std::vector<const graph::View*> pointers;
    pointers.reserve(views.size());
    for (const graph::View& view : views) pointers.push_back(&view);
    return use(templates::gemm::Problem{views.back(), a.columns, products,
                                        views.size() - outputs.size(), pointers});
  }

  templates::gemm::Plan plan() const {
    return with_problem(
        [&](const auto& problem) { return templates::gemm::Plan(problem, hardware); });
  }

  bool is_repacked() const {
    return with_problem([&](const auto& problem) {
      return repacked(problem, 0, hardware) || repacked(problem, 1, hardware);
    });
  }

  std::string text() const {
    const auto layout = [](const MatrixShape& x) {
      return format_text("{} {} apart", x.is_column_major ? "columns" : "rows", x.step());
    };
    return format_text("{} of {} x {} x {} in {}, {}, {}, sm_{} with {} multiprocessors", products,
                       a.rows, b.columns, a.columns, a.format.name, layout(a), layout(b),
                       hardware.target.sm, hardware.multiprocessors);
  }
};

}  // namespace ocblas::test
