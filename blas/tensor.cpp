#include "blas/tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "blas/checks.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using templates::kMaxRank;
using templates::View;

[[noreturn]] void refuse(const std::string& message) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE, message);
}

std::string with_shape(const Tensor& tensor) {
  const int64_t* shape = tensor.given->shape;
  return format_text("{} has shape ({})", tensor.name,
                     fmt::join(shape, shape + tensor.given->rank, ", "));
}

bool broadcast_together(const View& a, const View& b) {
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (a.sizes[axis] != b.sizes[axis] && a.sizes[axis] != 1 && b.sizes[axis] != 1) return false;
  }
  return true;
}

}  // namespace

View view_of(const char* name, const ocblas_tensor_t& given) {
  if (static_cast<size_t>(given.dtype) >= templates::kDTypes.size()) {
    checked_dtype(format_text("{}'s dtype", name), static_cast<ocblas_dtype_t>(given.dtype));
  }
  const auto rank = static_cast<size_t>(given.rank);
  if (rank > kMaxRank)
    refuse(format_text("{}'s rank is {}; it must be 0 to {}", name, given.rank, kMaxRank));

  View view{.address = reinterpret_cast<uintptr_t>(given.data),
            .dtype = static_cast<templates::DType>(given.dtype),
            .rank = 0,
            .sizes = {1, 1, 1, 1, 1, 1, 1, 1},
            .strides = {}};
  for (size_t axis = 0; axis < rank; ++axis) {
    const size_t place = rank - 1 - axis;
    const int64_t size = given.shape[place];
    if (size < 0) check_size(format_text("{}'s shape[{}]", name, place), size);
    if (size == 1) continue;
    view.sizes[axis] = size;
    view.strides[axis] = given.strides[place];
    view.rank = axis + 1;
  }
  return view;
}

void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources, int line) {
  for (const Tensor* a : sources) {
    for (const Tensor* b : sources) {
      if (broadcast_together(a->view, b->view)) continue;
      refuse(format_text("line {}: {} and {}, which do not broadcast", line, with_shape(*a),
                         with_shape(*b)));
    }
  }
  const auto fits = [&](const Tensor* source) { return source->view.broadcasts_to(output.view); };
  refuse(format_text("line {}: {}, which does not broadcast to the output: {}", line,
                     with_shape(**std::ranges::find_if_not(sources, fits)), with_shape(output)));
}

}  // namespace ocblas::blas
