#pragma once

#include <string_view>

#include "blas/handle.hpp"
#include "templates/dtype.hpp"

/// The checks behind "a refused call has written nothing". Each throws Refusal.
namespace ocblas::blas {

/// A caller's contiguous array of at least one element.
struct Array {
  std::string_view name;
  const void* data;
  templates::DType dtype;
  uint64_t count;
  driver::Access access;

  uint64_t address() const { return reinterpret_cast<uintptr_t>(data); }
  /// The largest uint64_t, if they are more.
  uint64_t bytes() const;
};

templates::DType checked_dtype(std::string_view name, ocblas_dtype_t dtype);

void check_supported(templates::DType dtype, templates::DTypeSet supported);

void check_size(std::string_view name, int64_t size);

/// That a kernel may access all of it.
void check_device_array(const Call& call, const Array& array);

/// That a copy may access all of it, on the device or on the host.
void check_copy_array(const Call& call, const Array& array);

/// That `output` is the very same elements as `input`, or shares none with it.
void check_overlap(const Array& output, const Array& input);

/// For what would wait for the stream, or otherwise ruin a capture.
void check_not_capturing(const Call& call, std::string_view action);

}  // namespace ocblas::blas
