#include "templates/gemm/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "templates/common/elements.hpp"

namespace ocblas::templates::gemm {
namespace {

Space batch_of(const Problem& problem) {
  View order = problem.result;
  order.strides = problem.views[problem.first_output]->strides;
  order.sizes[0] = order.sizes[1] = 1;
  Space batch(order, problem.views);
  if (batch.sizes[0] > 1) return batch;
  for (size_t i = 0; i < batch.operand_count; ++i) batch.storage[i].strides[0] = 0;
  return batch;
}

}  // namespace

bool Layout::Matrix::is_transposed() const {
  if (sizes[0] == 1 || sizes[1] == 1) return sizes[0] == 1 ? strides[1] == 1 : strides[0] != 1;
  return strides[0] != 1 && (strides[1] == 1 || std::abs(strides[1]) < std::abs(strides[0]));
}

bool Layout::Matrix::has_lines(size_t axis, int alignment) const {
  int64_t steps = strides[1 - axis];
  if (!structure.is_listed) {
    for (const int64_t stride : batch_strides) steps |= stride;
  }
  const uint64_t start = structure.is_listed ? 0 : address;
  return (strides[axis] == 1 || sizes[axis] == 1) &&
         (start | static_cast<uint64_t>(steps * bytes)) % static_cast<uint64_t>(alignment) == 0;
}

Layout::Layout(const Problem& problem, Batch batch)
    : m(problem.result.sizes[1]),
      n(problem.result.sizes[0]),
      k(problem.k),
      factors_(1 + problem.products),
      batch_(batch_of(problem)) {
  for (size_t i = 0; i < arrays(); ++i) {
    strides_[i] = {problem.views[i]->strides[0], problem.views[i]->strides[1]};
    structures_[i] = problem.views[i]->structure;
  }
  if (batch == Batch::folded && !problem.has_structure(std::not_fn(&Structure::is_strided)))
    fold_batch_into_rows(problem);
  const auto [along_n, along_m] = strides_[problem.first_output];
  const bool lies_along_m = m > 1 && (n == 1 || std::abs(along_m) < std::abs(along_n));
  // Reading the larger factor is then all that takes time, and the tiles for that have few rows.
  const bool is_thin = std::min(m, n) <= 16 && std::max(m, n) > 16 && k >= 512;
  is_exchanged_ = problem.products == 1 && (is_thin ? n < m : lies_along_m);
  for (size_t factor = 0; factor < 2; ++factor) {
    if (structures_[factor].form != Form::general) is_exchanged_ = factor == 1;
  }
  if (is_exchanged_) std::swap(m, n);
}

void Layout::fold_batch_into_rows(const Problem& problem) {
  const auto is_right = [&](size_t i) { return i > 0 && i < factors_; };
  for (size_t i = 0; i < arrays(); ++i) {
    const int64_t stride = batch_.storage[i].strides[0];
    if (is_right(i) ? stride != 0 : m > 1 && stride != strides_[i][1] * m) return;
  }
  for (size_t i = 0; i < problem.views.size(); ++i) {
    std::array<int64_t, kMaxRank>& strides = batch_.storage[i].strides;
    if (m == 1 && !is_right(i)) strides_[i][1] = strides[0];
    std::shift_left(strides.begin(), strides.begin() + batch_.rank, 1);
    strides[batch_.rank - 1] = 0;
  }
  m *= batch_.sizes[0];
  std::shift_left(batch_.sizes.begin(), batch_.sizes.begin() + batch_.rank, 1);
  batch_.sizes[batch_.rank - 1] = 1;
  batch_.rank = std::max<size_t>(batch_.rank - 1, 1);
}

Layout::Matrix Layout::matrix(size_t array) const {
  const bool is_factor = array < factors_;
  const size_t view = is_factor && is_exchanged_ ? 1 - array : array;
  const Space::Operand& operand = batch_.storage[view];
  Matrix result{view,
                operand.address,
                operand.bytes,
                {n, m},
                strides_[view],
                std::span(operand.strides).first(batch_.rank),
                structures_[view]};
  if (is_factor) result.sizes = {k, array == 0 ? m : n};
  if (is_factor ? view > 0 : is_exchanged_) {
    std::swap(result.strides[0], result.strides[1]);
    result.structure = result.structure.transposed();
  }
  return result;
}

uint8_t Layout::listed_arrays() const {
  unsigned bits = 0;
  for (size_t array = 0; array < arrays(); ++array) {
    if (matrix(array).structure.is_listed) bits |= 1U << array;
  }
  return static_cast<uint8_t>(bits);
}

std::array<int64_t, kMaxRank - 1> Layout::batch_divisors() const {
  std::array<int64_t, kMaxRank - 1> sizes{};
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = axis < batch_.rank ? batch_.sizes[axis] : 1;
  return sizes;
}

void Layout::write_arrays(KernelArguments& arguments) const {
  for (size_t array = 0; array < arrays(); ++array) {
    const Matrix own = matrix(array);
    arguments.address(array) = own.address;
    arguments.set_stride(array, 0, own.strides[0]);
    arguments.set_stride(array, 1, own.strides[1]);
    for (size_t axis = 0; axis < own.batch_strides.size(); ++axis)
      arguments.set_stride(array, 2 + axis, own.batch_strides[axis]);
    // An entry of a list is the lowest address of its matrix.
    if (own.structure.is_listed) {
      arguments.set_stride(array, 2,
                           std::max<int64_t>(own.strides[0] * (1 - own.sizes[0]), 0) +
                               std::max<int64_t>(own.strides[1] * (1 - own.sizes[1]), 0));
    }
  }
}

std::optional<Layout::Mapping> Layout::mapping(const Matrix& matrix, size_t axis) const {
  // Coordinates are s32, and a box may start a tile past the end.
  constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max() - 1024;
  constexpr int64_t kMaxStrideBytes = (int64_t{1} << 40) - 1;
  const int64_t any_stride = kVectorBytes / matrix.bytes;
  const int64_t stride = matrix.sizes[1 - axis] == 1 ? any_stride : matrix.strides[1 - axis];
  int64_t unit = 0;
  int64_t reach = 0;
  for (size_t i = 0; i < batch_.rank; ++i) {
    if (matrix.batch_strides[i] < 0) return std::nullopt;
    unit = std::gcd(unit, matrix.batch_strides[i]);
    reach += matrix.batch_strides[i] * (batch_.sizes[i] - 1);
  }
  if (unit == 0) unit = any_stride;
  int64_t matrices = reach / unit + 1;
  if (matrix.structure.is_listed) {
    unit = any_stride;
    matrices = (int64_t{1} << ptxgen::TensorMap::kFarShift) / kVectorBytes;
  }
  // TMA has no elements of 16 bytes, and takes each as two.
  const int words = matrix.bytes > 8 ? 2 : 1;
  if (!matrix.has_lines(axis, kVectorBytes) || stride <= 0 ||
      std::max(stride, unit) > kMaxStrideBytes / matrix.bytes ||
      std::max({matrix.sizes[0], matrix.sizes[1], matrix.structure.is_listed ? 1 : matrices}) >
          kMaxSize / words) {
    return std::nullopt;
  }
  const auto as_unsigned = [](int64_t number) { return static_cast<uint64_t>(number); };
  return Mapping{{matrix.bytes / words,
                  false,
                  {as_unsigned(matrix.sizes[axis] * words), as_unsigned(matrix.sizes[1 - axis]),
                   as_unsigned(matrices)},
                  {as_unsigned(stride * matrix.bytes), as_unsigned(unit * matrix.bytes)},
                  0,
                  false,
                  matrix.structure.is_listed},
                 unit};
}

}  // namespace ocblas::templates::gemm
