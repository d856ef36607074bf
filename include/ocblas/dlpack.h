/* Optional: turns a DLTensor into a tensor, from C99 or C++. It needs DLPack 0.6 or later.
 * The tensor is a view, so the DLTensor's owner must keep the memory alive. */
#ifndef OCBLAS_DLPACK_H
#define OCBLAS_DLPACK_H

/* A framework's own copy serves too, if it was included first. */
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include "ocblas/ocblas.h"

/* NOLINTBEGIN(modernize-*): this part is C */

/* An ocblas_dtype_t, or -1. */
static inline int32_t ocblas_detail_dlpack_dtype(DLDataType type) {
  /* kDLBool. Headers before 0.8 lack the name, though the tensor's maker may be newer. */
  enum { kBool = 6 };
  /* In the order of ocblas_dtype_t. */
  const DLDataType known[] = {{kDLFloat, 32, 1},  {kDLFloat, 64, 1}, {kDLFloat, 16, 1},
                              {kDLBfloat, 16, 1}, {kDLInt, 32, 1},   {kDLInt, 64, 1},
                              {kDLInt, 8, 1},     {kDLUInt, 8, 1},   {kBool, 8, 1}};
  for (int32_t dtype = 0; dtype <= OCBLAS_BOOL; ++dtype) {
    const DLDataType row = known[dtype];
    if (row.code == type.code && row.bits == type.bits && row.lanes == type.lanes) return dtype;
  }
  return -1;
}

/* NOT_SUPPORTED for memory that is not CUDA's (device, pinned or managed), a type that ocblas
 * lacks, more than one lane, or more than 8 axes. INVALID_VALUE for a null argument or a malformed
 * DLTensor. A refusal leaves *to as it was, and does not set ocblas_last_error. */
static inline ocblas_status_t ocblas_tensor_from_dlpack(const DLTensor* from, ocblas_tensor_t* to) {
  if (from == NULL || to == NULL) return OCBLAS_STATUS_INVALID_VALUE;
  const DLDeviceType device = from->device.device_type;
  const int32_t dtype = ocblas_detail_dlpack_dtype(from->dtype);
  if ((device != kDLCUDA && device != kDLCUDAHost && device != kDLCUDAManaged) || dtype < 0 ||
      from->ndim > OCBLAS_MAX_RANK) {
    return OCBLAS_STATUS_NOT_SUPPORTED;
  }
  if (from->ndim < 0 || (from->ndim > 0 && from->shape == NULL) ||
      from->byte_offset > UINTPTR_MAX - (uintptr_t)from->data) {
    return OCBLAS_STATUS_INVALID_VALUE;
  }

  /* DLPack does not say where the buffer ends, so the driver will be asked. */
  ocblas_tensor_t tensor = {NULL, NULL, 0, dtype, from->ndim, {0}, {0}};
  if (from->data != NULL) tensor.data = (char*)from->data + from->byte_offset;
  int64_t row_major = 1;
  for (int axis = from->ndim - 1; axis >= 0; --axis) {
    const int64_t size = from->shape[axis];
    if (size < 0 || size > INT64_MAX / row_major) return OCBLAS_STATUS_INVALID_VALUE;
    tensor.shape[axis] = size;
    tensor.strides[axis] = from->strides == NULL ? row_major : from->strides[axis];
    if (size > 0) row_major *= size;
  }
  *to = tensor;
  return OCBLAS_STATUS_SUCCESS;
}

/* NOLINTEND(modernize-*) */

#if defined(__cplusplus) && __cplusplus >= 201703L
#include <string>

#include "ocblas/tensor.hpp"

namespace ocblas {

/// Throws what ocblas_tensor_from_dlpack refuses.
static inline Tensor from_dlpack(const DLTensor& from) {
  ocblas_tensor_t tensor{};
  const ocblas_status_t status = ocblas_tensor_from_dlpack(&from, &tensor);
  if (status == OCBLAS_STATUS_SUCCESS) return tensor;
  using std::to_string;
  throw Error(status, "ocblas::from_dlpack: the DLTensor has device type " +
                          to_string(from.device.device_type) + ", type code " +
                          to_string(from.dtype.code) + ", bits " + to_string(from.dtype.bits) +
                          ", lanes " + to_string(from.dtype.lanes) + " and rank " +
                          to_string(from.ndim) +
                          (status == OCBLAS_STATUS_NOT_SUPPORTED
                               ? "; ocblas takes CUDA memory, its own types, 1 lane and ranks to 8"
                               : "; its rank, shape or byte_offset is not valid"));
}

}  // namespace ocblas
#endif

#endif
