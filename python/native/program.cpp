#include "program.hpp"

#include <algorithm>
#include <bit>

#include "arguments.hpp"
#include "context.hpp"
#include "graph.hpp"
#include "scratch.hpp"
#include "view.hpp"

namespace ocblas::python {
namespace {

/// Visits all that inference depends on. A name's address stands for the name.
template <class Visit>
void visit_signature(std::span<const ocblas_arg_t> args, bool has_views, const Visit& visit) {
  for (const ocblas_arg_t& arg : args) {
    visit(reinterpret_cast<intptr_t>(arg.name));
    visit(arg.kind);
    if (has_views && arg.tensor == nullptr)
      visit(arg.kind == OCBLAS_ARG_INTEGER ? arg.integer : std::bit_cast<int64_t>(arg.real));
    if (arg.tensor == nullptr) continue;
    visit(arg.tensor->dtype);
    visit(arg.tensor->rank);
    for (int32_t axis = 0; axis < arg.tensor->rank; ++axis) visit(arg.tensor->shape[axis]);
  }
}

bool has_signature(std::span<const ocblas_arg_t> args, bool has_views,
                   const std::vector<int64_t>& key) {
  size_t place = 0;
  bool is_same = true;
  visit_signature(args, has_views, [&](int64_t word) {
    is_same = is_same && place < key.size() && key[place] == word;
    ++place;
  });
  return is_same && place == key.size();
}

const char* without_zero_bytes(const std::string& text) {
  if (text.find('\0') != std::string::npos) refuse("the text has a zero byte; remove it");
  return text.c_str();
}

/// Returns the tensor that a name is bound to, or null.
const ocblas_tensor_t* given(const char* name, std::span<const ocblas_arg_t> args) {
  const auto found = std::ranges::find(args, name, &ocblas_arg_t::name);
  return found == args.end() ? nullptr : found->tensor;
}

enum Breadth : uint8_t { kBools, kIntegers, kReals };

Breadth breadth_of(const ocblas_tensor_t& tensor) {
  const uint8_t code = ocblas_dtype_to_dlpack(tensor.dtype).code;
  return code == kDLBool ? kBools : code == kDLInt || code == kDLUInt ? kIntegers : kReals;
}

std::string describe(const ocblas_tensor_t& tensor) {
  std::string text = ocblas_dtype_name(static_cast<ocblas_dtype_t>(tensor.dtype));
  text.append(" of shape (");
  for (int32_t axis = 0; axis < tensor.rank; ++axis)
    text.append(axis == 0 ? "" : ", ").append(std::to_string(tensor.shape[axis]));
  return text.append(")");
}

int count_of(std::span<const ocblas_arg_t> args) { return static_cast<int>(args.size()); }

}  // namespace

Program::Program(const std::string& source, const std::optional<std::string>& cuda_functions,
                 const std::string& bare_name) {
  const char* text = without_zero_bytes(source);
  const char* functions = cuda_functions ? without_zero_bytes(*cuda_functions) : nullptr;
  ocblas_expr_t expr = nullptr;
  check(without_gil(
      [&] { return ocblas_expr_create_returning(text, functions, bare_name.c_str(), &expr); }));
  expr_.reset(expr);
  int count = 0;
  const ocblas_variable_t* variables = nullptr;
  check(ocblas_expr_get_variables(expr, &count, &variables));
  int has_views = 0;
  check(ocblas_expr_has_views(expr, &has_views));
  has_views_ = has_views != 0;
  variables_ = {variables, static_cast<size_t>(count)};
  for (int place = 0; place < count; ++place) places_[variables[place].name] = place;
}

const ocblas_variable_t& Program::variable(nb::handle name) const {
  if (PyObject* place = PyDict_GetItem(places_.ptr(), name.ptr()))
    return variables_[PyLong_AsSize_t(place)];
  std::string names;
  for (const ocblas_variable_t& each : variables_)
    names.append(names.empty() ? "" : ", ").append(each.name);
  refuse(std::string(nb::repr(name).c_str()) + " is not a name in the expression; its names are " +
         names);
}

const char* Program::assigned(const std::string& name) const {
  for (const ocblas_variable_t& each : variables_) {
    if (each.name == name && each.assignments > 0) return each.name;
  }
  refuse("returns has '" + name + "', to which the text does not assign");
}

void Program::set_results(const std::vector<std::string>& returns, bool is_single) {
  for (const std::string& name : returns) returns_.push_back(assigned(name));
  is_single_ = is_single;
}

void Program::set_checks(const std::vector<std::string>& quotients,
                         const std::vector<std::pair<std::string, std::string>>& updates) {
  for (const std::string& name : quotients) quotients_.push_back(assigned(name));
  for (const auto& [value, target] : updates)
    updates_.emplace_back(assigned(value), assigned(target));
}

ocblas_tensor_t Program::layout_of(const char* name, std::span<const ocblas_arg_t> args) const {
  ocblas_tensor_t tensor{};
  check(without_gil(
      [&] { return ocblas_expr_infer(expr_.get(), count_of(args), args.data(), name, &tensor); }));
  return tensor;
}

void Program::check_types(std::span<const ocblas_arg_t> args) const {
  for (const char* name : quotients_) {
    if (breadth_of(layout_of(name, args)) > kIntegers) continue;
    refuse(
        "div of two integers would truncate, where PyTorch's divides truly; write a / b, or a // b "
        "to round down",
        OCBLAS_STATUS_NOT_SUPPORTED);
  }
  for (const auto& [name, target] : updates_) {
    const ocblas_tensor_t value = layout_of(name, args);
    const ocblas_tensor_t* array = given(target, args);
    const ocblas_tensor_t old = array != nullptr ? *array : layout_of(target, args);
    // A store rounds to an array's type, as in NumPy. A value without memory would change its type.
    if (array != nullptr ? breadth_of(value) <= breadth_of(old) : describe(value) == describe(old))
      continue;
    refuse("an update in place would put " + describe(value) + " into " + describe(old) +
               "; write a = a + b for a += b, or cast the value first",
           OCBLAS_STATUS_NOT_SUPPORTED);
  }
}

std::shared_ptr<const std::vector<Layout>> Program::infer(std::span<const ocblas_arg_t> args) {
  if (inferred_ && has_signature(args, has_views_, inferred_->key))
    return {inferred_, &inferred_->layouts};
  check_types(args);
  const auto fresh = std::make_shared<Inferred>();
  visit_signature(args, has_views_, [&](int64_t word) { fresh->key.push_back(word); });
  for (const char* name : returns_) {
    const ocblas_tensor_t tensor =
        given(name, args) != nullptr ? ocblas_tensor_t{} : layout_of(name, args);
    fresh->layouts.emplace_back(tensor);
  }
  inferred_ = fresh;
  return {fresh, &fresh->layouts};
}

nb::object Program::run(nb::handle values) {
  Arguments arguments(*this, values);
  const std::span<const ocblas_arg_t> args = arguments.args();
  const int device = arguments.origins().device.device_id;
  report_bad_indices(device);
  if (has_views_) without_gil([&] { watch_for_bad_indices(device); });
  if (Graph* graph = Graph::recording(); graph != nullptr && !arguments.operands().empty()) {
    arguments.check_results_can_change();
    ocblas_stream_t stream = graph->add(arguments.origins().device, arguments.operands());
    check(without_gil([&] {
      return ocblas_expr_run(handle_on(device, stream), expr_.get(), count_of(args), args.data());
    }));
    return arguments.results(is_single_);
  }
  const StreamOrder order(arguments.origins());
  FrameworkScratch scratch(arguments.first_of(order.owner()));
  without_gil(
      [&] { order.run([&](ocblas_handle_t handle) { scratch.run(handle, expr_.get(), args); }); });
  arguments.note_writes();
  return arguments.results(is_single_);
}

Explanation Program::explain(nb::handle values) {
  Arguments arguments(*this, values);
  const std::span<const ocblas_arg_t> args = arguments.args();
  Explanation result;
  check(without_gil([&] {
    return detail::explain(handle_on(arguments.origins().device.device_id), expr_.get(),
                           count_of(args), args.data(), result);
  }));
  return result;
}

}  // namespace ocblas::python
