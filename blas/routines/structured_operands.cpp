#include "blas/routines/structured_operands.hpp"

#include <cstring>

#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

bool is_first_of_two(std::string_view name, std::string_view type, int value) {
  if (value == 0 || value == 1) return value == 0;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} is {}, and an {} is 0 or 1", name, value, type));
}

}  // namespace

bool is_lower(ocblas_fill_mode_t uplo) {
  return is_first_of_two("uplo", "ocblas_fill_mode_t", uplo);
}
bool is_left(ocblas_side_mode_t side) {
  return is_first_of_two("side", "ocblas_side_mode_t", side);
}
bool is_unit(ocblas_diag_type_t diag) {
  return !is_first_of_two("diag", "ocblas_diag_type_t", diag);
}

void check_band_storage(int64_t leading, std::string_view count, int64_t diagonals) {
  if (leading >= diagonals) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("lda is {}; it must be at least {}, the band's {} diagonals", leading,
                            count, diagonals));
}

void check_other_list(Named<const void*> output, Named<const void*> other) {
  if (output.value != other.value || output.value == nullptr) return;
  throw Refusal(OCBLAS_STATUS_OVERLAP,
                format_text("{} and {} are one list, at {}; each needs memory of its own",
                            output.name, other.name, output.value));
}

Region Triangle::region(DType dtype, driver::Access access, std::string_view order_name) const {
  const bool lower = is_lower(uplo);
  const int64_t nearest = is_unit(diag) ? 1 : 0;
  check_order(order_name, order);
  check_order("k", k);
  auto view = graph::BandView::dense(data, dtype, order, order, leading);
  const int64_t reach = storage == Storage::banded ? std::min(k, order - 1) : order - 1;
  view.lowest = lower ? nearest : -reach;
  view.highest = lower ? reach : -nearest;
  if (storage == Storage::packed) {
    view.leading = lower ? order - 1 : 1;
    view.growth = lower ? -1 : 1;
    return {"AP", view, access};
  }
  if (storage == Storage::dense) {
    check_leading_dimension(leading_name, leading, order);
  } else {
    check_band_storage(leading, "k + 1", k + 1);
    view.leading = leading - 1;
    view.origin = lower ? 0 : k;
  }
  return {name, view, access};
}

BlasScalar::BlasScalar(const Call& call, const char* name, DType dtype, const void* data)
    : operand(scalar_operand(call, name, dtype, data)), region{name} {
  const DType part = real_dtype(dtype);
  const size_t parts = is_complex(dtype) ? 2 : 1;
  const auto bytes = static_cast<size_t>(bytes_of(part));
  if (call.scalars_on_device)
    region = Region::vector(name, dtype, 1, data, 1, driver::Access::read);
  for (size_t i = 0; i < parts; ++i) {
    if (call.scalars_on_device) {
      argument.addresses[i] = static_cast<int64_t>(region.view.address + i * bytes);
    } else {
      std::memcpy(&argument.bits[i], static_cast<const std::byte*>(data) + i * bytes, bytes);
    }
  }
}

templates::VectorArgument vector_argument(const Region& region, int64_t increment) {
  const graph::BandView& view = region.view;
  const int64_t last = view.rows * view.columns - 1;
  const int64_t step = last <= 0 ? 0 : increment * bytes_of(view.dtype);
  return {static_cast<int64_t>(view.address) - std::min<int64_t>(step, 0) * last, step};
}

Operand batch_operand(const char* name, DType dtype, ocblas_operation_t op, int64_t rows,
                      int64_t columns, const Matrices& matrices, int64_t batch) {
  ocblas_tensor_t tensor{.data = const_cast<void*>(matrices.first),
                         .base = nullptr,
                         .capacity = 0,
                         .dtype = static_cast<int32_t>(dtype),
                         .rank = 3,
                         .shape = {batch, columns, rows},
                         .strides = {matrices.stride, matrices.leading, 1}};
  if (op != OCBLAS_OP_N) std::swap(tensor.strides[1], tensor.strides[2]);
  graph::Structure structure =
      op == OCBLAS_OP_N ? matrices.structure.transposed() : matrices.structure;
  structure.is_conjugated = (structure.is_conjugated || op == OCBLAS_OP_C) && is_complex(dtype);
  return {name, tensor, structure};
}

const ScaledProduct& matrix_product() {
  static const ScaledProduct product("C", "B @ A");
  return product;
}

}  // namespace ocblas::blas
