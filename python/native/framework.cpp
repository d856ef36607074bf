#include "framework.hpp"

#include <unordered_map>

#include "context.hpp"

namespace ocblas::python {
namespace {

/// No memory has room for a step of more elements.
constexpr int64_t kMostStride = int64_t{1} << 58;

std::string all_dtypes() {
  std::string names;
  for (int32_t dtype = 0; ocblas_dtype_to_dlpack(dtype).lanes != 0; ++dtype)
    names += (dtype == 0 ? "" : ", ") + long_name(ocblas_dtype_to_dlpack(dtype));
  return names;
}

[[noreturn]] void refuse_tensor(const DLTensor& tensor, const std::string& name) {
  if (tensor.device.device_type == kDLCPU) {
    refuse(name + " is on the CPU; move it to the GPU, as with .cuda() or ocblas.asarray()",
           OCBLAS_STATUS_INVALID_POINTER);
  }
  if (ocblas_detail_dlpack_dtype(tensor.dtype) < 0) {
    refuse(name + " has the type " + long_name(tensor.dtype) + "; convert it to one of " +
               all_dtypes(),
           OCBLAS_STATUS_NOT_SUPPORTED);
  }
  if (tensor.ndim > OCBLAS_MAX_RANK) {
    refuse(name + " has " + std::to_string(tensor.ndim) + " axes; reshape it to at most " +
               std::to_string(OCBLAS_MAX_RANK),
           OCBLAS_STATUS_LIMIT_EXCEEDED);
  }
  refuse(name + " has DLPack's device type " + std::to_string(tensor.device.device_type) +
             " and rank " + std::to_string(tensor.ndim) +
             "; pass a well-formed array on an NVIDIA GPU",
         OCBLAS_STATUS_NOT_SUPPORTED);
}

const Framework* find_framework(const char* name, nb::handle value) {
  const nb::object adapter =
      call(from_package("ocblas._frameworks", "adapter_for"), nb::str(name), value);
  if (adapter.is_none()) return nullptr;
  // Subclasses have their base's adapter, and so count as one framework.
  static auto& by_adapter = *new std::unordered_map<PyObject*, const Framework*>;
  if (const auto found = by_adapter.find(adapter.ptr()); found != by_adapter.end())
    return found->second;
  const Framework* framework =
      nb::hasattr(adapter, "torch") ? new_torch_framework(adapter) : new_adapted_framework(adapter);
  return by_adapter.emplace(adapter.inc_ref().ptr(), framework).first->second;
}

}  // namespace

const Framework* framework_of(const char* name, nb::handle value) {
  // The GIL guards this. Its types and frameworks are never freed.
  static auto& by_type = *new std::unordered_map<PyObject*, const Framework*>;
  const nb::handle type = value.type();
  if (const auto found = by_type.find(type.ptr()); found != by_type.end()) return found->second;
  const Framework* framework = find_framework(name, value);
  return by_type.emplace(type.inc_ref().ptr(), framework).first->second;
}

ocblas_arg_t scalar_arg(const char* name, nb::handle value) {
  if (PyFloat_Check(value.ptr())) return OCBLAS_REAL(name, PyFloat_AsDouble(value.ptr()));
  if (PyComplex_Check(value.ptr()))
    return OCBLAS_COMPLEX(name, PyComplex_RealAsDouble(value.ptr()),
                          PyComplex_ImagAsDouble(value.ptr()));
  if (!PyLong_Check(value.ptr()))
    return scalar_arg(name, call(from_package("ocblas._frameworks", "plain_number"), value));
  int overflow = 0;
  const long long whole = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) refuse(std::string(name) + " does not fit i64; pass it as a float");
  return OCBLAS_INTEGER(name, whole);
}

void read_dltensor(const DLTensor& from, Operand& operand) {
  DLTensor tensor = from;
  operand.device = from.device;
  if (is_on_host(from.device) && takes_host_memory()) tensor.device.device_type = kDLCUDA;
  // A kernel could read pinned memory, but its owner treats it as the CPU's, and does not wait.
  if (from.device.device_type == kDLCUDAHost) tensor.device.device_type = kDLCPU;
  if (ocblas_tensor_from_dlpack(&tensor, &operand.tensor) != OCBLAS_STATUS_SUCCESS)
    refuse_tensor(tensor, operand.name);
  // CuPy divides a negative stride in bytes as if it were unsigned, and this undoes that.
  const size_t bytes = (element_bits(operand.tensor.dtype) + 7) / 8;
  for (int64_t& stride : std::span(operand.tensor.strides, static_cast<size_t>(tensor.ndim))) {
    if (stride > kMostStride)
      stride =
          static_cast<int64_t>(static_cast<uint64_t>(stride) * bytes) / static_cast<int64_t>(bytes);
  }
}

// The capsule keeps its name, so it calls the deleter itself when it is dropped.
void read_capsule(nb::object capsule, Operand& operand) {
  operand.capsule = std::move(capsule);
  const auto content = [&](const char* name) {
    PyObject* object = operand.capsule.ptr();
    return PyCapsule_IsValid(object, name) != 0 ? PyCapsule_GetPointer(object, name) : nullptr;
  };
  if (const auto* managed = static_cast<DLManagedTensor*>(content("dltensor")))
    return read_dltensor(managed->dl_tensor, operand);
  const auto* managed = static_cast<DLManagedTensorVersioned*>(content("dltensor_versioned"));
  if (managed == nullptr || managed->version.major != 1) {
    refuse(std::string(operand.name) + "'s __dlpack__ gave no unused capsule of DLPack 0 or 1",
           OCBLAS_STATUS_NOT_SUPPORTED);
  }
  // A write to a copy would be lost.
  constexpr uint64_t kUnwritable = DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED;
  if ((managed->flags & kUnwritable) != 0) operand.is_read_only = true;
  read_dltensor(managed->dl_tensor, operand);
}

std::string long_name(DLDataType type) {
  std::string bits = std::to_string(type.bits);
  if (type.lanes != 1) bits.append("x").append(std::to_string(type.lanes));
  switch (type.code) {
    case kDLInt: return "int" + bits;
    case kDLUInt: return "uint" + bits;
    case kDLFloat: return "float" + bits;
    case kDLBfloat: return "bfloat" + bits;
    case kDLComplex: return "complex" + bits;
    case kDLBool: return "bool";
    case kDLFloat8_e4m3fn: return "float8_e4m3fn";
    case kDLFloat8_e5m2: return "float8_e5m2";
    default: return "of DLPack's code " + std::to_string(type.code) + ", with " + bits + " bits";
  }
}

}  // namespace ocblas::python
