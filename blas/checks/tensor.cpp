#include "blas/checks/tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "blas/checks/checks.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::kMaxRank;
using graph::View;

std::string with_shape(const Tensor& tensor) {
  const int64_t* shape = tensor.given->shape;
  return format_text("{} has shape ({})", tensor.name(),
                     fmt::join(shape, shape + tensor.given->rank, ", "));
}

bool broadcast_together(const View& a, const View& b) {
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (a.sizes[axis] != b.sizes[axis] && a.sizes[axis] != 1 && b.sizes[axis] != 1) return false;
  }
  return true;
}

[[noreturn]] void refuse_description(const std::string& name, const ocblas_tensor_t& given) {
  checked_dtype(format_text("{}'s dtype", name), static_cast<ocblas_dtype_t>(given.dtype));
  if (static_cast<size_t>(given.rank) > kMaxRank) {
    refuse_value(format_text("{}'s rank is {}; it must be 0 to {}", name, given.rank, kMaxRank));
  }
  const int64_t* lowest = std::min_element(given.shape, given.shape + given.rank);
  refuse_value(format_text("{}'s shape[{}] is {}; it must not be negative", name,
                           lowest - given.shape, *lowest));
}

}  // namespace

Tensor::Tensor(const compiler::Variable& its_variable, const ocblas_tensor_t& description)
    : variable(&its_variable),
      given(&description),
      given_rank(description.rank),
      is_output(its_variable.is_assigned) {
  const auto rank = static_cast<size_t>(description.rank);
  if (static_cast<size_t>(description.dtype) >= graph::kDTypes.size() || rank > kMaxRank) {
    refuse_description(name(), description);
  }
  view.address = reinterpret_cast<uintptr_t>(description.data);
  view.dtype = static_cast<graph::DType>(description.dtype);
  view.rank = 0;
  view.sizes.fill(1);
  view.strides.fill(0);

  // An axis may span this many elements. Eight such axes of the widest type make kMaxSpanBytes.
  constexpr auto kMaxReach = static_cast<int64_t>(kMaxSpanBytes / kMaxRank / 16);
  int64_t lowest = 0;
  int64_t highest = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t size = description.shape[rank - 1 - axis];
    if (size == 1) continue;
    if (size < 0) refuse_description(name(), description);
    const int64_t stride = description.strides[rank - 1 - axis];
    view.sizes[axis] = size;
    view.strides[axis] = stride;
    view.rank = axis + 1;
    int64_t reach = 0;
    if (size == 0) {
      is_empty = true;
    } else if (__builtin_mul_overflow(stride, size - 1, &reach) || reach > kMaxReach ||
               reach < -kMaxReach) {
      is_too_wide = true;
    } else {
      (reach < 0 ? lowest : highest) += reach;
    }
  }
  before = static_cast<uint64_t>(-lowest * bytes_of(view.dtype));
  after = static_cast<uint64_t>((highest + 1) * bytes_of(view.dtype));
  if (is_nibble(view.dtype)) {
    before -= before / 2;
    after -= after / 2;
  }
}

void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources, int line) {
  for (const Tensor* a : sources) {
    for (const Tensor* b : sources) {
      if (broadcast_together(a->view, b->view)) continue;
      refuse_value(format_text("line {}: {} and {}, which do not broadcast", line, with_shape(*a),
                               with_shape(*b)));
    }
  }
  const auto fits = [&](const Tensor* source) { return source->view.broadcasts_to(output.view); };
  refuse_value(format_text("line {}: {}, which does not broadcast to the output: {}", line,
                           with_shape(**std::ranges::find_if_not(sources, fits)),
                           with_shape(output)));
}

}  // namespace ocblas::blas
