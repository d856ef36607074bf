// This file computes erf a = 1 - exp(-a (1 + P(a))), for all a with one polynomial from erf.sollya.
// As erf nears 1 the exponential hides ever more of P's error, so no second range is needed.

#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// The relative errors in erf are 2^-28.0, 2^-54.5 and 2^-19.8.
constexpr Coefficients kErfF32{0x1.06eba8p-3,   0x1.45f30ap-1,  0x1.a4f346p-4,   -0x1.3934bcp-6,
                               -0x1.0c61bap-12, 0x1.d8c102p-10, -0x1.860a94p-11, 0x1.6258e2p-13,
                               -0x1.6c3d98p-16, 0x1.49a286p-20};
constexpr Coefficients kErfF64{
    0x1.06eba8214db67p-3,   0x1.45f306dc9c8fdp-1,   0x1.a4f4e2a1a5ec7p-4,   -0x1.3966858f49e9p-6,
    -0x1.b6b6a8ebb7e2dp-13, 0x1.bca698040f771p-10,  -0x1.3566743b44f46p-11, 0x1.b2b1bf06b9daep-16,
    0x1.0e257637e511p-14,   -0x1.efd20211fee56p-16, 0x1.a545cfafa8ea6p-19,  0x1.a8f84b81d2cfbp-19,
    -0x1.153a64ad8b5cep-19, 0x1.3ca2b9dc6e38cp-21,  -0x1.7a8ad8378f15cp-26, -0x1.07400391fee0cp-24,
    0x1.1c0cae42bde7cp-25,  -0x1.64240a4256e03p-27, 0x1.38b27339183dp-29,   -0x1.8e98e47b80e86p-32,
    0x1.6c85c2c04e474p-35,  -0x1.c7abfa1f3e4bbp-39, 0x1.5d87a505ed299p-43,  -0x1.f0f8167531011p-49};
constexpr Coefficients kErfForHalf{0x1.06ec46p-3, 0x1.45eae4p-1, 0x1.a71dfap-4,
                                   -0x1.543f4p-6, 0x1.1a453p-9,  -0x1.24deecp-16};

}  // namespace

Value erf(Value x, Accuracy accuracy) {
  // Past this limit the result rounds to 1.
  const Value size = size_up_to(x, by_type(x, 4.0, 6.0));
  if (accuracy == Accuracy::half) {
    return copysign(expm1(-fma(size, polynomial(size, kErfForHalf), size), accuracy), x);
  }
  const Value curve = polynomial(size, by_type(x, kErfF32, kErfF64));
  const Value z = fma(size, curve, size);
  return copysign(expm1_of_negative(-Pair{z, fma(size, curve, size - z)}), x);
}

}  // namespace ocblas::ptxgen::math
