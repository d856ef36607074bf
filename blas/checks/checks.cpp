#include "blas/checks/checks.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "driver/host_memory.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using ExtentKind = driver::Extent::Kind;

std::string elements_of(const Array& array) {
  return array.is_list ? "pointers" : format_text("elements of {}", name_of(array.dtype));
}

// The refusals are functions of their own, which keeps the passing path short.

[[noreturn]] void refuse_pointer(const Array& array, std::string_view fault) {
  throw Refusal(OCBLAS_STATUS_INVALID_POINTER,
                format_text("{} ({}) {}", array.name, array.data, fault));
}

[[noreturn]] void refuse_null_or_misaligned(const Array& array) {
  if (array.data != nullptr) {
    refuse_pointer(array, format_text("is not aligned to the {} bytes of {}", array.element_bytes(),
                                      array.is_list ? "a pointer" : name_of(array.dtype)));
  }
  throw Refusal(
      OCBLAS_STATUS_INVALID_POINTER,
      format_text("{} is null, and {} {} are needed", array.name, array.count, elements_of(array)));
}

[[noreturn]] void refuse_extent(const Call& call, const Array& array, driver::Extent extent) {
  if (extent.kind == ExtentKind::read_only) refuse_pointer(array, "is read-only memory");
  if (extent.kind == ExtentKind::unreachable) {
    refuse_pointer(array, format_text("cannot be reached from device {}: it is freed, outside its "
                                      "allocation, or another device's without peer access",
                                      call.device->facts().ordinal));
  }
  if (extent.kind == ExtentKind::aliased) {
    refuse_pointer(array,
                   "is registered host memory, which this GPU has at another address; pass the one "
                   "from cudaHostGetDevicePointer");
  }
  const uint64_t held = elements_in(extent.bytes, array.dtype);
  const uint64_t needed = std::min<uint64_t>(array.count, std::numeric_limits<int64_t>::max());
  throw Refusal(OCBLAS_STATUS_BUFFER_TOO_SMALL,
                format_text("{} holds {} {}, {} are needed", array.name, held, elements_of(array),
                            array.count),
                {.expected = static_cast<int64_t>(needed), .actual = static_cast<int64_t>(held)});
}

[[noreturn]] void refuse_wrapping(const Array& array) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} elements of {} from {} ({}) run past the end of the address space",
                            array.count, name_of(array.dtype), array.name, array.data));
}

[[noreturn]] void refuse_overlap(const Array& output, const Array& input, uint64_t shared_bytes) {
  throw Refusal(
      OCBLAS_STATUS_OVERLAP,
      format_text("{} ({}) and {} ({}) share {} bytes; they must be the same elements or lie apart",
                  output.name, output.data, input.name, input.data, shared_bytes));
}

std::string_view adjective_of(driver::Access access) {
  return access == driver::Access::write ? "writable" : "readable";
}

/// Makes every check that the device can, and returns true if the memory is unknown to it.
inline bool check_extent(const Call& call, const Array& array, bool is_for_copy) {
  if (call.pointer_checks) {
    driver::Extent extent = call.device->extent(array.data, array.bytes, array.access);
    if (is_for_copy && extent.kind == ExtentKind::aliased) extent.kind = ExtentKind::usable;
    if (extent.kind == ExtentKind::usable && extent.bytes >= array.bytes) return false;
    if (extent.kind != ExtentKind::unknown) refuse_extent(call, array, extent);
  }
  if (array.bytes > ~array.address()) refuse_wrapping(array);
  return call.pointer_checks;
}

/// Probes only the array's two ends, since probing a page brings it back from the device.
void check_pageable(const Array& array) {
  for (const uint64_t offset : {uint64_t{0}, array.bytes - 1}) {
    if (driver::is_inaccessible_on_host(std::bit_cast<const void*>(array.address() + offset), 1,
                                        array.access)) {
      refuse_pointer(
          array,
          format_text(
              "is not {} bytes of {} memory on the device or the host: it may have been freed",
              array.bytes, adjective_of(array.access)));
    }
  }
}

}  // namespace

graph::DType checked_dtype(std::string_view name, ocblas_dtype_t dtype) {
  if (static_cast<size_t>(dtype) >= graph::kDTypes.size()) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("{} is {}, and an ocblas_dtype_t is 0 to {}", name, int{dtype},
                              graph::kDTypes.size() - 1));
  }
  return static_cast<graph::DType>(dtype);
}

void check_supported(graph::DType dtype, graph::DTypeSet supported, std::string_view name) {
  if (supported.has(dtype)) return;
  throw Refusal(OCBLAS_STATUS_NOT_SUPPORTED,
                format_text("{} is {}, and this operation takes {}", name, name_of(dtype),
                            names_of(supported)));
}

void check_size(std::string_view name, int64_t size) {
  if (size >= 0) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} is {}; it must not be negative", name, size));
}

void check_address(const Array& array) {
  if (array.data == nullptr || (array.address() & (array.element_bytes() - 1)) != 0) {
    refuse_null_or_misaligned(array);
  }
}

// Memory allocated inside a capture is unknown to the driver until the graph runs.

void check_device_arrays(const Call& call, std::span<const Array> arrays) {
  const bool must_be_known =
      call.pointer_checks && !call.device->facts().reads_pageable_memory && !call.is_capturing();
  for (const Array& array : arrays) {
    check_address(array);
    if (must_be_known && array.access == driver::Access::read &&
        call.device->confirms_readable(array.data, array.bytes)) {
      continue;
    }
    if (!check_extent(call, array, false)) continue;
    if (must_be_known)
      refuse_pointer(array, "is not device memory: it is plain host memory, or has been freed");
    if (!call.is_capturing()) check_pageable(array);
  }
}

void check_copy_array(const Call& call, const Array& array) {
  check_address(array);
  if (check_extent(call, array, true) && !call.is_capturing() &&
      driver::is_inaccessible_on_host(array.data, array.bytes, array.access)) {
    refuse_pointer(array, format_text("is not {} bytes of {} memory on the device or the host",
                                      array.bytes, adjective_of(array.access)));
  }
}

void check_overlap(const Array& output, const Array& input) {
  const uint64_t start = std::max(output.address(), input.address());
  const uint64_t end = std::min(output.address() + output.bytes, input.address() + input.bytes);
  if (start >= end) return;
  if (output.data != input.data || output.bytes != input.bytes)
    refuse_overlap(output, input, end - start);
}

void check_not_capturing(const Call& call, std::string_view action) {
  if (!call.is_capturing()) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("cannot {} while the handle's stream is being captured", action));
}

}  // namespace ocblas::blas
