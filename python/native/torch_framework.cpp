// PyTorch's tensors are read without running Python code, since a small call is to cost about what
// one of PyTorch's own does. The adapter in Python serves older versions, and explains refusals.

#include <bit>
#include <vector>

#include "context.hpp"
#include "framework.hpp"

namespace ocblas::python {
namespace {

/// Returns DLPack's table of C functions, which PyTorch has from 2.11, or null.
const DLPackExchangeAPI* exchange_table(nb::handle tensor_type) {
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* table =
      static_cast<DLPackExchangeAPI*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  const bool is_usable =
      table->header.version.major == 1 && table->dltensor_from_py_object_no_sync != nullptr;
  return is_usable ? table : nullptr;
}

class TorchFramework final : public Framework {
 public:
  explicit TorchFramework(nb::handle adapter)
      : table_(exchange_table(adapter.attr("torch").attr("Tensor"))),
        to_dlpack_(adapter.attr("to_dlpack")),
        raw_stream_(adapter.attr("raw_stream")),
        is_grad_enabled_(adapter.attr("torch").attr("is_grad_enabled")),
        note_write_(adapter.attr("note_write")),
        explain_(adapter.attr("explain")),
        check_watched_(adapter.attr("check_watched")),
        dispatch_modes_(adapter.attr("dispatch_modes")),
        is_tracing_(adapter.attr("is_tracing")),
        forward_ad_(adapter.attr("torch").attr("autograd").attr("forward_ad")),
        empty_on_cpu_(adapter.attr("empty_on_cpu")),
        empty_on_gpu_(adapter.attr("empty_on_gpu")),
        current_device_(adapter.attr("current_device")),
        storage_(adapter.attr("storage_method")) {
    for (const nb::handle dtype : adapter.attr("dtypes")) dtypes_.push_back(nb::borrow(dtype));
  }

  void read(Operand& operand) const override {
    try {
      if (try_to_read(operand)) return;
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      call(explain_, nb::str(operand.name), operand.array, error.value());
    } catch (const Error&) {
      call(explain_, nb::str(operand.name), operand.array, nb::none());
      throw;
    }
    call(explain_, nb::str(operand.name), operand.array, nb::none());
    refuse(std::string(operand.name) + " changed while it was being read");
  }

  std::optional<ocblas_stream_t> current_stream(DLDevice device) const override {
    if (is_on_host(device)) return kHomeStream;
    if (table_ == nullptr)
      return std::bit_cast<ocblas_stream_t>(
          nb::cast<uintptr_t>(call(raw_stream_, nb::int_(device.device_id))));
    void* stream = nullptr;
    if (table_->current_work_stream(device.device_type, device.device_id, &stream) != 0)
      throw nb::python_error();
    return static_cast<ocblas_stream_t>(stream);
  }

  // The table's allocator gives memory that Tensor.record_stream would silently ignore.
  Operand empty(const Operand& like, const Layout& layout) const override {
    Operand result{"the result", {}, this, layout.tensor, like.device};
    const nb::handle dtype = dtypes_.at(static_cast<size_t>(layout.tensor.dtype));
    const nb::handle direct = direct_allocator(like.device);
    result.array = direct.is_none() ? call_method_with(dtype_keyword_, like.array, new_empty_,
                                                       layout.shape, dtype)
                                    : call(direct, layout.shape, layout.strides, dtype);
    result.tensor.data = address_of(result.array);
    return result;
  }

  void check_call(std::span<const Operand> operands) const override {
    const bool is_watched = nb::cast<int>(call(dispatch_modes_)) != 0 ||
                            call(is_tracing_).is(Py_True) ||
                            nb::cast<int>(attribute(forward_ad_, current_level_)) >= 0;
    if (!is_watched) return;
    for (const Operand& operand : operands) {
      if (operand.framework == this) call(check_watched_, nb::str(operand.name), operand.array);
    }
  }

  // A tensor can be resized, or be given other storage, and then frees what it had.
  bool has_moved(const Operand& operand) const override {
    const nb::object storage = call_method(operand.array, storage_);
    return address_of(operand.array) != operand.tensor.data ||
           nb::cast<size_t>(call_method(storage, nbytes_)) < operand.tensor.capacity;
  }

  void note_write(nb::handle array) const override { call(note_write_, array); }

 private:
  /// Returns the function that torch.compile's own code allocates with, or None. It takes a third
  /// of the time of `new_empty`, but serves only the current device.
  nb::handle direct_allocator(DLDevice device) const {
    if (is_on_host(device)) return empty_on_cpu_;
    if (empty_on_gpu_.is_none() || nb::cast<int>(call(current_device_)) != device.device_id)
      return Py_None;
    return empty_on_gpu_;
  }

  void* address_of(nb::handle tensor_or_storage) const {
    return std::bit_cast<void*>(nb::cast<uintptr_t>(call_method(tensor_or_storage, data_ptr_)));
  }

  bool try_to_read(Operand& operand) const {
    const nb::handle array = operand.array;
    if (attribute(array, requires_grad_).is(Py_True) && call(is_grad_enabled_).is(Py_True))
      return false;
    if (call_method(array, is_neg_).is(Py_True)) return false;
    const nb::object storage = call_method(array, storage_);
    if (table_ == nullptr) {
      read_capsule(call(to_dlpack_, array), operand);
    } else {
      DLTensor tensor;
      if (table_->dltensor_from_py_object_no_sync(array.ptr(), &tensor) != 0)
        throw nb::python_error();
      read_dltensor(tensor, operand);
    }
    // DLPack's table gives a lazily conjugated view's memory as it is.
    const bool is_complex = ocblas_dtype_to_dlpack(operand.tensor.dtype).code == kDLComplex;
    if (is_complex && call_method(array, is_conj_).is(Py_True)) return false;
    operand.tensor.capacity = nb::cast<size_t>(call_method(storage, nbytes_));
    // A storage that was resized to nothing has no address, and a null base would not be checked.
    operand.tensor.base = operand.tensor.capacity == 0 ? operand.tensor.data : address_of(storage);
    return true;
  }

  const DLPackExchangeAPI* table_;
  nb::object to_dlpack_;
  nb::object raw_stream_;
  nb::object is_grad_enabled_;
  nb::object note_write_;
  nb::object explain_;
  nb::object check_watched_;
  nb::object dispatch_modes_;
  nb::object is_tracing_;
  nb::object forward_ad_;
  nb::object empty_on_cpu_;
  nb::object empty_on_gpu_;
  nb::object current_device_;
  nb::object storage_;
  std::vector<nb::object> dtypes_;
  nb::handle requires_grad_ = interned("requires_grad");
  nb::handle current_level_ = interned("_current_level");
  nb::handle is_neg_ = interned("is_neg");
  nb::handle is_conj_ = interned("is_conj");
  nb::handle data_ptr_ = interned("data_ptr");
  nb::handle nbytes_ = interned("nbytes");
  nb::handle new_empty_ = interned("new_empty");
  nb::tuple dtype_keyword_ = nb::make_tuple(interned("dtype"));
};

}  // namespace

const Framework* new_torch_framework(nb::handle adapter) { return new TorchFramework(adapter); }

}  // namespace ocblas::python
