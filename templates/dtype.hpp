#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "ptxgen/enum_set.hpp"
#include "ptxgen/ir/type.hpp"

namespace ocblas::templates {

/// How an array's elements are stored. Numbered as ocblas_dtype_t.
enum class DType : uint8_t { f32, f64, f16, bf16, i32, i64, i8, u8, boolean };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  int bytes;
  ptxgen::Type carried;  ///< what a kernel holds such an element in
};

inline constexpr std::array<DTypeInfo, 9> kDTypes{{
    {DType::f32, "f32", 4, ptxgen::Type::f32},
    {DType::f64, "f64", 8, ptxgen::Type::f64},
    {DType::f16, "f16", 2, ptxgen::Type::f32},
    {DType::bf16, "bf16", 2, ptxgen::Type::f32},
    {DType::i32, "i32", 4, ptxgen::Type::s32},
    {DType::i64, "i64", 8, ptxgen::Type::s64},
    {DType::i8, "i8", 1, ptxgen::Type::s32},
    {DType::u8, "u8", 1, ptxgen::Type::s32},
    {DType::boolean, "bool", 1, ptxgen::Type::pred},
}};

constexpr const DTypeInfo& info_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info_of(dtype).name; }
constexpr int bytes_of(DType dtype) { return info_of(dtype).bytes; }
constexpr ptxgen::Type carried_type(DType dtype) { return info_of(dtype).carried; }

using DTypeSet = EnumSet<DType>;

/// "f32, f64"
inline std::string names_of(DTypeSet dtypes) {
  std::string text;
  for (const DTypeInfo& info : kDTypes) {
    if (dtypes.has(info.dtype)) text.append(text.empty() ? "" : ", ").append(info.name);
  }
  return text;
}

inline constexpr DTypeSet kHalfTypes{DType::f16, DType::bf16};
inline constexpr DTypeSet kFloatTypes{DType::f32, DType::f64, DType::f16, DType::bf16};
inline constexpr DTypeSet kIntegerTypes{DType::i32, DType::i64, DType::i8, DType::u8};
inline constexpr DTypeSet kNumberTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kEveryType = kNumberTypes | DTypeSet{DType::boolean};

/// The type that arithmetic on such elements is done in.
constexpr DType computed_dtype(DType dtype) { return kHalfTypes.has(dtype) ? DType::f32 : dtype; }

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};

constexpr IntegerRange range_of(DType integer) {
  if (integer == DType::u8) return {0, 255};
  const auto highest = static_cast<int64_t>(~uint64_t{0} >> (65 - 8 * bytes_of(integer)));
  return {-highest - 1, highest};
}

}  // namespace ocblas::templates
