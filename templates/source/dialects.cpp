// This file defines the dialects: CUDA, HIP, OpenCL, WGSL and Metal.

#include <stdexcept>

#include "ptxgen/text.hpp"
#include "templates/source/dialect.hpp"

namespace ocblas::templates::source {
namespace {

using P = Primitive;
using Kind = Parameter::Kind;
using Parameters = std::span<Parameter>;
using enum DType;

/// Returns the parameters, one on each line. Arrays become pointers into an address space.
std::string c_parameters(Parameters parameters, std::string_view space) {
  std::string text;
  for (Parameter& parameter : parameters) {
    if (parameter.is_array()) {
      parameter.type = format_text("{}{}{}*", space, parameter.kind == Kind::input ? "const " : "",
                                   parameter.type);
    }
    text += format_text("{}\n    {} {}", text.empty() ? "" : ",", parameter.type, parameter.name);
  }
  return text;
}

// CUDA

// __fmul_rn is never contracted with an addition.
constexpr auto kCudaSpellings = std::to_array<Spelling>({
    {P::mul, f32, f32, "__fmul_rn({}, {})"},
    {P::mul, f64, f64, "__dmul_rn({}, {})"},
    {P::cast, f16, f32, "ocblas_from_f16({})"},
    {P::cast, f32, f16, "ocblas_to_f16({})"},
    {P::less, i32, boolean, "ocblas_opaque({}) < ocblas_opaque({})"},
    {P::less, i64, boolean, "ocblas_opaque({}) < ocblas_opaque({})"},
    {P::less_equal, i32, boolean, "ocblas_opaque({}) <= ocblas_opaque({})"},
    {P::reinterpret, f32, i32, "__float_as_int({})"},
    {P::reinterpret, i32, f32, "__int_as_float({})"},
    {P::reinterpret, f64, i64, "__double_as_longlong({})"},
    {P::reinterpret, i64, f64, "__longlong_as_double({})"},
});

// NVRTC has no cuda_fp16.h. The guards let several kernels share a file.
constexpr auto kCudaPreludes = std::to_array<Prelude>({
    {"ocblas_opaque", R"(#ifndef OCBLAS_OPAQUE
#define OCBLAS_OPAQUE
// This keeps ptxas 12.6 to 13.0 from fusing two maxima on sm_90, where it loses a negation.
static __device__ inline int ocblas_opaque(int x) {
  asm("prmt.b32 %0, %0, 0, 0x3210;" : "+r"(x));
  return x;
}
// This keeps it from finding an abs, about whose range it is wrong.
static __device__ inline long long ocblas_opaque(long long x) {
  asm("{ .reg .b32 l, h; mov.b64 {l, h}, %0; prmt.b32 h, h, 0, 0x3210; mov.b64 %0, {l, h}; }" : "+l"(x));
  return x;
}
#endif
)"},
    {"ocblas_from_f16", R"(#ifndef OCBLAS_FROM_F16
#define OCBLAS_FROM_F16
static __device__ float ocblas_from_f16(unsigned short bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
#endif
)"},
    {"ocblas_to_f16", R"(#ifndef OCBLAS_TO_F16
#define OCBLAS_TO_F16
static __device__ unsigned short ocblas_to_f16(float x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif
)"},
});

std::string open_cuda(std::string_view entry, Parameters parameters) {
  return format_text(R"(extern "C" __global__ void {}({}) {{
  const long long first = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  for (long long i = first; i < n; i += (long long)gridDim.x * blockDim.x) {{
)",
                     entry, c_parameters(parameters, ""));
}

// HIP uses the compiler's builtins and ROCm's device library in place of the runtime's headers.

constexpr auto kHipPreludes = std::to_array<Prelude>({{"", "#pragma clang fp contract(off)\n"}});

std::string open_hip(std::string_view entry, Parameters parameters) {
  return format_text(R"(extern "C" __attribute__((global)) void {}({}) {{
  const long long block = __builtin_amdgcn_workgroup_id_x();
  const long long first =
      block * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
  for (long long i = first; i < n; i += (unsigned)__builtin_amdgcn_grid_size_x()) {{
)",
                     entry, c_parameters(parameters, ""));
}

// OpenCL

constexpr auto kOpenClSpellings = std::to_array<Spelling>({
    {P::cast, f16, f32, "ocblas_from_f16({})"},
    {P::cast, f32, f16, "ocblas_to_f16({})"},
});

// vload_half and vstore_half need no cl_khr_fp16.
constexpr auto kOpenClPreludes = std::to_array<Prelude>({
    {"", "#pragma OPENCL FP_CONTRACT OFF\n"},
    {"double", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", "cl_khr_fp64"},
    {"ocblas_from_f16", R"(#ifndef OCBLAS_FROM_F16
#define OCBLAS_FROM_F16
float ocblas_from_f16(ushort bits) { return vload_half(0, (const half*)&bits); }
#endif
)"},
    {"ocblas_to_f16", R"(#ifndef OCBLAS_TO_F16
#define OCBLAS_TO_F16
ushort ocblas_to_f16(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
#endif
)"},
});

std::string open_opencl(std::string_view entry, Parameters parameters) {
  return format_text(R"(__kernel void {}({}) {{
  for (long i = get_global_id(0); i < n; i += get_global_size(0)) {{
)",
                     entry, c_parameters(parameters, "__global "));
}

// WGSL

constexpr auto kWgslSpellings = std::to_array<Spelling>({
    {P::abs, f32, f32, "abs({})"},
    {P::round, f32, f32, "round({})"},
    {P::rsqrt, f32, f32, "inverseSqrt({})"},
    {P::fmod, f32, f32, "exact_fmod({}, {})"},
    {P::shift_left, i32, i32, "{} << u32({})"},
    {P::shift_right, i32, i32, "{} >> u32({})"},
    // Some compilers make `!=` false for NaN.
    {P::not_equal, f32, boolean, "!({} == {})"},
    // A call is no constant expression, so it may give an infinity or NaN.
    {P::reinterpret, i32, f32, "from_bits({})"},
});

// WGSL's pow takes only positive bases, and its tanh may overflow on the way.
constexpr std::array kWgslLacks{P::expm1, P::log1p, P::erf, P::erfc, P::tanh, P::pow};

constexpr auto kWgslPreludes = std::to_array<Prelude>({
    {"f16", "enable f16;\n", "shader-f16"},
    {"from_bits", "fn from_bits(bits: i32) -> f32 { return bitcast<f32>(bits); }\n"},
    // WGSL's own % rounds the quotient. This is long division of the significands, a bit at a time.
    {"exact_fmod", R"(fn exact_fmod(a: f32, b: f32) -> f32 {
  let x = bitcast<u32>(a) & 0x7fffffffu;
  let y = bitcast<u32>(b) & 0x7fffffffu;
  if (y == 0u || y > 0x7f800000u || x >= 0x7f800000u) { return bitcast<f32>(x | 0x7fc00000u); }
  if (x < y) { return a; }
  let high = max(x >> 23u, 1u) - 1u;
  var low = max(y >> 23u, 1u) - 1u;
  let divisor = y - (low << 23u);
  var rest = (x - (high << 23u)) % divisor;
  for (var bit = low; bit < high; bit++) { rest = (rest << 1u) % divisor; }
  for (; low > 0u && rest < 0x800000u; low--) { rest <<= 1u; }
  return bitcast<f32>((bitcast<u32>(a) ^ x) | (rest + (low << 23u)));
}
)"},
});

std::string open_wgsl(std::string_view entry, Parameters parameters) {
  std::string members;
  std::string arrays;
  int offset = 0;
  int binding = 0;
  for (Parameter& parameter : parameters) {
    if (parameter.is_array()) {
      parameter.type = format_text("array<{}>", parameter.type);
      parameter.binding = ++binding;
      arrays += format_text("@group(0) @binding({}) var<storage, {}> {}: {};\n", binding,
                            parameter.kind == Kind::input ? "read" : "read_write", parameter.name,
                            parameter.type);
    } else {
      parameter.binding = 0;
      parameter.offset = offset;
      offset += bytes_of(parameter.dtype);
      members += format_text("  {}: {},\n", parameter.name, parameter.type);
    }
  }
  return format_text(R"(struct Values {{
{0}}}

@group(0) @binding(0) var<uniform> values: Values;
{1}
@compute @workgroup_size({2})
fn {3}(
    @builtin(global_invocation_id) first: vec3<u32>,
    @builtin(num_workgroups) blocks: vec3<u32>) {{
  for (var i = first.x; i < u32(values.n); i += blocks.x * {2}u) {{
)",
                     members, arrays, kBlockThreads, entry);
}

// Metal

constexpr std::array kMetalLacks{P::expm1, P::log1p, P::erf, P::erfc};

constexpr auto kMetalPreludes = std::to_array<Prelude>({{"", R"(// Compile this with fast math off.
#include <metal_stdlib>
#pragma STDC FP_CONTRACT OFF
)"}});

std::string open_metal(std::string_view entry, Parameters parameters) {
  constexpr size_t kBuffers = 31;
  if (parameters.size() > kBuffers) {
    throw std::invalid_argument(
        format_text("metal has {} buffer indices, and the count, scalars and arrays need {}",
                    kBuffers, parameters.size()));
  }
  std::string text;
  int binding = 0;
  for (Parameter& parameter : parameters) {
    const std::string_view space = parameter.kind == Kind::input    ? "device const"
                                   : parameter.kind == Kind::output ? "device"
                                                                    : "constant";
    parameter.type =
        format_text("{} {}{}", space, parameter.type, parameter.is_array() ? '*' : '&');
    parameter.binding = binding;
    text += format_text("    {} {} [[buffer({})]],\n", parameter.type, parameter.name, binding++);
  }
  return format_text(R"(kernel void {}(
{}    uint first [[thread_position_in_grid]],
    uint threads [[threads_per_grid]]) {{
  for (long i = first; i < n; i += threads) {{
)",
                     entry, text);
}

// clang-format off
constexpr auto kDialects = std::to_array<Dialect>({
    {.name = "cuda", .extension = "cu",
     .types = {"float", "double", "unsigned short", "unsigned short", "int", "long long", "signed char", "unsigned char", "unsigned char"},
     .u32 = "unsigned", .u64 = "unsigned long long", .i64_suffix = "LL",
     .f32_function = "{}f",
     .spellings = kCudaSpellings, .preludes = kCudaPreludes, .open = open_cuda},
    {.name = "hip", .extension = "hip",
     .types = {"float", "double", "_Float16", "unsigned short", "int", "long long", "signed char", "unsigned char", "unsigned char"},
     .u32 = "unsigned", .u64 = "unsigned long long", .i64_suffix = "LL",
     .reinterpretation = "__builtin_bit_cast({}, {})",
     .f32_function = "__ocml_{}_f32", .f64_function = "__ocml_{}_f64",
     .function_declaration = "extern \"C\" __attribute__((device)) {} {}({});\n",
     .preludes = kHipPreludes, .open = open_hip},
    {.name = "opencl", .extension = "cl",
     .types = {"float", "double", "ushort", "ushort", "int", "long", "char", "uchar", "uchar"},
     .u32 = "uint", .u64 = "ulong", .i64_suffix = "L",
     .reinterpretation = "as_{}({})",
     .spellings = kOpenClSpellings, .preludes = kOpenClPreludes, .open = open_opencl},
    {.name = "wgsl", .extension = "wgsl",
     .types = {"f32", "", "f16", "", "i32"},
     .i32_suffix = "i",
     .definition = "let {1}: {0} = {2};", .conversion = "{0}({1})", .choice = "select({1}, {0}, {2})",
     .scalar = "values.{}", .reinterpretation = "bitcast<{}>({})",
     .spellings = kWgslSpellings, .lacking = kWgslLacks, .preludes = kWgslPreludes, .open = open_wgsl},
    {.name = "metal", .extension = "metal",
     .types = {"float", "", "half", "ushort", "int", "long", "char", "uchar", "uchar"},
     .u32 = "uint", .u64 = "ulong", .i64_suffix = "L",
     .reinterpretation = "as_type<{}>({})", .f32_function = "metal::{}",
     .lacking = kMetalLacks, .preludes = kMetalPreludes, .open = open_metal},
});
// clang-format on

}  // namespace

std::span<const Dialect> all_dialects() { return kDialects; }

}  // namespace ocblas::templates::source
