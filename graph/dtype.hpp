#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ptxgen/enum_set.hpp"
#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/ir/type.hpp"

/// This file holds the table of element types. Other code asks the table about a type's properties.
namespace ocblas::graph {

/// The values are those of ocblas_dtype_t.
enum class DType : uint8_t {
  f32,
  f64,
  f16,
  bf16,
  i32,
  i64,
  i8,
  u8,
  boolean,
  cf32,
  cf64,
  e4m3,
  e5m2,
  i4,
  u4
};

enum class DTypeKind : uint8_t { floating, signed_integer, unsigned_integer, boolean, complex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int bits;
  /// A kernel holds an element, or each part of a complex one, in a register of this type.
  ptxgen::Type carried;
  /// A float has the layout of IEEE 754, with this many bits after the point.
  int fraction_bits = 0;
  /// The factors of a product are converted to f32 first if the tensor cores have no such type.
  std::optional<ptxgen::MmaType> mma_type{};
  /// If not, a float's last binade holds numbers, and only its last element is NaN.
  bool has_infinity = true;

  constexpr int exponent_bits() const { return bits - 1 - fraction_bits; }
  /// Returns true if the register has more bits than the element.
  constexpr bool is_narrow() const { return bits < bits_of(carried); }
};

// clang-format off
inline constexpr auto kDTypes = [] {
  using enum DTypeKind;
  using ptxgen::MmaType;
  using ptxgen::Type;
  return std::to_array<DTypeInfo>({
      {DType::f32,     "f32",  floating,         32, Type::f32, 23, MmaType::tf32},
      {DType::f64,     "f64",  floating,         64, Type::f64, 52, MmaType::f64},
      {DType::f16,     "f16",  floating,         16, Type::f32, 10, MmaType::f16},
      {DType::bf16,    "bf16", floating,         16, Type::f32, 7,  MmaType::bf16},
      {DType::i32,     "i32",  signed_integer,   32, Type::s32},
      {DType::i64,     "i64",  signed_integer,   64, Type::s64},
      {DType::i8,      "i8",   signed_integer,   8,  Type::s32, 0,  MmaType::s8},
      {DType::u8,      "u8",   unsigned_integer, 8,  Type::s32, 0,  MmaType::u8},
      {DType::boolean, "bool", boolean,          8,  Type::pred},
      {DType::cf32,    "cf32", complex,          64, Type::f32, 23},
      {DType::cf64,    "cf64", complex,         128, Type::f64, 52, MmaType::f64},
      {DType::e4m3,    "e4m3", floating,         8,  Type::f32, 3,  MmaType::e4m3, false},
      {DType::e5m2,    "e5m2", floating,         8,  Type::f32, 2,  MmaType::e5m2},
      {DType::i4,      "i4",   signed_integer,   4,  Type::s32},
      {DType::u4,      "u4",   unsigned_integer, 4,  Type::s32},
  });
}();
// clang-format on

constexpr const DTypeInfo& info_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info_of(dtype).name; }
/// Plans and kernels give each half of a byte its own address, which is twice the byte's or one
/// more. So a 4-bit element counts as one byte here, and lies in vectors as a byte would.
constexpr int bytes_of(DType dtype) { return (info_of(dtype).bits + 7) >> 3; }
constexpr bool is_nibble(DType dtype) { return info_of(dtype).bits == 4; }
/// Returns how many elements so many bytes of memory hold.
constexpr uint64_t elements_in(uint64_t bytes, DType dtype) {
  return is_nibble(dtype) ? 2 * std::min(bytes, UINT64_MAX / 2)
                          : bytes / static_cast<uint64_t>(bytes_of(dtype));
}
constexpr ptxgen::Type carried_type(DType dtype) { return info_of(dtype).carried; }

static_assert(std::ranges::all_of(kDTypes,
                                  [](const DTypeInfo& info) {
                                    return &info == &info_of(info.dtype) &&
                                           (info.bits % 8 == 0 || info.bits == 4);
                                  }),
              "the rows must follow the enum, and an element is whole bytes or half of one");

using DTypeSet = EnumSet<DType>;

template <class Predicate>
constexpr DTypeSet dtypes_where(Predicate holds) {
  DTypeSet dtypes{};
  for (const DTypeInfo& info : kDTypes) {
    if (holds(info)) dtypes = dtypes | DTypeSet{info.dtype};
  }
  return dtypes;
}

inline constexpr DTypeSet kFloatTypes =
    dtypes_where([](const DTypeInfo& info) { return info.kind == DTypeKind::floating; });
inline constexpr DTypeSet kIntegerTypes = dtypes_where([](const DTypeInfo& info) {
  return info.kind == DTypeKind::signed_integer || info.kind == DTypeKind::unsigned_integer;
});
inline constexpr DTypeSet kNumberTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kComplexTypes =
    dtypes_where([](const DTypeInfo& info) { return info.kind == DTypeKind::complex; });
inline constexpr DTypeSet kRealTypes = kNumberTypes | DTypeSet{DType::boolean};
inline constexpr DTypeSet kEveryType = kRealTypes | kComplexTypes;
/// These floats are only stored. Their arithmetic is done in f32.
inline constexpr DTypeSet kNarrowFloatTypes = dtypes_where(
    [](const DTypeInfo& info) { return kFloatTypes.has(info.dtype) && info.is_narrow(); });
inline constexpr DTypeSet kNarrowIntegerTypes = dtypes_where(
    [](const DTypeInfo& info) { return kIntegerTypes.has(info.dtype) && info.is_narrow(); });

/// A cast to one of these saturates. Alone, they give results in f32.
inline constexpr DTypeSet kFp8Types = dtypes_where(
    [](const DTypeInfo& info) { return kFloatTypes.has(info.dtype) && info.bits == 8; });
/// These are only read, and their values are i8.
inline constexpr DTypeSet kNibbleTypes =
    dtypes_where([](const DTypeInfo& info) { return is_nibble(info.dtype); });
/// No operation but a cast gives one of these.
inline constexpr DTypeSet kQuantizedTypes = kFp8Types | kNibbleTypes;

/// Returns a list such as "f32, f64".
inline std::string names_of(DTypeSet dtypes) {
  std::string text;
  for (const DTypeInfo& info : kDTypes) {
    if (dtypes.has(info.dtype)) text.append(text.empty() ? "" : ", ").append(info.name);
  }
  return text;
}

/// Returns the type that arithmetic on such elements is done in.
constexpr DType computed_dtype(DType dtype) {
  return kNarrowFloatTypes.has(dtype) ? DType::f32 : is_nibble(dtype) ? DType::i8 : dtype;
}

constexpr bool is_complex(DType dtype) { return kComplexTypes.has(dtype); }

/// Returns the type of a complex number's parts. Any other type is its own.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return std::ranges::find(kDTypes, carried_type(dtype), &DTypeInfo::carried)->dtype;
}

/// Returns the narrowest complex type whose parts hold a float type.
constexpr DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == DType::f64 ? DType::cf64 : DType::cf32;
}

/// No cast drops an imaginary part.
constexpr bool can_cast(DType from, DType to) { return is_complex(to) || !is_complex(from); }

/// Returns the binary digits of a type's precision, which leave out its sign.
constexpr int digits_of(DType dtype) {
  const DTypeInfo& info = info_of(dtype);
  switch (info.kind) {
    case DTypeKind::complex:
    case DTypeKind::floating: return info.fraction_bits + 1;
    case DTypeKind::signed_integer: return info.bits - 1;
    case DTypeKind::unsigned_integer: return info.bits;
    case DTypeKind::boolean: break;
  }
  return 1;
}

/// Returns the greatest number of a narrow float type.
constexpr double greatest_of(DType narrow) {
  const DTypeInfo& info = info_of(narrow);
  double greatest = 2 - (info.has_infinity ? 1.0 : 2.0) / (1 << info.fraction_bits);
  for (int exponent = info.has_infinity ? 1 : 0; exponent < 1 << (info.exponent_bits() - 1);
       ++exponent)
    greatest *= 2;
  return greatest;
}

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};

constexpr IntegerRange range_of(DType integer) {
  const auto highest = static_cast<int64_t>(~uint64_t{0} >> (64 - digits_of(integer)));
  return {info_of(integer).kind == DTypeKind::signed_integer ? -highest - 1 : 0, highest};
}

/// Returns true if `wide` has every value of `narrow`. Both are floats, or neither is.
constexpr bool holds_all_of(DType wide, DType narrow) {
  if (digits_of(wide) < digits_of(narrow)) return false;
  if (kFloatTypes.has(wide))
    return info_of(wide).exponent_bits() >= info_of(narrow).exponent_bits();
  return range_of(wide).lowest <= range_of(narrow).lowest;
}

}  // namespace ocblas::graph
