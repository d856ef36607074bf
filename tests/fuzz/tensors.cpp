// An input is a list of choices. Small bytes give a sound call, and the rest bend its sizes,
// strides, types and addresses.

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <vector>

#include "fuzz/dry_run.hpp"
#include "fuzz/targets.hpp"

namespace ocblas::fuzz {
namespace {

__extension__ using Wide = __int128;

constexpr std::array kElementBits{32, 64, 16, 16, 32, 64, 8, 8, 8, 64, 128, 8, 8, 4, 4};
constexpr int kDTypes = kElementBits.size();

class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  /// Returns 0 once the input has run out.
  uint8_t byte() {
    if (rest_.empty()) return 0;
    const auto first = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return first;
  }
  bool one_in(int n) { return byte() >= 256 - 256 / n; }

  /// Sizes are mostly small, or near a power of two.
  int64_t size() {
    const uint8_t kind = byte();
    if (kind < 64) return (1 + kind) % 25;
    if (kind < 128) return 1 + byte() * (kind % 2 == 0 ? 1 : 33);
    if (kind < 248) return (int64_t{1} << byte() % (kind < 192 ? 16 : 63)) + kind % 4 / 2;
    return number();
  }

  int64_t number() {
    const uint8_t kind = byte();
    uint64_t bits = 0;
    if (kind % 4 == 0) {
      for (int i = 0; i < kind / 4 % 9; ++i) bits = bits << 8 | byte();
    } else {
      bits = (uint64_t{1} << byte() % 64) + kind % 4 - 2;
    }
    return static_cast<int64_t>(kind < 192 ? bits : 0 - bits);
  }

  int64_t mostly(int64_t sound) { return one_in(16) ? number() : sound; }
  int32_t mostly(int32_t sound) { return one_in(64) ? static_cast<int32_t>(number()) : sound; }

  /// Operands lie far apart, unless this moves one.
  void* address(size_t operand) {
    uint64_t start = kVast.start + ((2 * operand + 1) << 58);
    if (one_in(8)) start += byte() % 4 * 4U;
    if (one_in(16)) {
      constexpr std::array<uint64_t, 4> kOthers{kSmall.start, kVast.start + (uint64_t{1} << 58),
                                                kVast.start, 0};
      start = kOthers[byte() % 4];
      start += static_cast<uint64_t>(number());
    }
    return std::bit_cast<void*>(start);
  }

 private:
  std::string_view rest_;
};

int64_t wrapped(Wide number) { return static_cast<int64_t>(number); }

/// Works out, apart from the library and in wider numbers, that what it accepted is in memory.
void require_inside(const ocblas_tensor_t& tensor) {
  if (std::count(tensor.shape, tensor.shape + tensor.rank, 0) > 0) return;
  const int bits = kElementBits.at(static_cast<size_t>(tensor.dtype));
  Wide begin = Wide{std::bit_cast<uint64_t>(tensor.data)} * 8;
  Wide end = begin + bits;
  for (int axis = 0; axis < tensor.rank; ++axis)
    (tensor.strides[axis] < 0 ? begin : end) +=
        Wide{tensor.strides[axis]} * (tensor.shape[axis] - 1) * bits;
  const auto is_in = [&](Allocation memory) {
    return begin >= Wide{memory.start} * 8 && end <= (Wide{memory.start} + memory.bytes) * 8;
  };
  if (begin % bits != 0 || !(is_in(kSmall) || is_in(kVast)) ||
      (tensor.base != nullptr && !is_in({std::bit_cast<uint64_t>(tensor.base), tensor.capacity}))) {
    throw std::logic_error("a view outside its memory was accepted");
  }
}

using Sizes = std::array<int64_t, 8>;

/// `axes` has a digit for each axis, which picks its size.
ocblas_tensor_t tensor_of(Choices& choices, size_t operand, std::string_view axes,
                          const Sizes& sizes, int32_t dtype) {
  ocblas_tensor_t tensor{};
  tensor.data = choices.address(operand);
  tensor.dtype = choices.one_in(4) ? choices.byte() % kDTypes : choices.mostly(dtype);
  tensor.rank = choices.mostly(static_cast<int32_t>(axes.size()));
  const size_t turn = choices.one_in(4) ? choices.byte() : 0;
  const bool repeats = choices.one_in(8);
  int64_t stride = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    const size_t axis = (i + turn) % axes.size();
    const int64_t size = sizes[static_cast<size_t>(axes[axis] - '0')];
    tensor.shape[axis] = choices.one_in(32) ? choices.mostly(int64_t{1}) : size;
    if (repeats && choices.one_in(2)) continue;
    tensor.strides[axis] = choices.one_in(16) ? wrapped(-Wide{stride}) : choices.mostly(stride);
    stride = wrapped(Wide{stride} * size + (choices.one_in(8) ? choices.byte() : 0));
  }
  if (choices.one_in(16)) {
    tensor.base = choices.address(operand);
    tensor.capacity = static_cast<size_t>(choices.mostly(wrapped(Wide{stride} * 4)));
  }
  return tensor;
}

struct Form {
  const char* text;
  /// These are the axes of a, b, c and d.
  std::vector<std::string_view> axes;
};

bool run_expression(Choices& choices, DryRun& dry, const Sizes& sizes, int32_t dtype) {
  static const std::vector<Form> kForms{
      {"a = b", {"0", "0"}},
      {"a = b + c", {"10", "10", "0"}},
      {"a += b; c = a * d", {"210", "210", "3210", "10"}},
      {"a = b", {"76543210", "76543210"}},
      {"a = sum(b)", {"", "210"}},
      {"a = sum(b * c, axis=-1)", {"1", "10", "0"}},
      {"a = argmax(b, axis=0)", {"10", "210"}},
      {"a = var(b, axis=1); c = b * 2", {"20", "210", "210"}},
      {"a = softmax(b + c)", {"10", "10", "0"}},
      {"a = b - mean(b, axis=0) * max(c, axis=1)", {"10", "10", "10"}},
      {"a = b @ c", {"10", "12", "20"}},
      {"a = b @ c + d", {"310", "312", "20", "0"}},
      {"a = b @ c", {"4310", "4312", "320"}},
      {"a = (b @ c) * (b @ d)", {"10", "12", "20", "20"}},
      {"a = sum(-b @ c, axis=0)", {"0", "12", "20"}},
      {"a = b @ c @ d", {"1", "12", "20", "0"}},
      {"a = b @ c", {"30", "2", "320"}},
      {"a = b[i32(c)]", {"10", "20", "1"}},
      {"a[i32(c)] = b[::-1]", {"20", "10", "1"}},
      {"a = cumsum(b, axis=0)", {"10", "10"}},
      {"a = topk(b, a.shape[1])", {"12", "10"}},
      {"a = b @ (c * d).T", {"10", "12", "02", "2"}},
      {"a = b @ f16(c.view(u4)[:, :b.shape[1]] * d).T", {"10", "12", "02", "2"}},
      {"a = softmax(b @ c.T) @ d", {"4310", "4312", "352", "350"}},
      {"a = softmax(where(arange(c.shape[0]) < 9, b @ c.T, -inf)) @ d", {"310", "312", "52", "50"}},
  };
  const Form& form = kForms[choices.byte() % kForms.size()];
  ocblas_expr_t made = nullptr;
  ocblas_expr_create(form.text, &made);
  const Expression expression(made, ocblas_expr_destroy);

  constexpr std::array kNames{"a", "b", "c", "d"};
  std::array<ocblas_tensor_t, kNames.size()> tensors{};
  std::vector<ocblas_arg_t> args;
  for (size_t i = 0; i < form.axes.size(); ++i) {
    tensors[i] = tensor_of(choices, i, form.axes[i], sizes, dtype);
    args.push_back(OCBLAS_TENSOR(kNames[i], &tensors[i]));
  }
  const auto prepare = [&] {
    const bool was_planned = dry.was_planned(
        ocblas_expr_prepare(dry.handle(), made, static_cast<int>(args.size()), args.data()));
    for (size_t i = 0; was_planned && i < args.size(); ++i) require_inside(tensors[i]);
    return was_planned;
  };
  const bool was_planned = prepare();
  // A second call may keep the plan, but none of the checks of memory.
  void* const moved = choices.address(choices.byte() % 8);
  tensors[choices.byte() % args.size()].data = moved;
  prepare();
  return was_planned;
}

bool run_gemm(Choices& choices, DryRun& dry, const Sizes& sizes, int32_t dtype) {
  const auto [m, n, k] = std::array{sizes[0], sizes[1], sizes[2]};
  const int64_t batch = sizes[3];
  const auto operation = [&] { return ocblas_operation_t{choices.mostly(choices.byte() % 3)}; };
  const ocblas_operation_t opa = operation();
  const ocblas_operation_t opb = operation();
  const auto matrices = [&](size_t operand, ocblas_operation_t op, int64_t rows, int64_t columns) {
    if (op != OCBLAS_OP_N) std::swap(rows, columns);
    const int64_t leading = choices.mostly(wrapped(Wide{rows} + choices.byte() / 64));
    const int64_t stride = choices.one_in(8) ? 0 : choices.mostly(wrapped(Wide{leading} * columns));
    return ocblas_tensor_t{choices.address(operand), nullptr, 0,
                           choices.mostly(dtype),    3,       {batch, columns, rows},
                           {stride, leading, 1}};
  };
  const std::array all{matrices(0, opa, m, k), matrices(1, opb, k, n),
                       matrices(2, OCBLAS_OP_N, m, n)};
  const auto& [a, b, c] = all;

  // These bits are not zero as an f32 or as an f64, and have room for a complex number.
  using Scalar = std::array<uint64_t, 2>;
  const Scalar alpha{0x4000000040000000, 0x4000000040000000};
  const Scalar beta = choices.one_in(2) ? Scalar{} : alpha;
  const bool on_device = choices.one_in(4);
  if (on_device) ocblas_set_pointer_mode(dry.handle(), OCBLAS_POINTER_MODE_DEVICE);
  const void* const scalar = std::bit_cast<void*>(kSmall.start);
  const bool was_planned = dry.was_planned(ocblas_gemm_strided_batched_ex(
      dry.handle(), opa, opb, m, n, k, on_device ? scalar : &alpha, a.data, ocblas_dtype_t{a.dtype},
      a.strides[1], a.strides[0], b.data, ocblas_dtype_t{b.dtype}, b.strides[1], b.strides[0],
      on_device ? scalar : &beta, c.data, ocblas_dtype_t{c.dtype}, c.strides[1], c.strides[0],
      batch));
  if (was_planned) std::ranges::for_each(all, require_inside);
  return was_planned;
}

bool run_vector_routine(Choices& choices, DryRun& dry, const Sizes& sizes, int32_t type) {
  const auto [m, n] = std::array{sizes[0], sizes[1]};
  const auto array = [&](size_t operand) { return static_cast<float*>(choices.address(operand)); };
  const auto increment = [&] { return choices.mostly(int64_t{choices.one_in(4) ? -3 : 1}); };
  const auto [a, x, y] = std::array{array(0), array(1), array(2)};
  const auto [lda, incx, incy] = std::array{choices.mostly(m), increment(), increment()};
  const ocblas_dtype_t dtype{type};
  float* const scalar = std::bit_cast<float*>(kSmall.start);
  ocblas_handle_t handle = dry.handle();
  ocblas_set_pointer_mode(handle, OCBLAS_POINTER_MODE_DEVICE);
  const uint8_t which = choices.byte() % 6;
  switch (which) {
    case 0: return dry.was_planned(ocblas_sdot(handle, m, x, incx, y, incy, scalar));
    case 1: return dry.was_planned(ocblas_sger(handle, m, n, scalar, x, incx, y, incy, a, lda));
    case 2: return dry.was_planned(ocblas_rms_norm(handle, dtype, n, m, 1, a, lda, dtype, x, y, m));
    case 3: return dry.was_planned(ocblas_add_ex(handle, dtype, m, a, x, y));
    default:
      return dry.was_planned(ocblas_gemv_ex(handle, ocblas_operation_t{which % 2}, m, n, scalar, a,
                                            dtype, lda, x, dtype, incx, scalar, y, dtype, incy));
  }
}

bool run_tensors(std::string_view input) {
  Choices choices(input);
  DryRun dry(choices.byte(), input);
  const uint8_t way = choices.byte() % 8;
  const int32_t dtype = choices.one_in(2) ? choices.byte() % kDTypes : choices.byte() % 4;
  Sizes sizes{};
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = i < 3 || choices.one_in(4) ? choices.size() : 1 + choices.byte() % 2;
  return (way < 5   ? run_expression
          : way < 7 ? run_gemm
                    : run_vector_routine)(choices, dry, sizes, dtype);
}

std::string sample_tensors(std::mt19937& random) {
  std::string input(192, '\0');
  std::ranges::generate(input, [&] { return static_cast<char>(random()); });
  return input;
}

}  // namespace

const Target kTensors{run_tensors, sample_tensors};

}  // namespace ocblas::fuzz
