#include "templates/common/elements.hpp"

namespace ocblas::templates {
namespace {

using ptxgen::Type;
using ptxgen::Value;

constexpr int kWordBytes = 4;

Type narrow_type(int bytes) { return bytes == 1 ? Type::u8 : Type::u16; }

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

Value load_list_entry(Value list, Value index) {
  return index.builder().load(Type::u64, 1, list + convert(Type::u64, index) * 8)[0];
}

Value address_past(Value address, Value offset, DType dtype) {
  return bitcast(Type::u64, address) + bitcast(Type::u64, offset) * bytes_of(dtype);
}

Values load_words(int bytes, Value address, Predicate predicate) {
  ptxgen::Builder& builder = address.builder();
  if (predicate) {
    const Values zeros(static_cast<size_t>(std::max(bytes / kWordBytes, 1)),
                       builder.integer(Type::u32, 0));
    return builder.replace_if(*predicate, zeros, [&] { return load_words(bytes, address); });
  }
  if (bytes >= kWordBytes) return builder.load(Type::u32, bytes / kWordBytes, address);
  return {convert(Type::u32, builder.load(narrow_type(bytes), 1, address)[0])};
}

Values stream_words(int bytes, Value address) {
  ptxgen::Builder& builder = address.builder();
  if (bytes < kWordBytes || !builder.target().has(ptxgen::kLoadHints))
    return load_words(bytes, address);
  return builder.append(ptxgen::Opcode::load_streamed, Type::u32, bytes / kWordBytes,
                        {&address, 1});
}

Values load_words(DType dtype, int bytes, Value address, Predicate predicate) {
  if (!is_nibble(dtype) || address.type() != Type::u64)
    return load_words(bytes, address, predicate);
  const Values packed = load_words(std::max(bytes / 2, 1), address >> 1, predicate);
  if (bytes == 1) return {packed[0] >> (convert(Type::u32, address) & 1) * 4};
  Values words;
  for (const Value word : packed) {
    words.push_back(permute(word, word >> 4, 0x5140));
    if (bytes > kWordBytes) words.push_back(permute(word, word >> 4, 0x7362));
  }
  return words;
}

void store_words(int bytes, Values words, Value address) {
  if (bytes < kWordBytes) words[0] = convert(narrow_type(bytes), words[0]);
  address.builder().store(address, words);
}

Values load_elements(DType dtype, int count, Value address, Predicate predicate) {
  return unpack(dtype, count, load_words(dtype, count * bytes_of(dtype), address, predicate));
}

Values load_shifted_elements(DType dtype, int count, Value address, Predicate predicate) {
  const int bytes = count * bytes_of(dtype);
  if (bytes < kWordBytes) {
    Values values;
    for (int i = 0; i < count; ++i)
      values.push_back(load_elements(dtype, 1, address + i * bytes_of(dtype), predicate)[0]);
    return values;
  }
  // An aligned vector is read twice, because the one after it may be another thread's output.
  Values words = load_words(dtype, bytes, address & -bytes, predicate);
  const Values next = load_words(dtype, bytes, (address + (bytes - 1)) & -bytes, predicate);
  words.insert(words.end(), next.begin(), next.end());
  const Value skip = convert(Type::u32, address) & (bytes - 1);
  return unpack(dtype, count, drop_front(words, skip, bytes_of(dtype), bytes));
}

void store_elements(DType dtype, std::span<const Value> values, Value address) {
  store_words(static_cast<int>(values.size()) * bytes_of(dtype), pack(dtype, values), address);
}

}  // namespace ocblas::templates
