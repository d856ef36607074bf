// An input is a byte for the hardware, a byte for the sizes, and the text. A name says what it is
// bound to, so that a change of text is a change of arguments too:
//   its first letter gives the shape, or a scalar or a temporary;
//   its last digit gives the type;
//   names that begin with the same two characters share their memory.

#include <bit>
#include <vector>

#include "compiler/frontend/ast.hpp"
#include "fuzz/dry_run.hpp"
#include "fuzz/targets.hpp"

namespace ocblas::fuzz {
namespace {

ocblas_tensor_t tensor_named(const std::string& name, uint8_t choice) {
  // These are indices into `sizes`, from 'a' on.
  constexpr auto kShapes = std::to_array<std::string_view>(
      {"12", "12", "22", "22", "2", "10", "", "312", "1", "21", "322", "42", "30303012"});
  constexpr std::array<int64_t, 8> kSizes{8, 3, 64, 1, 257, 4096, 40, 1 << 20};
  const std::array<int64_t, 5> sizes{1, kSizes[choice % 8], kSizes[choice / 8 % 8], 2, 0};
  const auto first = static_cast<uint8_t>(name[0] - 'a');
  const std::string_view shape = kShapes[first % kShapes.size()];
  const uint64_t place = first * 256U + static_cast<uint8_t>(name[1]);
  const bool has_type = name.back() >= '0' && name.back() <= '8';
  ocblas_tensor_t tensor{};
  tensor.data = std::bit_cast<void*>(kVast.start + (place << 46));
  tensor.dtype = has_type ? name.back() - '0' : choice / 64;
  tensor.rank = static_cast<int32_t>(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= tensor.shape[axis]) {
    tensor.shape[axis] = sizes[static_cast<size_t>(shape[axis] - '0')];
    tensor.strides[axis] = stride;
  }
  return tensor;
}

bool run_text(std::string_view input) {
  if (input.size() < 2) return false;
  DryRun dry(static_cast<uint8_t>(input[0]), input);
  const std::string text(input.substr(2, input.find('\0', 2) - 2));
  ocblas_expr_t made = nullptr;
  dry.was_planned(ocblas_expr_create(text.c_str(), &made));
  const Expression expression(made, ocblas_expr_destroy);
  if (!expression) return false;

  const compiler::Ast program = compiler::parse(text);
  std::vector<ocblas_tensor_t> tensors;
  tensors.reserve(program.variables.size());
  std::vector<ocblas_arg_t> args;
  for (const compiler::Variable& variable : program.variables) {
    constexpr std::array<int64_t, 6> kWholes{2, 0, -1, 300, INT64_MAX, INT64_MIN};
    constexpr std::array<double, 6> kReals{0.5, -0.0, 3, 1e300, -HUGE_VAL, NAN};
    const char* name = variable.name.c_str();
    const size_t which = static_cast<uint8_t>(name[1]) % 6;
    if (name[0] == 'n') {
      args.push_back(OCBLAS_INTEGER(name, kWholes[which]));
    } else if (name[0] == 's') {
      args.push_back(OCBLAS_REAL(name, kReals[which]));
    } else if (name[0] != 't') {
      tensors.push_back(tensor_named(variable.name, static_cast<uint8_t>(input[1])));
      args.push_back(OCBLAS_TENSOR(name, &tensors.back()));
    }
  }
  return dry.was_planned(
      ocblas_expr_prepare(dry.handle(), made, static_cast<int>(args.size()), args.data()));
}

/// Fills each '$' of a form with a term, and each '%' with a digit.
std::string expand(std::mt19937& random, std::string_view form, int depth) {
  // clang-format off
  static const std::vector<std::string_view> kLeaves{
      "a", "a", "b", "a%", "b%", "ax%", "e", "e%", "f", "g%", "h", "l", "s", "s%", "n", "n%", "%", "-%.5e-%",
      "1e%%%", "9223372036854775807", "1_000", "pi", "inf", "nan", "(a @ c)", "(a @ d)", "(b% @ c%)"};
  static const std::vector<std::string_view> kForms{
      "$ + $", "$ - $", "$ * $", "($) / $", "($) ** $", "-$", "($ < $ <= $)", "($ == $)", "($ and $)",
      "($ or not $)", "($) @ c", "(a + $) @ d", "(a * $) @ k", "(i @ (a + $))", "((a - $) @ e + g)",
      "sum($)", "sum(a * $, axis=-1)", "mean($, axis=0)", "var(b + $, axis=-2)", "max($)", "min($, axis=%)",
      "argmax(a + $, axis=1)", "argmin($)", "softmax(a + $)", "log_softmax($)", "rms_norm(a * $, e, s)",
      "layer_norm(b + $, $, e, 1e-5)", "f16($)", "bf16($)", "f64($)", "i8($)", "u8($)", "i64($)", "bool($)",
      "(a + $)[::-1]", "(a * $)[i64($)]", "(b + $)[n%:%, None][:, 0]", "(a - $).T.T", "($)[..., None][..., -1]", "(a + $)[:, i32(e)]",
      "reshape(reshape(a + $, -1, n), a.shape[0], -1)", "concat(a[:n%], (a + $)[n%:])", "arange(a.shape[-1])",
      "uniform(n%, i32($))", "any($)", "logsumexp(a + $, axis=(0, 1))", "transpose(c + $, -1, n)[0]",
      "cumsum(a + $, axis=-1)", "cumsum($)[n%]", "topk(a * $, n%)[..., :1]", "argtopk(a - $, %)[..., :1]", "e4m3($)", "e5m2($)", "u4($)",
      "a.view(u4)[..., ::%][..., :1]", "a%[n%:].view(e4m3)[..., :1]", "($).view(i32)", "(f16(a) @ (f16(c) * $))", "(i8(a + $) @ u8(c))", "(e4m3(a) @ e5m2(c - $))",
      "(softmax(where($, a @ c.T * $, -inf)) @ d)", "(softmax(f16(h) @ f16(k) + where(arange(e.shape[0]) < $, 0, -inf)) @ f16(d + $))",
      "(softmax((a% @ c%[i32(e)].T) * $) @ d%[i32(e + $)])", "(softmax(a @ c) @ d + logsumexp(a @ c, axis=-1, keepdims=True) * $)"};
  // clang-format on
  std::string text;
  for (const char character : form) {
    if (character != '$') {
      text += character == '%' ? static_cast<char>('0' + random() % 9) : character;
    } else if (depth == 0 || random() % 4 == 0) {
      text += expand(random, kLeaves[random() % kLeaves.size()], 0);
    } else if (random() % 4 != 0) {
      text += expand(random, kForms[random() % kForms.size()], depth - 1);
    } else {
      const auto operations = graph::all_operations();
      const graph::Operation& operation = operations[random() % operations.size()];
      std::string call = std::string(operation.name) + "($";
      for (size_t i = 1; i < operation.arrays.size() + operation.scalars.size(); ++i) call += ", $";
      text += expand(random, call + ")", depth - 1);
    }
  }
  return text;
}

std::string sample_text(std::mt19937& random) {
  // clang-format off
  constexpr auto kPrograms = std::to_array<std::string_view>({
      "ay = $", "ay% = $", "hy = $", "my = $", "a += $", "t = $; ay = t * $", "ay = $ # note\nby /= ay + $",
      "t = $\nfy = sum(a * t, axis=-1); ay -= t / fy", "ax2 = $; ax3 *= $", "ay = $; gy = max(ay); hy = ay @ k + $",
      "a[i32(g)] = $; by = a[::-1] + $", "t = a + $; t[::-1] *= $; ay[...] = t"});
  // clang-format on
  const std::string head{static_cast<char>(random()), static_cast<char>(random())};
  const std::string_view program = kPrograms[random() % kPrograms.size()];
  return head + expand(random, program, static_cast<int>(1 + random() % 3));
}

}  // namespace

const Target kText{run_text, sample_text};

}  // namespace ocblas::fuzz
