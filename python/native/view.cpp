#include "view.hpp"

#include <algorithm>

#include "context.hpp"
#include "graph.hpp"

namespace ocblas::python {
namespace {

template <class Managed>
struct Export {
  static constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
  static constexpr const char* kName = kIsVersioned ? "dltensor_versioned" : "dltensor";

  Export(View its_view, DLDeviceType device_type) : view(std::move(its_view)) {
    if constexpr (kIsVersioned) {
      managed.version = {1, 0};
      managed.flags = 0;
    }
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
    ocblas_tensor_t& tensor = view.tensor;
    managed.dl_tensor = {tensor.data,
                         {device_type, view.block->device},
                         tensor.rank,
                         ocblas_dtype_to_dlpack(tensor.dtype),
                         tensor.shape,
                         tensor.strides,
                         0};
  }

  static nb::object capsule(const View& view, DLDeviceType device_type) {
    // A consumer renames the capsule, and then calls the deleter itself.
    const auto destroy = [](PyObject* self) {
      if (PyCapsule_IsValid(self, kName) == 0) return;
      auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, kName));
      unused->deleter(unused);
    };
    auto made = std::make_unique<Export>(view, device_type);
    nb::object result = owned(PyCapsule_New(&made->managed, kName, destroy));
    std::ignore = made.release();
    return result;
  }

  View view;
  Managed managed;
};

void check_rank(size_t rank) {
  if (rank <= OCBLAS_MAX_RANK) return;
  refuse("the shape has " + std::to_string(rank) + " axes, and the limit is " +
             std::to_string(OCBLAS_MAX_RANK),
         OCBLAS_STATUS_LIMIT_EXCEEDED);
}

}  // namespace

size_t element_bits(int32_t dtype) { return ocblas_dtype_to_dlpack(dtype).bits; }

size_t dense_bytes(const ocblas_tensor_t& tensor) {
  size_t bits = element_bits(tensor.dtype);
  for (int32_t axis = 0; axis < tensor.rank; ++axis)
    bits *= static_cast<size_t>(tensor.shape[axis]);
  return (bits + 7) / 8;
}

ocblas_tensor_t layout_of(int32_t dtype, std::span<const int64_t> shape) {
  constexpr int64_t kMostElements = int64_t{1} << 52;
  check_rank(shape.size());
  ocblas_tensor_t tensor{nullptr, nullptr, 0, dtype, static_cast<int32_t>(shape.size()), {}, {}};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 0)
      refuse("the shape has the size " + std::to_string(shape[axis]) + ", which is negative");
    if (shape[axis] > kMostElements / stride)
      refuse("the shape has more than 2^52 elements, which is the limit",
             OCBLAS_STATUS_LIMIT_EXCEEDED);
    tensor.shape[axis] = shape[axis];
    tensor.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return tensor;
}

nb::object to_tuple(const int64_t* numbers, int32_t count) {
  nb::object tuple = owned(PyTuple_New(count));
  for (int32_t i = 0; i < count; ++i)
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(numbers[i]).release().ptr());
  return tuple;
}

Layout::Layout(const ocblas_tensor_t& its_tensor)
    : tensor(its_tensor),
      shape(to_tuple(tensor.shape, tensor.rank)),
      strides(to_tuple(tensor.strides, tensor.rank)) {}

View View::empty(int device, const ocblas_tensor_t& layout) {
  View view{without_gil([&] {
              return std::make_shared<Block>(device, dense_bytes(layout),
                                             Graph::recording() == nullptr);
            }),
            layout};
  view.tensor.base = view.tensor.data = view.block->data;
  view.tensor.capacity = view.block->bytes;
  return view;
}

View View::restrided(int64_t offset, std::span<const int64_t> shape,
                     std::span<const int64_t> strides) const {
  check_rank(std::max(shape.size(), strides.size()));
  View view = *this;
  const int64_t bits = offset * static_cast<int64_t>(element_bits(tensor.dtype));
  if (bits % 8 != 0) {
    refuse(
        "the view would start in the middle of a byte; use the subscript inside an expression, "
        "or convert the array with astype('i8')",
        OCBLAS_STATUS_NOT_SUPPORTED);
  }
  view.tensor.data = static_cast<char*>(tensor.data) + bits / 8;
  view.tensor.rank = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, view.tensor.shape);
  std::ranges::copy(strides, view.tensor.strides);
  return view;
}

void View::upload(const void* from) const {
  const WithoutGil released;
  check(ocblas_memcpy(handle_on(block->device), tensor.data, from, dense_bytes(tensor)));
}

void View::download(void* to) const {
  const WithoutGil released;
  check(ocblas_memcpy(handle_on(block->device), to, tensor.data, dense_bytes(tensor)));
  report_bad_indices(block->device);
}

nb::object View::to_dlpack(bool is_versioned, DLDeviceType device_type) const {
  block->was_exported = true;
  return is_versioned ? Export<DLManagedTensorVersioned>::capsule(*this, device_type)
                      : Export<DLManagedTensor>::capsule(*this, device_type);
}

}  // namespace ocblas::python
