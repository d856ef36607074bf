#include "templates/tiny_gemm/plan.hpp"

#include <algorithm>
#include <numeric>

#include "templates/tiny_gemm/multiply.hpp"
#include "templates/tiny_gemm/parameters.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::tiny_gemm {
namespace {

using namespace h100::tiny_gemm;
using Matrix = gemm::Layout::Matrix;

/// Returns the longest vector, of at most `most` elements, that the matrix has along an axis.
int vector_length(const Matrix& matrix, size_t along, int most) {
  int length = std::min(most, kVectorBytes / matrix.bytes);
  while (length > 1 &&
         (matrix.sizes[along] % length != 0 || !matrix.has_lines(along, length * matrix.bytes)))
    length /= 2;
  return length;
}

bool is_uniform(const Matrix& matrix) {
  return matrix.strides == std::array<int64_t, 2>{} &&
         std::ranges::count(matrix.batch_strides, 0) == std::ssize(matrix.batch_strides);
}

}  // namespace

bool is_tiny_batch(const gemm::Problem& problem) {
  const int64_t columns = problem.result.sizes[0];
  const int64_t rows = problem.result.sizes[1];
  const int64_t matrices = problem.result.count() / (rows * columns);
  const DType dtype = problem.views[0]->dtype;
  if (is_complex(dtype) || bytes_of(dtype) == 1 || problem.has_triangle() ||
      std::ranges::any_of(problem.views, is_nibble, &View::dtype))
    return false;
  // One row or column is faster as a reduction, but that cannot read lists.
  return std::max({rows, columns, problem.k}) <= kMostSide &&
         (std::min(rows, columns) > 1 || problem.views[0]->structure.is_listed) &&
         matrices >= kFewestMatrices && matrices <= ptxgen::kMaxGridBlocks;
}

Plan::Plan(const gemm::Problem& problem, const Hardware& hardware)
    : layout_(problem, gemm::Layout::Batch::kept) {
  spec_.sm = static_cast<uint16_t>(hardware.target.sm);
  spec_.block_threads = kBlockThreads;
  spec_.dtype = problem.views[0]->dtype;
  spec_.products = static_cast<uint8_t>(problem.products);
  spec_.m = static_cast<uint8_t>(layout_.m);
  spec_.n = static_cast<uint8_t>(layout_.n);
  spec_.k = static_cast<uint8_t>(layout_.k);
  spec_.batch_rank = kernel_rank(layout_.batch_sizes().size());
  spec_.listed_arrays = layout_.listed_arrays();
  describe_arrays(spec_.listed_arrays == 0);
  if (aligned_matrices() * shared_bytes() > kMostSharedBytes) describe_arrays(false);

  // A whole number of rounds keeps every thread busy while the block multiplies.
  const int unit = aligned_matrices();
  const int in_round = std::max(spec_.block_threads / Multiplier(spec_).threads(), 1);
  const int fitting = std::max(kSharedBytes / shared_bytes(), 1);
  const int wanted = fitting > in_round ? fitting / in_round * in_round : fitting;
  spec_.capacity = static_cast<uint16_t>(std::max(wanted / unit, 1) * unit);
  const int64_t spread =
      divide_up(layout_.batch_count(), int64_t{hardware.multiprocessors} * kFewestBlocks);
  block_matrices_ = std::min<int64_t>(divide_up(spread, unit) * unit, spec_.capacity);
}

bool Plan::is_flat(const Matrix& matrix, size_t along) const {
  const int64_t length = matrix.sizes[along];
  const int64_t rows = matrix.sizes[1 - along];
  return spec_.batch_rank == 1 && matrix.address % kVectorBytes == 0 &&
         (matrix.strides[along] == 1 || length == 1) &&
         (matrix.strides[1 - along] == length || rows == 1) &&
         matrix.batch_strides[0] == length * rows;
}

void Plan::describe_arrays(bool allows_flat) {
  for (size_t factor = 0; factor < 2; ++factor) {
    const Matrix first = layout_.matrix(factor);
    const Matrix last = layout_.matrix(factor == 0 ? 0 : spec_.products);
    const size_t along = first.is_transposed() ? 1 : 0;
    const int most = kVectorBytes / first.bytes;
    const int length = vector_length(last, along, vector_length(first, along, most));
    const bool flat = allows_flat && length < most && is_flat(first, along) && is_flat(last, along);
    spec_.factors[factor] = {along == 1, flat, static_cast<uint8_t>((flat ? most : length) & 63)};
  }
  describe_epilogue(allows_flat);
}

void Plan::describe_epilogue(bool allows_flat) {
  const size_t first = 1 + size_t{spec_.products};
  int most = 8;
  int length = std::gcd<int>(spec_.n, most);
  bool flat = allows_flat;
  spec_.layouts = {};
  for (size_t array = first; array < layout_.arrays(); ++array) {
    const Matrix matrix = layout_.matrix(array);
    flat = flat && (is_uniform(matrix) || is_flat(matrix, 0));
    if (matrix.strides[0] == 0) {
      spec_.layouts.set(array - first, VectorLayout::broadcast);
    } else {
      most = std::min(most, kVectorBytes / matrix.bytes);
      length = vector_length(matrix, 0, length);
    }
  }
  spec_.is_flat = flat;
  spec_.length = static_cast<uint8_t>(flat ? most : length);
}

int Plan::shared_bytes() const {
  return SharedMatrices::of_factor(spec_, 0).matrix_bytes() +
         spec_.products * (SharedMatrices::of_factor(spec_, 1).matrix_bytes() +
                           SharedMatrices::of_results(spec_).matrix_bytes()) +
         8 * std::popcount(spec_.listed_arrays);
}

int Plan::aligned_matrices() const {
  const auto period = [](bool flat, int length, int elements) {
    return flat ? length / std::gcd(length, elements) : 1;
  };
  const auto [a, b] = spec_.factors;
  return std::max({period(a.is_flat, a.length, spec_.m * spec_.k),
                   period(b.is_flat, b.length, spec_.k * spec_.n),
                   period(spec_.is_flat, spec_.length, spec_.m * spec_.n)});
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const {
  Parameters<ArgumentPacker> parameters{layout_.batch_count(), block_matrices_,
                                        layout_.batch_divisors()};
  ArgumentPacker packer = arguments.packer(scalar_types, layout_.arrays());
  parameters.walk(packer, spec_);
  layout_.write_arrays(arguments);
}

}  // namespace ocblas::templates::tiny_gemm
