#include "arguments.hpp"

#include <algorithm>

#include "context.hpp"

namespace ocblas::python {
namespace {

std::string place_of(const Operand& operand) {
  return operand.name + (is_on_host(operand.device)
                             ? std::string(" is on the CPU")
                             : " is on device " + std::to_string(operand.device.device_id));
}

/// Results of a call that has no array are Arrays on device 0.
const Operand& stand_in() {
  // A static's own lock must not be held while Python may pass the GIL to another thread.
  static const Operand* operand = nullptr;
  if (operand == nullptr) {
    const Framework* own =
        new_adapted_framework(call(from_package("ocblas._frameworks", "OwnArrays")));
    operand = new Operand{"", nb::none(), own, {}, {kDLCUDA, 0}};
  }
  return *operand;
}

}  // namespace

Arguments::Arguments(Program& program, nb::handle values) : program_(program) {
  const size_t most = nb::len(values) + program.returns().size();
  operands_.reserve(most);
  args_.reserve(most);
  for (const auto& [name, value] : nb::borrow<nb::dict>(values)) bind(name, value);
  given_ = operands_.size();
  if (origins_.first != nullptr) origins_.first->check_call(operands_);
  for (const Framework* framework : origins_.others) framework->check_call(operands_);
  like_ = given_ == 0 ? &stand_in() : operands_.data();
  const auto on_host = std::ranges::find_if(operands_, is_on_host, &Operand::device);
  origins_.device = on_host == operands_.end() ? like_->device : on_host->device;
  allocate_results();
}

void Arguments::bind(nb::handle name, nb::handle value) {
  const ocblas_variable_t& variable = program_.variable(name);
  const Framework* framework =
      PyFloat_CheckExact(value.ptr()) ? nullptr : framework_of(variable.name, value);
  if (framework != nullptr) return bind_array(variable, value, *framework);
  if (std::ranges::find(program_.returns(), variable.name) != program_.returns().end())
    refuse(std::string(variable.name) + " is a number, and a result needs an array");
  args_.push_back(scalar_arg(variable.name, value));
}

void Arguments::bind_array(const ocblas_variable_t& variable, nb::handle array,
                           const Framework& framework) {
  Operand& operand = operands_.emplace_back(Operand{variable.name, nb::borrow(array), &framework});
  framework.read(operand);
  operand.is_written = variable.assignments > 0;
  if (operand.is_written && operand.is_read_only) {
    refuse(std::string(operand.name) +
           " is read-only, and the call would write to it; pass an array that can change, or take "
           "a new result");
  }
  if (operand.device.device_id != operands_[0].device.device_id)
    refuse(place_of(operand) + ", and " + place_of(operands_[0]) + "; move them to one device");
  origins_.add(&framework);
  args_.push_back(OCBLAS_TENSOR(operand.name, &operand.tensor));
}

void Arguments::allocate_results() {
  const auto layouts = program_.infer(args_);
  for (size_t i = 0; i < layouts->size(); ++i) {
    const char* name = program_.returns()[i];
    if (find(name) != nullptr) continue;
    Operand& result = operands_.emplace_back(like_->framework->empty(*like_, (*layouts)[i]));
    result.name = name;
    result.is_written = true;
    args_.push_back(OCBLAS_TENSOR(name, &result.tensor));
  }
}

const Operand* Arguments::find(const char* name) const {
  const auto found = std::ranges::find(operands_, name, &Operand::name);
  return found == operands_.end() ? nullptr : &*found;
}

const Operand* Arguments::first_of(const Framework* framework) const {
  const auto found = std::ranges::find(operands_, framework, &Operand::framework);
  return found == operands_.end() ? nullptr : &*found;
}

void Arguments::check_results_can_change() const {
  if (operands_.size() == given_ || !like_->framework->needs_wait()) return;
  refuse(std::string("a result of ") + like_->name +
             "'s kind cannot be made inside ocblas.capture; write into an ocblas.Array",
         OCBLAS_STATUS_NOT_SUPPORTED);
}

void Arguments::note_writes() const {
  for (const Operand& operand : operands().first(given_)) {
    if (operand.is_written) operand.framework->note_write(operand.array);
  }
}

nb::object Arguments::results(bool is_single) const {
  const auto result = [&](const char* name) {
    const Operand& operand = *find(name);
    return &operand < operands_.data() + given_ ? operand.array
                                                : like_->framework->hand_over(*like_, operand);
  };
  const std::span<const char* const> names = program_.returns();
  if (names.empty()) return nb::none();
  if (is_single) return result(names[0]);
  nb::list all;
  for (const char* name : names) all.append(result(name));
  return nb::tuple(all);
}

}  // namespace ocblas::python
