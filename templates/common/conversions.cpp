#include "templates/common/conversions.hpp"

#include <algorithm>

#include "ptxgen/math/fp8.hpp"
#include "ptxgen/math/half.hpp"

namespace ocblas::templates {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Span = std::span<const Value>;

Value unpack_word(DType dtype, Span words, size_t i) {
  return bitcast(carried_type(dtype), words[i]);
}

void pack_words(Span values, Values& words) {
  for (const Value value : values) words.push_back(bitcast(Type::u32, value));
}

Value unpack_double_word(DType dtype, Span words, size_t i) {
  return bitcast(carried_type(dtype), join(words[2 * i], words[2 * i + 1]));
}

void pack_double_words(Span values, Values& words) {
  for (const Value value : values) {
    for (const Value word : split(bitcast(Type::u64, value))) words.push_back(word);
  }
}

template <Type kHalf>
Value unpack_half(DType /*dtype*/, Span words, size_t i) {
  return ptxgen::math::widen_pair(kHalf, words[i / 2])[i % 2];
}

template <Type kHalf>
void pack_halves(Span values, Values& words) {
  for (size_t i = 0; i < values.size(); i += 2) {
    const Value high = values[std::min(i + 1, values.size() - 1)];
    words.push_back(ptxgen::math::narrow_pair(kHalf, values[i], high));
  }
}

Value unpack_byte(DType dtype, Span words, size_t i) {
  // The other three bytes are the sign of this one, or come from the zero.
  const bool is_signed = info_of(dtype).kind == DTypeKind::signed_integer;
  const size_t selector = is_signed ? 0x8880 + 0x1111 * (i % 4) : 0x4440 + i % 4;
  const Value value = bitcast(Type::s32, permute(words[i / 4], 0, selector));
  return dtype == DType::boolean ? value != 0 : value;
}

void pack_bytes(Span values, Values& words) {
  for (size_t first = 0; first < values.size(); first += 4) {
    const auto bits = [&](size_t i) {
      const Value value = values[std::min(first + i, values.size() - 1)];
      if (value.type() != Type::pred) return bitcast(Type::u32, value);
      return select(value, value.builder().integer(Type::u32, 1), 0);
    };
    words.push_back(first + 1 == values.size() ? bits(0)
                                               : permute(permute(bits(0), bits(1), 0x40),
                                                         permute(bits(2), bits(3), 0x40), 0x5410));
  }
}

Value unpack_fp8(DType dtype, Span words, size_t i) {
  const Value halves =
      ptxgen::math::widen_fp8_pair(info_of(dtype).mma_type.value(), words[i / 4], i % 4 / 2);
  return ptxgen::math::widen_pair(Type::f16, halves)[i % 2];
}

template <ptxgen::MmaType kType>
void pack_fp8(Span values, Values& words) {
  const auto pair = [&](size_t i) {
    const size_t last = values.size() - 1;
    return ptxgen::math::narrow_fp8_pair(kType, values[std::min(i, last)],
                                         values[std::min(i + 1, last)]);
  };
  for (size_t i = 0; i < values.size(); i += 4) {
    const Value low = pair(i);
    words.push_back(join(low, i + 2 < values.size() ? pair(i + 2) : low));
  }
}

/// Each element has the low half of a byte, as load_words leaves it.
Value unpack_nibble(DType dtype, Span words, size_t i) {
  const Value word = bitcast(Type::s32, words[i / 4]);
  const size_t first = i % 4 * 8;
  return info_of(dtype).kind == DTypeKind::signed_integer ? word << (28 - first) >> 28
                                                          : word >> first & 15;
}

Value unpack_complex(DType dtype, Span words, size_t i) {
  const Values parts =
      unpack(real_dtype(dtype), 2, words.subspan(i * static_cast<size_t>(bytes_of(dtype) / 4)));
  return complex(parts[0], parts[1]);
}

template <auto kPackParts>
void pack_complex(Span values, Values& words) {
  for (const Value value : values) kPackParts(std::array{real(value), imag(value)}, words);
}

struct Conversion {
  DType dtype;
  /// This returns element `i` of the words, in the type that carries it.
  Value (*unpack)(DType dtype, Span words, size_t i);
  void (*pack)(Span values, Values& words);
};

constexpr auto kConversions = std::to_array<Conversion>({
    {DType::f32, unpack_word, pack_words},
    {DType::f64, unpack_double_word, pack_double_words},
    {DType::f16, unpack_half<Type::f16>, pack_halves<Type::f16>},
    {DType::bf16, unpack_half<Type::bf16>, pack_halves<Type::bf16>},
    {DType::i32, unpack_word, pack_words},
    {DType::i64, unpack_double_word, pack_double_words},
    {DType::i8, unpack_byte, pack_bytes},
    {DType::u8, unpack_byte, pack_bytes},
    {DType::boolean, unpack_byte, pack_bytes},
    {DType::cf32, unpack_complex, pack_complex<pack_words>},
    {DType::cf64, unpack_complex, pack_complex<pack_double_words>},
    {DType::e4m3, unpack_fp8, pack_fp8<ptxgen::MmaType::e4m3>},
    {DType::e5m2, unpack_fp8, pack_fp8<ptxgen::MmaType::e5m2>},
    {DType::i4, unpack_nibble, pack_bytes},
    {DType::u4, unpack_nibble, pack_bytes},
});
static_assert(std::ranges::equal(kConversions, kDTypes, {}, &Conversion::dtype, &DTypeInfo::dtype),
              "each type needs its conversions, in the order of the table of types");

}  // namespace

Values unpack(DType dtype, int count, Span words) {
  Values values;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i)
    values.push_back(kConversions[static_cast<size_t>(dtype)].unpack(dtype, words, i));
  return values;
}

Values pack(DType dtype, Span values) {
  Values words;
  kConversions[static_cast<size_t>(dtype)].pack(values, words);
  return words;
}

Values parts_of(Span elements) {
  Values parts;
  for (const Value x : elements) {
    parts.push_back(real(x));
    if (x.is_complex()) parts.push_back(imag(x));
  }
  return parts;
}

Values from_parts(DType dtype, Span parts) {
  if (!is_complex(dtype)) return {parts.begin(), parts.end()};
  Values elements;
  for (size_t i = 0; i < parts.size(); i += 2) elements.push_back(complex(parts[i], parts[i + 1]));
  return elements;
}

Value zero_of(ptxgen::Builder& builder, DType dtype) {
  const Value zero = builder.from_bits(carried_type(dtype), 0);
  return is_complex(dtype) ? complex(zero, zero) : zero;
}

Value reinterpret(DType from, DType to, Value value) {
  return unpack(to, 1, pack(from, {&value, 1}))[0];
}

}  // namespace ocblas::templates
