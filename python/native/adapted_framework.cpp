// This framework asks an adapter in Python for everything. It serves all arrays but PyTorch's.

#include <bit>

#include "framework.hpp"

namespace ocblas::python {
namespace {

class AdaptedFramework final : public Framework {
 public:
  explicit AdaptedFramework(nb::handle adapter)
      : export_(adapter.attr("export")),
        bounds_(adapter.attr("bounds")),
        stream_(adapter.attr("current_stream")),
        empty_(adapter.attr("empty")),
        adopt_(adapter.attr("adopt")),
        is_read_only_(nb::cast<bool>(adapter.attr("is_read_only"))),
        needs_wait_(nb::cast<bool>(adapter.attr("needs_wait"))) {}

  void read(Operand& operand) const override {
    nb::object exported = call(export_, nb::str(operand.name), operand.array);
    if (nb::isinstance<View>(exported)) return read_view(nb::cast<const View&>(exported), operand);
    operand.is_read_only = is_read_only_;
    read_capsule(std::move(exported), operand);
    if (bounds_.is_none()) return;
    const nb::object bounds = call(bounds_, operand.array);
    operand.tensor.base = std::bit_cast<void*>(nb::cast<uintptr_t>(bounds[0]));
    operand.tensor.capacity = nb::cast<size_t>(bounds[1]);
  }

  std::optional<ocblas_stream_t> current_stream(DLDevice device) const override {
    if (stream_.is_none()) return std::nullopt;
    return std::bit_cast<ocblas_stream_t>(
        nb::cast<uintptr_t>(call(stream_, nb::int_(device.device_id))));
  }

  bool needs_wait() const override { return needs_wait_; }

  Operand empty(const Operand& like, const Layout& layout) const override {
    Operand result{"the result", {}, this};
    if (empty_.is_none()) {
      View view = View::empty(like.device.device_id, layout.tensor);
      read_view(view, result);
      result.array = nb::cast(std::move(view));
    } else {
      result.array = call(empty_, like.array, layout.shape, nb::int_(layout.tensor.dtype));
      read(result);
    }
    return result;
  }

  nb::object hand_over(const Operand& like, const Operand& result) const override {
    if (!empty_.is_none()) return result.array;
    return call(adopt_, like.array, result.array, nb::bool_(is_on_host(like.device)));
  }

 private:
  static void read_view(const View& view, Operand& operand) {
    operand.tensor = view.tensor;
    operand.device = {kDLCUDA, view.block->device};
  }

  nb::object export_;
  nb::object bounds_;
  nb::object stream_;
  nb::object empty_;
  nb::object adopt_;
  bool is_read_only_;
  bool needs_wait_;
};

}  // namespace

const Framework* new_adapted_framework(nb::handle adapter) { return new AdaptedFramework(adapter); }

}  // namespace ocblas::python
