#include "driver/user_functions.hpp"

#include <array>

#include "driver/cuda/nvrtc.hpp"
#include "driver/error.hpp"
#include "ptxgen/print/cuda_printer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace {

using ptxgen::Type;

/// The GPU is not known yet. A recent one lets the text use recent intrinsics.
constexpr int kSm = 90;

constexpr std::array kResultTypes{Type::pred, Type::s32, Type::s64, Type::f32, Type::f64};
constexpr std::string_view kMarker = "// ocblas_result ";

/// `ocblas_code` is a place in kResultTypes.
constexpr std::string_view kClassifier = R"(
template <class ocblas_T> struct ocblas_returns_a_number {
  static constexpr int ocblas_code =
      ocblas_T(2) == ocblas_T(1) ? 0
      : ocblas_T(0.5) != ocblas_T(0) ? (sizeof(ocblas_T) <= 4 ? 3 : 4)
      : sizeof(ocblas_T) < 4 || (sizeof(ocblas_T) == 4 && ocblas_T(-1) < ocblas_T(0)) ? 1 : 2;
};
template <class ocblas_T> ocblas_returns_a_number<ocblas_T> ocblas_must_return_a_number(ocblas_T);
)";

std::string compile(const std::string& source) {
  return cuda::Nvrtc::open().compile(source, kSm, cuda::Nvrtc::Output::ptx);
}

}  // namespace

void check_compiles(const std::string& cuda_source) { compile(ptxgen::as_prefix(cuda_source)); }

Type result_type(const std::string& cuda_source, const std::string& function,
                 std::span<const Type> arguments, int line) {
  std::string values;
  for (const Type type : arguments) {
    values += format_text("{}({})0", values.empty() ? "" : ", ", cuda_name_of(type));
  }
  const std::string ptx = compile(format_text(
      "{}{}__global__ void ocblas_probe() {{\n#line {} \"expression\"\n"
      "using ocblas_R = decltype(ocblas_must_return_a_number(::{}({})));\n#line 1 \"ocblas\"\n"
      "asm volatile(\"{}%0\" :: \"n\"(ocblas_R::ocblas_code));\n}}\n",
      ptxgen::as_prefix(cuda_source), kClassifier, line, function, values, kMarker));
  const size_t marker = ptx.rfind(kMarker);
  if (marker == std::string::npos) {
    throw DeviceError(Failure::compile, format_text("cannot tell what {} returns", function));
  }
  return kResultTypes.at(static_cast<size_t>(ptx[marker + kMarker.size()] - '0'));
}

}  // namespace ocblas::driver
