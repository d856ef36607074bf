#pragma once

#include <optional>
#include <span>
#include <string>

#include "view.hpp"

/// A framework is all that a call knows of one kind of array.
namespace ocblas::python {

class Framework;

/// This is an array among a call's arguments or results.
struct Operand {
  const char* name;
  nb::object array;
  const Framework* framework;
  ocblas_tensor_t tensor{};
  DLDevice device{kDLCUDA, 0};
  bool is_read_only = false;
  bool is_written = false;
  /// This keeps what the array exported.
  nb::object capsule{};
};

class Framework {
 public:
  virtual ~Framework() = default;

  /// Fills in the operand's tensor, device and read-only mark, or throws why it cannot be used.
  virtual void read(Operand& operand) const = 0;
  /// Returns nothing if the framework has no current stream. Then its arrays are ordered with the
  /// home stream.
  virtual std::optional<ocblas_stream_t> current_stream(DLDevice device) const = 0;
  /// Returns true if the framework may reuse an array's memory while our kernel still runs.
  virtual bool needs_wait() const { return false; }

  /// Returns memory for a result, beside `like`.
  virtual Operand empty(const Operand& like, const Layout& layout) const = 0;
  /// Returns a result that has been written, as an array of the kind of `like`.
  virtual nb::object hand_over(const Operand& /*like*/, const Operand& result) const {
    return result.array;
  }
  /// Refuses a call that the framework is watching, and would not see. It gets all the operands.
  virtual void check_call(std::span<const Operand> /*operands*/) const {}
  /// Returns true if the array no longer has the memory that it had when it was read.
  virtual bool has_moved(const Operand& /*operand*/) const { return false; }
  virtual void note_write(nb::handle /*array*/) const {}
};

/// Returns null for a number. Throws for anything else that is not an array.
const Framework* framework_of(const char* name, nb::handle value);

/// Returns what stands for a number.
ocblas_arg_t scalar_arg(const char* name, nb::handle value);

/// These two fill in an operand from DLPack's forms.
void read_dltensor(const DLTensor& from, Operand& operand);
void read_capsule(nb::object capsule, Operand& operand);

/// Returns a type's name in NumPy and PyTorch, such as "float32".
std::string long_name(DLDataType type);

inline bool is_on_host(DLDevice device) { return device.device_type == kDLCPU; }

/// Each takes an adapter from _frameworks.py.
const Framework* new_torch_framework(nb::handle adapter);
const Framework* new_adapted_framework(nb::handle adapter);

}  // namespace ocblas::python
