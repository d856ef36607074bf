#pragma once

#include <span>
#include <vector>

#include "gil.hpp"
#include "memory.hpp"
#include "ocblas/dlpack.h"

/// This file has the part of an Array that is not written in Python.
namespace ocblas::python {

struct View {
  /// Allocates a row-major tensor of the type and shape of `layout`.
  static View empty(int device, const ocblas_tensor_t& layout);

  /// `offset` counts elements from this view's first.
  View restrided(int64_t offset, std::span<const int64_t> shape,
                 std::span<const int64_t> strides) const;
  /// These two copy a row-major view from and to the host, and wait.
  void upload(const void* from) const;
  void download(void* to) const;
  /// Returns a DLPack capsule, which says that the memory is of `device_type`.
  nb::object to_dlpack(bool is_versioned, DLDeviceType device_type) const;

  std::shared_ptr<Block> block;
  ocblas_tensor_t tensor;
};

/// Returns a row-major tensor without memory.
ocblas_tensor_t layout_of(int32_t dtype, std::span<const int64_t> shape);

/// This is a layout with its shape and strides as tuples, which take long to make.
struct Layout {
  explicit Layout(const ocblas_tensor_t& its_tensor);

  ocblas_tensor_t tensor;
  nb::object shape;
  nb::object strides;
};

size_t element_bits(int32_t dtype);
size_t dense_bytes(const ocblas_tensor_t& tensor);
nb::object to_tuple(const int64_t* numbers, int32_t count);

}  // namespace ocblas::python
