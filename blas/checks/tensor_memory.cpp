#include "blas/checks/tensor_memory.hpp"

#include <algorithm>
#include <bit>

#include "blas/checks/checks.hpp"
#include "graph/overlap.hpp"
#include "graph/short_array.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/indexing.hpp"

namespace ocblas::blas {
namespace {

using graph::Overlap;
using graph::View;

/// These addresses run from the lowest element to past the highest. Both are 0 for an empty tensor.
struct Range {
  uint64_t begin;
  uint64_t end;
};

Array array_of(const Tensor& tensor, uint64_t begin, uint64_t end) {
  const graph::DType dtype = tensor.view.dtype;
  return {tensor.name(), std::bit_cast<const void*>(begin), dtype,
          (end - begin) * 8 >> templates::log2_of(info_of(dtype).bits),
          tensor.is_output ? driver::Access::write : driver::Access::read};
}

[[noreturn]] void refuse_range(const Tensor& tensor) {
  const uint64_t address = tensor.view.address;
  if (!tensor.is_too_wide)
    check_address(array_of(tensor, address, address + tensor.before + tensor.after));
  throw Refusal(
      OCBLAS_STATUS_INVALID_VALUE,
      format_text("{}'s shape and strides run past the end of the address space", tensor.name()));
}

Range range_of(const Tensor& tensor) {
  const uint64_t address = tensor.view.address;
  const auto low_bits = static_cast<uint64_t>(bytes_of(tensor.view.dtype) - 1);
  // A misaligned view often leaves its buffer too, and that would be the wrong thing to report.
  if (tensor.is_too_wide || address == 0 || (address & low_bits) != 0 || tensor.before > address ||
      tensor.after > ~address) {
    refuse_range(tensor);
  }
  return {address - tensor.before, address + tensor.after};
}

/// Reports that the tensor spans `range`, which does not lie within `buffer`.
[[noreturn]] void refuse_buffer(const Tensor& tensor, Range range, Range buffer) {
  const auto bytes = static_cast<uint64_t>(bytes_of(tensor.view.dtype));
  const auto elements = [&](uint64_t size) {
    return static_cast<int64_t>(
        std::min<uint64_t>(elements_in(size, tensor.view.dtype), INT64_MAX));
  };
  const uint64_t start = std::min(range.begin, buffer.begin);
  const Sizes sizes{.expected = elements(std::max(range.end, buffer.end) - start + bytes - 1),
                    .actual = elements(buffer.end - buffer.begin)};
  const std::string before = range.begin >= buffer.begin
                                 ? ""
                                 : format_text(": it reaches {} before the buffer's start",
                                               elements(buffer.begin - range.begin + bytes - 1));
  throw Refusal(OCBLAS_STATUS_BUFFER_TOO_SMALL,
                format_text("{} holds {} elements of {}, {} are needed{}", tensor.name(),
                            sizes.actual, name_of(tensor.view.dtype), sizes.expected, before),
                sizes);
}

void check_own_buffer(const Tensor& tensor, Range range) {
  const auto base = reinterpret_cast<uintptr_t>(tensor.given->base);
  const Range buffer{base, base + std::min(tensor.given->capacity, ~base)};
  if (base != 0 && (range.begin < buffer.begin || range.end > buffer.end))
    refuse_buffer(tensor, range, buffer);
}

/// The driver tells only how far memory goes on, so this searches for the buffer's start.
[[noreturn]] void refuse_start(const Call& call, const Tensor& tensor, Range range) {
  const auto usable_from = [&](uint64_t address) {
    return call.device
        ->extent(std::bit_cast<const void*>(address), range.end - address, driver::Access::read)
        .bytes;
  };
  uint64_t outside = range.begin;
  uint64_t inside = tensor.view.address;
  while (inside - outside > 1) {
    const uint64_t middle = outside + (inside - outside) / 2;
    (usable_from(middle) >= range.end - middle ? inside : outside) = middle;
  }
  refuse_buffer(tensor, range, {inside, inside + usable_from(inside)});
}

/// Checks the memory below the tensor's first element. The rest has already passed.
void check_start(const Call& call, const Tensor& tensor, Range range) {
  try {
    const Array whole = array_of(tensor, range.begin, range.end);
    check_device_arrays(call, {&whole, 1});
  } catch (const Refusal&) {
    refuse_start(call, tensor, range);
  }
}

[[noreturn]] void refuse_overlap(Overlap found, const Tensor& output, const Tensor& other) {
  const bool is_inside = &output == &other;
  if (found == Overlap::cannot_tell) {
    throw Refusal(
        OCBLAS_STATUS_LIMIT_EXCEEDED,
        format_text(
            "the search for elements that {} shares with {} reached its limit; give {} simpler "
            "strides or memory of its own",
            output.name(), is_inside ? "itself" : other.name(), output.name()));
  }
  throw Refusal(
      OCBLAS_STATUS_OVERLAP,
      is_inside
          ? format_text("{} is an output, and its strides give some element twice", output.name())
          : format_text(
                "{} ({}) and {} ({}) share elements; they must be the same view or share none",
                output.name(), output.given->data, other.name(), other.given->data));
}

void check_apart(std::span<const Tensor> tensors, std::span<const Range> ranges, size_t output) {
  const View& view = tensors[output].view;
  for (size_t k = 0; k < tensors.size(); ++k) {
    if (ranges[output].begin >= ranges[k].end || ranges[k].begin >= ranges[output].end) continue;
    if (k == output || tensors[k].view.is_same_as(view)) continue;
    const Overlap found = overlap(view, tensors[k].view);
    if (found != Overlap::no) refuse_overlap(found, tensors[output], tensors[k]);
  }
}

}  // namespace

void check_memory(const Call& call, std::span<const Tensor> tensors) {
  std::array<Range, compiler::kMaxTensors> ranges;
  const ShortArray<Array, compiler::kMaxTensors> arrays(tensors.size());
  size_t count = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    ranges[i] = {};
    if (tensors[i].is_empty) continue;
    ranges[i] = range_of(tensors[i]);
    check_own_buffer(tensors[i], ranges[i]);
    arrays[count++] = array_of(tensors[i], tensors[i].view.address, ranges[i].end);
  }
  check_device_arrays(call, arrays.first(count));
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].is_empty && tensors[i].before > 0) check_start(call, tensors[i], ranges[i]);
    if (tensors[i].is_output) check_apart(tensors, ranges, i);
  }
}

void check_outputs_alone(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    const Overlap found =
        tensor.is_output && !tensor.is_empty ? self_overlap(tensor.view) : Overlap::no;
    if (found != Overlap::no) refuse_overlap(found, tensor, tensor);
  }
}

void check_apart_from(const Workspace& workspace, std::span<const Tensor> tensors) {
  // With the pointer checks off, nothing has limited the workspace to a size that `overlap` takes.
  const auto bytes = static_cast<int64_t>(std::min(workspace.bytes, size_t{1} << 60));
  const View whole{std::bit_cast<uint64_t>(workspace.data),
                   graph::DType::u8,
                   1,
                   {bytes, 1, 1, 1, 1, 1, 1, 1},
                   {1}};
  for (const Tensor& tensor : tensors) {
    if (tensor.is_empty || !tensor.view.structure.is_strided()) continue;
    const Range range = range_of(tensor);
    const bool is_outside =
        range.end <= whole.address ||
        (range.begin > whole.address && range.begin - whole.address >= workspace.bytes);
    if (is_outside || overlap(whole, tensor.view) == Overlap::no) continue;
    throw Refusal(
        OCBLAS_STATUS_OVERLAP,
        format_text(
            "the workspace ({}, {} bytes) overlaps {} ({}); it must lie apart from the operands",
            workspace.data, workspace.bytes, tensor.name(), tensor.given->data));
  }
}

}  // namespace ocblas::blas
