#include "expressions/trial.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <sstream>

#include "expressions/evaluator.hpp"
#include "oracle/inputs.hpp"

namespace ocblas::test {
namespace {

/// Half of the values are small, so that equal operands and results in range are common.
const Bits& pool_of(const Format& format) {
  static std::map<ocblas_dtype_t, Bits> pools;
  Bits& pool = pools[format.dtype];
  if (!pool.empty()) return pool;
  pool = random_values(format, 200, 1);
  for (const uint64_t special : special_values(format)) pool.push_back(special);
  for (int i = 0; i < 250; ++i) pool.push_back(format.encode((i % 61 - 30) / 4.0));
  return pool;
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  for (const int64_t size : shape) out << ' ' << size;
  return out;
}

std::string describe(const Trial& trial) {
  std::ostringstream out;
  out << text_of(trial.statements);
  for (const auto& [name, tensor] : trial.tensors) {
    out << name << ": " << tensor.format.name << ", shape" << tensor.shape << ", strides"
        << tensor.strides << ", from element " << tensor.first << " of memory " << tensor.memory
        << '\n';
  }
  for (const auto& [name, scalar] : trial.scalars) {
    (scalar.is_real ? out << name << ": real " << scalar.real
                    : out << name << ": integer " << scalar.whole)
        << '\n';
  }
  return out.str();
}

/// Returns the format of the first name that is bound to the memory.
const Format& format_of(const Trial& trial, size_t memory) {
  return std::ranges::find_if(trial.tensors,
                              [&](const auto& named) { return named.second.memory == memory; })
      ->second.format;
}

std::string first_fault(const Format& format, const Bits& got, const ExpectedMemory& expected) {
  std::ostringstream out;
  out.precision(17);
  const auto show = [&](uint64_t bits) -> std::ostream& {
    return format.is_float() ? out << format.decode(bits) : out << format.decode_integer(bits);
  };
  for (size_t i = 0; i < got.size(); ++i) {
    const bool is_exact = expected.estimates.empty() || expected.estimates[i].error == 0;
    if (is_exact ? is_same_number(format, got[i], expected.bits[i])
                 : !format.is_float() || expected.estimates[i].allows(format.decode(got[i]))) {
      continue;
    }
    out << "element " << i << " is ";
    show(got[i]) << ", not ";
    is_exact ? show(expected.bits[i]) : out << expected.estimates[i];
    break;
  }
  return out.str();
}

/// This holds the trial's memories on the device.
class Upload {
 public:
  Upload(ocblas_handle_t handle, const Trial& trial) : handle_(handle), trial_(trial) {
    for (const Bits& memory : trial.memories) {
      const std::vector<uint8_t> bytes = to_bytes(format_of(trial, buffers_.size()).bytes, memory);
      require(ocblas_malloc(handle, bytes.size(), &buffers_.emplace_back()));
      require(ocblas_memcpy(handle, buffers_.back(), bytes.data(), bytes.size()));
    }
  }
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;
  ~Upload() {
    for (void* buffer : buffers_) ocblas_free(handle_, buffer);
  }

  ocblas_status_t run() const {
    std::map<std::string, ocblas_tensor_t> views;
    std::vector<ocblas_arg_t> args;
    args.reserve(trial_.scalars.size());
    for (const auto& [name, scalar] : trial_.scalars) {
      args.push_back(scalar.is_real ? OCBLAS_REAL(name.c_str(), scalar.real)
                                    : OCBLAS_INTEGER(name.c_str(), scalar.whole));
    }
    for (const auto& [name, tensor] : trial_.tensors) {
      args.push_back(OCBLAS_TENSOR(name.c_str(), &(views[name] = view_of(tensor))));
    }
    ocblas_expr_t expr = nullptr;
    require(ocblas_expr_create(text_of(trial_.statements).c_str(), &expr));
    const ocblas_status_t status =
        ocblas_expr_run(handle_, expr, static_cast<int>(args.size()), args.data());
    require(ocblas_expr_destroy(expr));
    return status;
  }

  Bits download(size_t memory) const {
    std::vector<uint8_t> bytes(bytes_in(memory));
    require(ocblas_memcpy(handle_, bytes.data(), buffers_[memory], bytes.size()));
    return from_bytes(format_of(trial_, memory).bytes, bytes);
  }

 private:
  void require(ocblas_status_t status) const {
    if (status == OCBLAS_STATUS_SUCCESS) return;
    throw std::runtime_error(ocblas_last_error() + ('\n' + describe(trial_)));
  }

  size_t bytes_in(size_t memory) const {
    return trial_.memories[memory].size() * static_cast<size_t>(format_of(trial_, memory).bytes);
  }

  ocblas_tensor_t view_of(const HostTensor& tensor) const {
    auto* base = static_cast<char*>(buffers_[tensor.memory]);
    ocblas_tensor_t view{base + tensor.first * tensor.format.bytes,
                         base,
                         bytes_in(tensor.memory),
                         tensor.format.dtype,
                         static_cast<int32_t>(tensor.shape.size()),
                         {},
                         {}};
    std::ranges::copy(tensor.shape, view.shape);
    std::ranges::copy(tensor.strides, view.strides);
    return view;
  }

  ocblas_handle_t handle_;
  const Trial& trial_;
  std::vector<void*> buffers_;
};

}  // namespace

int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::vector<int64_t> offsets_of(const Shape& shape, const Shape& strides) {
  std::vector<int64_t> offsets{0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> finer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

void Trial::add_tensor(const std::string& name, const Format& format, const Shape& shape,
                       const Layout& layout, bool has_guards) {
  const int64_t guard = has_guards ? 64 : 0;
  HostTensor tensor{format, memories.size(), guard + layout.misalignment, shape, shape};
  int64_t pitch = 1;
  int64_t reach = 1;
  for (size_t place = shape.size(); place-- > 0;) {
    const size_t axis = layout.order.empty() ? place : layout.order[place];
    const int64_t step = layout.steps.empty() ? 1 : layout.steps[axis];
    const int64_t last = std::max<int64_t>(shape[axis] - 1, 0);
    tensor.strides[axis] = step * pitch;
    if (step < 0) tensor.first -= last * step * pitch;
    reach += last * std::abs(step) * pitch;
    if (step != 0) pitch *= (last + 1) * std::abs(step);
    if (place + 1 == shape.size()) pitch += layout.padding;
  }
  const Bits& pool = pool_of(format);
  for (uint64_t& element : memories.emplace_back(2 * guard + layout.misalignment + reach)) {
    element = pool[engine() % pool.size()];
  }
  tensors.emplace(name, std::move(tensor));
}

void Trial::make_small(const std::string& name, int centre) {
  constexpr int kFurthest = 24;
  const HostTensor& tensor = tensors.at(name);
  if (tensor.format.is_unsigned()) centre = tensor.format.dtype == OCBLAS_U8 ? std::abs(centre) : 0;
  Bits choices;
  for (int distance = 1; distance <= kFurthest; ++distance) {
    for (const int sign : {-1, 1})
      choices.push_back(tensor.format.encode(centre + sign * distance));
  }
  for (const int64_t offset : offsets_of(tensor.shape, tensor.strides)) {
    const uint64_t bits = engine();
    const auto steps = static_cast<size_t>(std::min(std::countl_zero(bits), kFurthest - 1));
    memories[tensor.memory][static_cast<size_t>(tensor.first + offset)] =
        choices[2 * steps + bits % 2];
  }
}

void Trial::set_element(const std::string& name, int64_t index, double value) {
  const HostTensor& tensor = tensors.at(name);
  int64_t place = tensor.first;
  for (size_t axis = tensor.shape.size(); axis-- > 0; index /= tensor.shape[axis]) {
    place += index % tensor.shape[axis] * tensor.strides[axis];
  }
  memories[tensor.memory][static_cast<size_t>(place)] = tensor.format.encode(value);
}

Trial trial_of(std::string_view text, const std::vector<NamedTensor>& tensors, int centre) {
  Trial trial(1);
  trial.statements = statements_of(text);
  for (const auto& [name, format, shape, layout] : tensors) {
    const bool is_output = std::ranges::count(trial.statements, name, &Statement::target) > 0;
    trial.add_tensor(name, format, shape, layout, is_output);
    trial.make_small(name, centre);
  }
  return trial;
}

std::string first_difference(ocblas_handle_t handle, const Trial& trial) {
  const std::optional<std::vector<ExpectedMemory>> evaluated = evaluate(trial);
  const Upload upload(handle, trial);
  const ocblas_status_t status = upload.run();
  std::ostringstream out;
  if (status != (evaluated ? OCBLAS_STATUS_SUCCESS : OCBLAS_STATUS_INVALID_VALUE)) {
    out << (status == OCBLAS_STATUS_SUCCESS ? "it was not refused" : ocblas_last_error());
    return out.str() + '\n' + describe(trial);
  }
  for (size_t memory = 0; memory < trial.memories.size(); ++memory) {
    const std::string fault =
        first_fault(format_of(trial, memory), upload.download(memory),
                    evaluated ? (*evaluated)[memory] : ExpectedMemory{trial.memories[memory]});
    if (fault.empty()) continue;
    out << "in memory " << memory << ", " << fault << '\n';
    return out.str() + describe(trial);
  }
  return "";
}

}  // namespace ocblas::test
