#include "blas/checks/regions.hpp"

#include <ranges>

#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::BandView;
using Offset = BandView::Offset;

/// This is more elements than any memory has, and few enough that their bytes cannot overflow.
constexpr int64_t kMaxElements = int64_t{1} << 56;

/// These addresses bound a column's elements.
Offset begin_of(const BandView& view, int64_t column) {
  return view.address + view.offset(view.first_row(column), column) * bytes_of(view.dtype);
}
Offset end_of(const BandView& view, int64_t column) {
  return view.address + (view.offset(view.last_row(column), column) + 1) * bytes_of(view.dtype);
}

/// The count saturates.
uint64_t elements_spanned(const BandView& view) {
  const int64_t last = view.end_column() - 1;
  return static_cast<uint64_t>(
      std::min<Offset>(view.offset(view.last_row(last), last) + 1, UINT64_MAX));
}

// Each column of the one with fewer is looked up among those of the other.
bool overlap(const BandView& a, const BandView& b) {
  if (a.is_empty() || b.is_empty()) return false;
  if (a.end_column() > b.end_column()) return overlap(b, a);
  if (end_of(a, a.end_column() - 1) <= b.address || end_of(b, b.end_column() - 1) <= a.address)
    return false;
  int64_t first = b.first_column();
  for (int64_t column = a.first_column(); column < a.end_column(); ++column) {
    const Offset begin = begin_of(a, column);
    for (int64_t end = b.end_column(); first < end;) {
      const int64_t middle = first + (end - first) / 2;
      if (end_of(b, middle) <= begin) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    if (first == b.end_column()) return false;
    if (begin_of(b, first) < end_of(a, column)) return true;
  }
  return false;
}

const void* data_of(const Region& region) {
  return std::bit_cast<const void*>(region.view.address);
}

}  // namespace

void check_order(std::string_view name, int64_t size) {
  check_size(name, size);
  if (size <= kMaxOrder) return;
  throw Refusal(OCBLAS_STATUS_LIMIT_EXCEEDED,
                format_text("{} is {}, and the limit is {}", name, size, kMaxOrder));
}

Region Region::vector(std::string_view name, graph::DType dtype, int64_t n, const void* data,
                      int64_t increment, driver::Access access) {
  const int64_t step = std::abs(std::max(increment, -INT64_MAX));
  return {
      name,
      step == 1 ? BandView::dense(data, dtype, n, 1, n) : BandView::dense(data, dtype, 1, n, step),
      access};
}

Region Region::list(std::string_view name, const void* data, int64_t entries) {
  return {name, BandView::dense(data, graph::DType::i64, entries, 1, entries), driver::Access::read,
          true};
}

void check_regions(const Call& call, std::span<const Region> regions) {
  for (const Region& region : regions) {
    if (region.view.is_empty()) continue;
    Array array(region.name, data_of(region), region.view.dtype, elements_spanned(region.view),
                region.access);
    array.is_list = region.is_list;
    check_device_arrays(call, {&array, 1});
  }
  for (const Region& output : regions) {
    for (const Region& other : regions) {
      if (output.access != driver::Access::write || &other == &output ||
          !overlap(output.view, other.view))
        continue;
      throw Refusal(
          OCBLAS_STATUS_OVERLAP,
          format_text("{} ({}) and {} ({}) share elements, and {} is written", output.name,
                      data_of(output), other.name, data_of(other), output.name));
    }
  }
}

void check_apart_from(const Workspace& workspace, std::span<const Region> regions) {
  const auto bytes = static_cast<int64_t>(std::min<size_t>(workspace.bytes, INT64_MAX));
  for (const Region& region : regions) {
    if (!overlap(BandView::dense(workspace.data, graph::DType::u8, bytes, 1, bytes), region.view))
      continue;
    throw Refusal(
        OCBLAS_STATUS_OVERLAP,
        format_text(
            "the workspace ({}, {} bytes) overlaps {} ({}); it must lie apart from the operands",
            workspace.data, workspace.bytes, region.name, data_of(region)));
  }
}

void check_listed_size(std::string_view name, const BandView& matrix) {
  if (matrix.is_empty() || elements_spanned(matrix) <= kMaxElements) return;
  throw Refusal(
      OCBLAS_STATUS_INVALID_VALUE,
      format_text("each {} spans {} elements, which run past the end of the address space", name,
                  elements_spanned(matrix)));
}

}  // namespace ocblas::blas
