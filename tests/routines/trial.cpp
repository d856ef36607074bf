#include "routines/trial.hpp"

#include <sstream>

namespace ocblas::test {
namespace {

using Kind = Parameter::Kind;

/// Keeps the solution of a triangle of any order near the size of its right-hand side.
void make_well_conditioned(Matrix& matrix, const Layout& layout) {
  const int64_t width = std::min(std::max(layout.below, layout.above), layout.rows);
  const double scale = 1 / std::sqrt(static_cast<double>(width + 1));
  for (Complex& element : matrix.elements) element *= scale;
  for (int64_t i = 0; i < matrix.rows; ++i) {
    const Complex element = matrix(i, i) / scale;
    matrix(i, i) = element + std::copysign(1.0, element.real());
  }
}

}  // namespace

Case::Case(const Routine& called, Arguments given)
    : routine(&called),
      numbers(std::move(given)),
      type(Type::of(called.type == 0 ? 's' : called.type)),
      output_type(type) {
  numbers.values.emplace("incx", 1);
  numbers.values.emplace("incy", 1);
}

Type Case::type_of(const Parameter& parameter) const {
  if (parameter.kind == Kind::integers || parameter.kind == Kind::host_info) return {kI32};
  if (parameter.kind == Kind::scalar) {
    return parameter.is_real ? type.real() : type.computed();
  }
  const bool is_output =
      parameter.is_written || parameter.name == "ctype" || parameter.name == "ytype";
  return is_output ? output_type : type;
}

std::string Case::describe() const {
  std::ostringstream text;
  text << routine->name << " from " << ocblas_dtype_name(type.dtype()) << " to "
       << ocblas_dtype_name(output_type.dtype());
  for (const Parameter& parameter : routine->parameters) {
    const std::string& name = parameter.name;
    if (numbers.values.contains(name)) text << ", " << name << " " << numbers[name];
    if (name == "alpha" || name == "beta") {
      text << ", " << name << " " << type_of(parameter).rounded(name == "alpha" ? alpha : beta);
    }
  }
  text << ", " << std::array{"aligned", "odd", "shifted", "tight"}[static_cast<size_t>(placement)];
  if (pointer_mode == OCBLAS_POINTER_MODE_DEVICE) text << ", scalars on the device";
  if (is_in_place) text << ", in place";
  return text.str();
}

Trial::Trial(Case given)
    : arguments(given.numbers),
      case_(std::move(given)),
      trace_(__FILE__, __LINE__, case_.describe()) {
  for (const Parameter& parameter : routine().parameters) {
    if (parameter.kind == Kind::scalar) add_scalar(parameter);
    if (parameter.kind == Kind::dtype) arguments[parameter.name] = case_.type_of(parameter).dtype();
    if (parameter.kind == Kind::host_info) arguments.point(parameter.name, &host_info);
    if (parameter.is_in_device_memory()) add_operand(parameter);
  }
  if (case_.is_in_place) {
    arguments["C"] = arguments["B"];
    arguments["ldc"] = arguments["ldb"];
  }
}

std::string Trial::output_name() const {
  if (case_.is_in_place) return "B";
  std::string name;
  for (const Parameter& parameter : routine().parameters) {
    if (parameter.kind == Kind::array && parameter.is_written) name = parameter.name;
  }
  return name;
}

std::optional<Complex> Trial::scalar(const std::string& name) const {
  const Parameter* parameter = routine().find(name);
  if (parameter == nullptr) return std::nullopt;
  return case_.type_of(*parameter).rounded(name == "alpha" ? case_.alpha : case_.beta);
}

void Trial::add_scalar(const Parameter& parameter) {
  const Type type = case_.type_of(parameter);
  Bytes& bytes = host_scalars_[parameter.name] = Bytes(static_cast<size_t>(type.bytes()));
  type.store(bytes.data(), *scalar(parameter.name));
  arguments.point(parameter.name,
                  case_.pointer_mode == OCBLAS_POINTER_MODE_HOST
                      ? bytes.data()
                      : device_scalars_.emplace_back(bytes.data(), type.bytes()).data());
}

void Trial::add_operand(const Parameter& parameter) {
  const std::string& name = parameter.name;
  const Type type = case_.type_of(parameter);
  Layout layout = layout_of(routine(), name, arguments);
  if (layout.has_leading_dimension()) {
    layout.leading = leading_dimension(layout, type, case_.placement);
    arguments[leading_name(name)] = layout.leading;
  }
  const size_t batch = parameter.kind == Kind::array ? case_.batch() : 1;
  Operand& operand = operands_
                         .try_emplace(name, layout, type, case_.placement,
                                      static_cast<int64_t>(batch), parameter.is_list)
                         .first->second;
  arguments.point(name, operand.argument());
  arguments[stride_name(name)] = operand.stride();
  if (parameter.kind == Kind::integers && parameter.is_written) return;
  Matrices matrices;
  while (matrices.size() < batch) matrices.push_back(values_for(name));
  operand.assign(std::move(matrices));
}

bool Trial::is_read(const std::string& array) const {
  const bool has_product = scalar("alpha") != Complex(0);
  if (!routine().find(array)->is_written || routine().is("trsm")) return has_product;
  if (routine().has("beta")) return scalar("beta") != Complex(0);
  return array != "tau" && !routine().is("trmm getri");
}

Matrix Trial::values_for(const std::string& array) {
  const Layout& layout = operands_.at(array).layout();
  Matrix matrix(layout.rows, layout.columns, {NAN, NAN});
  if (array == "pivots") {
    const int64_t n = arguments["n"];
    for (int64_t i = 0; i < layout.rows; ++i)
      matrix(i, 0) = static_cast<double>(std::uniform_int_distribution(i % n + 1, n)(random_));
    return matrix;
  }
  if (!is_read(array)) return matrix;
  std::uniform_real_distribution uniform(-1.0, 1.0);
  for (int64_t j = 0; j < layout.columns; ++j) {
    for (int64_t i = layout.first_row(j), end = layout.end_row(j); i < end; ++i)
      matrix(i, j) = Complex{uniform(random_), uniform(random_)};
  }
  if (array == matrix_name() && (routine().is_substitution() || routine().is("getrs getri"))) {
    make_well_conditioned(matrix, layout);
  }
  return matrix;
}

ocblas_status_t Trial::run(const Arguments& others) {
  require(ocblas_set_pointer_mode(shared_handle(), case_.pointer_mode));
  return routine()(shared_handle(), others);
}

std::vector<Bytes> Trial::snapshot() const {
  std::vector<Bytes> all;
  all.reserve(operands_.size());
  for (const auto& [name, operand] : operands_) all.push_back(operand.bytes());
  return all;
}

void Trial::restore() const {
  for (const auto& [name, operand] : operands_) operand.restore();
}

testing::AssertionResult Trial::has_written_nothing() const {
  for (const auto& [name, operand] : operands_) {
    if (!operand.is_unchanged()) return testing::AssertionFailure() << name << " was written";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Trial::has_kept_its_inputs() const {
  for (const auto& [name, operand] : operands_) {
    if (routine().find(name)->is_written || name == output_name()) continue;
    if (!operand.is_unchanged()) return testing::AssertionFailure() << name << " was written";
  }
  return testing::AssertionSuccess();
}

}  // namespace ocblas::test
