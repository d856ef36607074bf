// Lists the types that the IR's values can have.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ptxgen/enum_set.hpp"

namespace ocblas::ptxgen {

/// u8, u16, f16 and bf16 are only loaded, stored and converted; arithmetic is 32 or 64 bits wide.
enum class Type : uint8_t { pred, u8, u16, u32, s32, u64, s64, f16, bf16, f32, f64 };

using TypeSet = EnumSet<Type>;

inline constexpr TypeSet kSigned{Type::s32, Type::s64};
inline constexpr TypeSet kIntegers = kSigned | TypeSet{Type::u32, Type::u64};
inline constexpr TypeSet kNarrowIntegers{Type::u8, Type::u16};
inline constexpr TypeSet kFloats{Type::f32, Type::f64};
inline constexpr TypeSet kHalves{Type::f16, Type::bf16};
inline constexpr TypeSet kNumbers = kIntegers | kFloats;
inline constexpr TypeSet kStorable = kNumbers | kNarrowIntegers | kHalves;

inline constexpr std::array kAllTypes{Type::pred, Type::u8,  Type::u16, Type::u32,
                                      Type::s32,  Type::u64, Type::s64, Type::f16,
                                      Type::bf16, Type::f32, Type::f64};

constexpr std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, kAllTypes.size()> kNames{
      "pred", "u8", "u16", "u32", "s32", "u64", "s64", "f16", "bf16", "f32", "f64"};
  return kNames[static_cast<size_t>(type)];
}

constexpr int bits_of(Type type) {
  constexpr std::array<int, kAllTypes.size()> kBits{1, 8, 16, 32, 32, 64, 64, 16, 16, 32, 64};
  return kBits[static_cast<size_t>(type)];
}

constexpr int bytes_of(Type type) { return bits_of(type) / 8; }

/// Returns a mask of ones that is as wide as the type.
constexpr uint64_t mask_of(Type type) { return ~uint64_t{0} >> (64 - bits_of(type)); }

}  // namespace ocblas::ptxgen
