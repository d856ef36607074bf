#include "cublas/lt/descriptors.hpp"

#include <new>

#include "cublas/lt/attributes.hpp"

namespace ocblas::cublas {
namespace {

// NOLINTBEGIN(bugprone-sizeof-expression): some members are pointers
constexpr std::array kLayoutAttributes{
    OCBLAS_ATTRIBUTE(0, Layout, type),         OCBLAS_ATTRIBUTE(1, Layout, order),
    OCBLAS_ATTRIBUTE(2, Layout, rows),         OCBLAS_ATTRIBUTE(3, Layout, cols),
    OCBLAS_ATTRIBUTE(4, Layout, leading),      OCBLAS_ATTRIBUTE(5, Layout, batch),
    OCBLAS_ATTRIBUTE(6, Layout, batch_stride), OCBLAS_ATTRIBUTE(7, Layout, plane_offset),
    OCBLAS_ATTRIBUTE(8, Layout, batch_mode)};

constexpr std::array kMatmulAttributes{OCBLAS_ATTRIBUTE(0, Matmul, compute_type),
                                       OCBLAS_ATTRIBUTE(1, Matmul, scale_type),
                                       OCBLAS_ATTRIBUTE(2, Matmul, scalar_mode),
                                       OCBLAS_ATTRIBUTE(3, Matmul, opa),
                                       OCBLAS_ATTRIBUTE(4, Matmul, opb),
                                       OCBLAS_ATTRIBUTE(5, Matmul, opc),
                                       OCBLAS_ATTRIBUTE(6, Matmul, fill_mode),
                                       OCBLAS_ATTRIBUTE(7, Matmul, epilogue),
                                       OCBLAS_ATTRIBUTE(8, Matmul, bias),
                                       OCBLAS_ATTRIBUTE(10, Matmul, bias_batch_stride),
                                       OCBLAS_ATTRIBUTE(11, Matmul, aux),
                                       OCBLAS_ATTRIBUTE(12, Matmul, aux_leading),
                                       OCBLAS_ATTRIBUTE(13, Matmul, aux_batch_stride),
                                       OCBLAS_ATTRIBUTE(14, Matmul, alpha_batch_stride),
                                       OCBLAS_ATTRIBUTE(15, Matmul, multiprocessors),
                                       OCBLAS_ATTRIBUTE(16, Matmul, undocumented),
                                       OCBLAS_ELEMENT(17, Matmul, scales, 0),
                                       OCBLAS_ELEMENT(18, Matmul, scales, 1),
                                       OCBLAS_ELEMENT(19, Matmul, scales, 2),
                                       OCBLAS_ELEMENT(20, Matmul, scales, 3),
                                       OCBLAS_ELEMENT(21, Matmul, scales, 4),
                                       OCBLAS_ATTRIBUTE(22, Matmul, aux_type),
                                       OCBLAS_ELEMENT(23, Matmul, scales, 5),
                                       OCBLAS_ELEMENT(24, Matmul, scales, 6),
                                       OCBLAS_ATTRIBUTE(25, Matmul, accumulates_fast),
                                       OCBLAS_ATTRIBUTE(26, Matmul, bias_type),
                                       OCBLAS_ELEMENT(27, Matmul, chunks, 0),
                                       OCBLAS_ELEMENT(28, Matmul, chunks, 1),
                                       OCBLAS_ELEMENT(29, Matmul, counters, 0),
                                       OCBLAS_ELEMENT(30, Matmul, counters, 1),
                                       OCBLAS_ELEMENT(31, Matmul, scale_modes, 0),
                                       OCBLAS_ELEMENT(32, Matmul, scale_modes, 1),
                                       OCBLAS_ELEMENT(33, Matmul, scale_modes, 2),
                                       OCBLAS_ELEMENT(34, Matmul, scale_modes, 3),
                                       OCBLAS_ELEMENT(35, Matmul, scale_modes, 4),
                                       OCBLAS_ELEMENT(36, Matmul, scales, 7),
                                       OCBLAS_ELEMENT(37, Matmul, scale_modes, 5),
                                       OCBLAS_ATTRIBUTE(38, Matmul, emulation)};

constexpr std::array kTransformAttributes{
    OCBLAS_ATTRIBUTE(0, Transform, scale_type), OCBLAS_ATTRIBUTE(1, Transform, scalar_mode),
    OCBLAS_ATTRIBUTE(2, Transform, opa), OCBLAS_ATTRIBUTE(3, Transform, opb)};

constexpr std::array kEmulationAttributes{OCBLAS_ATTRIBUTE(0, Emulation, strategy),
                                          OCBLAS_ATTRIBUTE(1, Emulation, special_values),
                                          OCBLAS_ATTRIBUTE(2, Emulation, mantissa_control),
                                          OCBLAS_ATTRIBUTE(3, Emulation, max_mantissa_bits),
                                          OCBLAS_ATTRIBUTE(4, Emulation, mantissa_bit_offset),
                                          OCBLAS_ATTRIBUTE(5, Emulation, mantissa_bits)};

constexpr std::array kPreferenceAttributes{OCBLAS_ATTRIBUTE(0, Preference, search_mode),
                                           OCBLAS_ATTRIBUTE(1, Preference, max_workspace_bytes),
                                           OCBLAS_ATTRIBUTE(3, Preference, reduction_schemes),
                                           OCBLAS_ELEMENT(5, Preference, alignments, 0),
                                           OCBLAS_ELEMENT(6, Preference, alignments, 1),
                                           OCBLAS_ELEMENT(7, Preference, alignments, 2),
                                           OCBLAS_ELEMENT(8, Preference, alignments, 3),
                                           OCBLAS_ATTRIBUTE(9, Preference, max_waves),
                                           OCBLAS_ATTRIBUTE(12, Preference, allowed_methods)};
// NOLINTEND(bugprone-sizeof-expression)

/// Programs copy a descriptor by the size in NVIDIA's header, so it gets all of that.
template <class Descriptor>
Status create(const char* function, Descriptor** result, const Descriptor& value) {
  return guarded(function, [&] {
    Descriptor*& made = required(result, "the result");
    made = new (operator new(Descriptor::kRoom)) Descriptor(value);
  });
}

template <class Descriptor>
Status initialize(const char* function, Descriptor* place, size_t bytes, const Descriptor& value) {
  static_assert(sizeof(Descriptor) <= Descriptor::kRoom);
  return guarded(function, [&] {
    if (bytes < sizeof(Descriptor))
      throw Refusal(Status::alloc_failed, "the descriptor's memory is too small");
    required(place, "the descriptor") = value;
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define UNWRAPPED(...) __VA_ARGS__
/// The further arguments are the parameters from which `members` makes one.
#define DESCRIPTOR(name, Type, members, ...) \
  OCBLAS_CUBLAS_EXPORT Status cublasLt##name##Create(Type** result __VA_OPT__(,) __VA_ARGS__) { \
    return create(__func__, result, Type{UNWRAPPED members}); \
  } \
  OCBLAS_CUBLAS_EXPORT Status cublasLt##name##Init_internal(Type* place, size_t bytes __VA_OPT__(,) __VA_ARGS__) { \
    return initialize(__func__, place, bytes, Type{UNWRAPPED members}); \
  } \
  OCBLAS_CUBLAS_EXPORT Status cublasLt##name##Destroy(Type* descriptor) { \
    return guarded(__func__, [&] { operator delete(descriptor); }); \
  } \
  OCBLAS_ACCESSORS(name, Type, k##Type##Attributes)
// NOLINTEND(bugprone-macro-parentheses)

DESCRIPTOR(MatrixLayout, Layout, (.type = type, .rows = rows, .cols = cols, .leading = leading), DataType type, uint64_t rows, uint64_t cols, int64_t leading)
DESCRIPTOR(MatmulDesc, Matmul, (.compute_type = compute_type, .scale_type = scale_type), ComputeType compute_type, DataType scale_type)
DESCRIPTOR(MatrixTransformDesc, Transform, (.scale_type = scale_type), DataType scale_type)
DESCRIPTOR(EmulationDesc, Emulation, (),)
DESCRIPTOR(MatmulPreference, Preference, (),)
// clang-format on

}  // namespace ocblas::cublas
