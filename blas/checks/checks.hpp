#pragma once

#include <span>
#include <string_view>

#include "blas/runtime/handle.hpp"
#include "graph/dtype.hpp"

/// These checks run before any launch, so that a refused call has written nothing. Each throws
/// Refusal.
namespace ocblas::blas {

/// This is a caller's contiguous array of at least one element.
struct Array {
  Array() = default;
  Array(std::string_view its_name, const void* its_data, graph::DType its_dtype, uint64_t its_count,
        driver::Access its_access)
      : name(its_name), data(its_data), count(its_count), dtype(its_dtype), access(its_access) {
    if (__builtin_mul_overflow(count, element_bytes(), &bytes)) bytes = ~uint64_t{0};
    if (is_nibble(dtype)) bytes -= bytes / 2;
  }

  uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
  uint64_t element_bytes() const { return static_cast<uint64_t>(bytes_of(dtype)); }

  std::string_view name;
  const void* data;
  uint64_t count;
  /// The size saturates at the largest uint64_t.
  uint64_t bytes;
  graph::DType dtype;
  driver::Access access;
  /// The elements are pointers, of the size of the type.
  bool is_list = false;
};

graph::DType checked_dtype(std::string_view name, ocblas_dtype_t dtype);

void check_supported(graph::DType dtype, graph::DTypeSet supported,
                     std::string_view name = "dtype");

void check_size(std::string_view name, int64_t size);

/// Checks that the array is not null, and is aligned to its elements.
void check_address(const Array& array);

/// Checks that a kernel may access the whole of each array.
void check_device_arrays(const Call& call, std::span<const Array> arrays);

/// Checks that a copy may access the whole array, on the device or on the host.
void check_copy_array(const Call& call, const Array& array);

/// Checks that `output` is the very same elements as `input`, or shares none with it.
void check_overlap(const Array& output, const Array& input);

/// Refuses, during a capture, an action that would wait for the stream or otherwise ruin the
/// capture.
void check_not_capturing(const Call& call, std::string_view action);

}  // namespace ocblas::blas
