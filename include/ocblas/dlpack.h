/* This optional header converts a DLTensor or a DLManagedTensorVersioned into a tensor, from C99
 * or C++. It needs the header of DLPack 0.6 or later. The tensor is a view, so the DLTensor's
 * owner must keep the memory alive. No deleter is called. */
#ifndef OCBLAS_DLPACK_H
#define OCBLAS_DLPACK_H

/* A framework's own copy serves too, if it was included first. */
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <string.h> /* NOLINT(modernize-deprecated-headers): this header is C */

#include "ocblas/ocblas.h"

/* NOLINTBEGIN(modernize-*): this part is C */

/* Returns DLPack's type for one of ours. It has 0 lanes if `dtype` is none of ours. */
static inline DLDataType ocblas_dtype_to_dlpack(int32_t dtype) {
  /* Older headers lack DLPack's names for these, though the tensor's maker may be newer. */
  enum { kBool = 6, kE4m3 = 10, kE5m2 = 12 };
  /* These are in the order of ocblas_dtype_t. */
  const DLDataType known[] = {{kDLFloat, 32, 1},   {kDLFloat, 64, 1},    {kDLFloat, 16, 1},
                              {kDLBfloat, 16, 1},  {kDLInt, 32, 1},      {kDLInt, 64, 1},
                              {kDLInt, 8, 1},      {kDLUInt, 8, 1},      {kBool, 8, 1},
                              {kDLComplex, 64, 1}, {kDLComplex, 128, 1}, {kE4m3, 8, 1},
                              {kE5m2, 8, 1},       {kDLInt, 4, 1},       {kDLUInt, 4, 1}};
  const DLDataType none = {0, 0, 0};
  return (size_t)dtype < sizeof known / sizeof known[0] ? known[dtype] : none;
}

/* Returns the matching ocblas_dtype_t, or -1 if there is none. */
static inline int32_t ocblas_detail_dlpack_dtype(DLDataType type) {
  for (int32_t dtype = 0;; ++dtype) {
    const DLDataType row = ocblas_dtype_to_dlpack(dtype);
    if (row.lanes == 0) return -1;
    if (row.code == type.code && row.bits == type.bits && row.lanes == type.lanes) return dtype;
  }
}

/* Returns NOT_SUPPORTED for memory that is not CUDA's (device, pinned or managed), a type that
 * ocblas lacks, more than one lane, or more than 8 axes. Returns INVALID_VALUE for a null
 * argument or a malformed DLTensor. A refusal leaves *to as it was, and does not set
 * ocblas_last_error. */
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

/* Headers before DLPack 1.0 lack this struct, so it is read through a copy of its layout. */
struct DLManagedTensorVersioned;

typedef struct {
  uint32_t major_version;
  uint32_t minor_version;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor dl_tensor;
} ocblas_detail_dlpack_versioned;

/* Another major version may have another layout, so then nothing but the version is read. */
static inline ocblas_status_t ocblas_detail_dlpack_read(const struct DLManagedTensorVersioned* from,
                                                        ocblas_detail_dlpack_versioned* to) {
  const void* const bytes = from;
  memcpy(&to->major_version, bytes, sizeof to->major_version);
  if (to->major_version != 1) return OCBLAS_STATUS_NOT_SUPPORTED;
  memcpy(to, bytes, sizeof *to);
  return OCBLAS_STATUS_SUCCESS;
}

/* Tests DLPACK_FLAG_BITMASK_READ_ONLY. */
static inline int32_t ocblas_detail_dlpack_kind(uint64_t flags) {
  return (flags & 1U) != 0 ? OCBLAS_ARG_CONST_TENSOR : OCBLAS_ARG_TENSOR;
}

/* Fills in *tensor, and binds `name` to it in *arg: as OCBLAS_CONST_TENSOR does if the read-only
 * flag is set, and else as OCBLAS_TENSOR does. It refuses what ocblas_tensor_from_dlpack refuses,
 * and a major version other than 1 is NOT_SUPPORTED. A refusal leaves both as they were. */
static inline ocblas_status_t ocblas_arg_from_dlpack(const char* name,
                                                     const struct DLManagedTensorVersioned* from,
                                                     ocblas_tensor_t* tensor, ocblas_arg_t* arg) {
  if (from == NULL || arg == NULL) return OCBLAS_STATUS_INVALID_VALUE;
  ocblas_detail_dlpack_versioned managed;
  ocblas_status_t status = ocblas_detail_dlpack_read(from, &managed);
  if (status != OCBLAS_STATUS_SUCCESS) return status;
  status = ocblas_tensor_from_dlpack(&managed.dl_tensor, tensor);
  if (status != OCBLAS_STATUS_SUCCESS) return status;
  *arg = OCBLAS_DETAIL_ARG(name, ocblas_detail_dlpack_kind(managed.flags), tensor, 0, 0);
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

/// The view is read-only if the flag says so. Throws what ocblas_arg_from_dlpack refuses.
static inline Tensor from_dlpack(const ::DLManagedTensorVersioned& from) {
  ocblas_detail_dlpack_versioned managed;
  const ocblas_status_t status = ocblas_detail_dlpack_read(&from, &managed);
  if (status != OCBLAS_STATUS_SUCCESS) {
    throw Error(status, "ocblas::from_dlpack: the tensor has DLPack's major version " +
                            std::to_string(managed.major_version) + "; ocblas reads version 1");
  }
  const Tensor view = from_dlpack(managed.dl_tensor);
  return ocblas_detail_dlpack_kind(managed.flags) == OCBLAS_ARG_TENSOR ? view : view.read_only();
}

}  // namespace ocblas
#endif

#endif
