#pragma once

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/parameters.hpp"

/// These kernels have one thread, and construct rotations whose numbers are in device memory.
namespace ocblas::templates::givens {

enum class Routine : uint8_t { rotg, rotmg };

struct Spec {
  /// No other family's cache key starts with this value.
  uint64_t family = ~uint64_t{0};
  uint32_t sm;
  Routine routine;
  DType dtype;
  uint16_t unused = 0;
};

template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    constexpr std::array kPlain{"a", "b", "c", "s"};
    constexpr std::array kModified{"d1", "d2", "x1", "y1", "h"};
    const auto names =
        spec.routine == Routine::rotg ? std::span<const char* const>(kPlain) : kModified;
    for (size_t i = 0; i < names.size(); ++i) side.word(names[i], ptxgen::Type::u64, pointers[i]);
  }

  /// These are the routine's pointers, in their order.
  std::array<typename Side::Word, 5> pointers;
};

ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::givens
