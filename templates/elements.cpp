#include "templates/elements.hpp"

#include "ptxgen/math/half.hpp"

namespace ocblas::templates {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Values = std::vector<Value>;

constexpr int kWordBytes = 4;

Type half_type(DType dtype) { return dtype == DType::f16 ? Type::f16 : Type::bf16; }

Type narrow_type(int bytes) { return bytes == 1 ? Type::u8 : Type::u16; }

Value unpack_byte(DType dtype, Value word, size_t place) {
  // The other three bytes are the sign of this one, or come from the zero.
  const size_t selector = dtype == DType::i8 ? 0x8880 + 0x1111 * place : 0x4440 + place;
  const Value value = bitcast(Type::s32, permute(word, 0, selector));
  return dtype == DType::boolean ? value != 0 : value;
}

/// Up to four values' low bytes.
Value pack_bytes(std::span<const Value> values) {
  const auto bits = [&](size_t i) {
    const Value value = values[std::min(i, values.size() - 1)];
    if (value.type() != Type::pred) return bitcast(Type::u32, value);
    return select(value, value.builder().integer(Type::u32, 1), 0);
  };
  if (values.size() == 1) return bits(0);
  return permute(permute(bits(0), bits(1), 0x40), permute(bits(2), bits(3), 0x40), 0x5410);
}

Values pack(DType dtype, std::span<const Value> values) {
  Values words;
  if (bytes_of(dtype) == 1) {
    for (size_t i = 0; i < values.size(); i += 4) words.push_back(pack_bytes(values.subspan(i)));
    return words;
  }
  if (kHalfTypes.has(dtype)) {
    for (size_t i = 0; i < values.size(); i += 2) {
      const Value high = values[std::min(i + 1, values.size() - 1)];
      words.push_back(ptxgen::math::narrow_pair(half_type(dtype), values[i], high));
    }
    return words;
  }
  for (const Value value : values) {
    if (bytes_of(dtype) == 4) {
      words.push_back(bitcast(Type::u32, value));
    } else {
      for (const Value word : split(bitcast(Type::u64, value))) words.push_back(word);
    }
  }
  return words;
}

/// Drops `skip` bytes from the front of `words`, a power of two at a time: registers cannot be
/// indexed. `skip` is a multiple of `granule` and less than `limit`.
Values drop_front(Values words, Value skip, int granule, int limit) {
  for (int step = limit / 2; step >= std::max(granule, kWordBytes); step /= 2) {
    const Value taken = (skip & step) != 0;
    const auto distance = static_cast<size_t>(step / kWordBytes);
    for (size_t i = 0; i + distance < words.size(); ++i) {
      words[i] = select(taken, words[i + distance], words[i]);
    }
  }
  if (granule < kWordBytes) {
    const Value bits = skip << 3;
    for (size_t i = 0; i + 1 < words.size(); ++i)
      words[i] = funnel_shr(words[i], words[i + 1], bits);
  }
  return words;
}

}  // namespace

void wait_for_inputs(ptxgen::Builder& builder) {
  if (builder.target().has(ptxgen::kDependentLaunch)) builder.wait_for_previous_grid();
}

Values load_words(int bytes, Value address, Gate gate) {
  ptxgen::Builder& builder = address.builder();
  if (gate) {
    const Values zeros(static_cast<size_t>(std::max(bytes / kWordBytes, 1)),
                       builder.integer(Type::u32, 0));
    return builder.replace_if(*gate, zeros, [&] { return load_words(bytes, address); });
  }
  if (bytes >= kWordBytes) return builder.load(Type::u32, bytes / kWordBytes, address);
  return {convert(Type::u32, builder.load(narrow_type(bytes), 1, address)[0])};
}

void store_words(int bytes, Values words, Value address) {
  if (bytes < kWordBytes) words[0] = convert(narrow_type(bytes), words[0]);
  address.builder().store(address, words);
}

Values unpack(DType dtype, int count, std::span<const Value> words) {
  const Type carried = carried_type(dtype);
  Values values;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    if (bytes_of(dtype) == 8) {
      values.push_back(bitcast(carried, join(words[2 * i], words[2 * i + 1])));
    } else if (bytes_of(dtype) == 4) {
      values.push_back(bitcast(carried, words[i]));
    } else if (bytes_of(dtype) == 1) {
      values.push_back(unpack_byte(dtype, words[i / 4], i % 4));
    } else {
      values.push_back(ptxgen::math::widen_pair(half_type(dtype), words[i / 2])[i % 2]);
    }
  }
  return values;
}

Values load_elements(DType dtype, int count, Value address, Gate gate) {
  return unpack(dtype, count, load_words(count * bytes_of(dtype), address, gate));
}

Values load_shifted_elements(DType dtype, int count, Value address, Gate gate) {
  const int bytes = count * bytes_of(dtype);
  if (bytes < kWordBytes) {
    Values values;
    for (int i = 0; i < count; ++i)
      values.push_back(load_elements(dtype, 1, address + i * bytes_of(dtype), gate)[0]);
    return values;
  }
  // An aligned run is read twice. The one after it may be another thread's output.
  Values words = load_words(bytes, address & -bytes, gate);
  const Values next = load_words(bytes, (address + (bytes - 1)) & -bytes, gate);
  words.insert(words.end(), next.begin(), next.end());
  const Value skip = convert(Type::u32, address) & (bytes - 1);
  return unpack(dtype, count, drop_front(words, skip, bytes_of(dtype), bytes));
}

void store_elements(DType dtype, std::span<const Value> values, Value address) {
  store_words(static_cast<int>(values.size()) * bytes_of(dtype), pack(dtype, values), address);
}

Value reinterpret(DType from, DType to, Value value) {
  return unpack(to, 1, pack(from, {&value, 1}))[0];
}

}  // namespace ocblas::templates
