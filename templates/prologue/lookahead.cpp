#include "templates/prologue/lookahead.hpp"

namespace ocblas::templates::prologue {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

Lookahead::Lookahead(const Weights& weights, Value first_column, Value buffer, Value first_step)
    : weights_(weights), spec_(weights.spec), builder_(buffer.builder()), buffer_(buffer) {
  records_.resize(spec_.records);
  for (size_t array = 0; array < weights.arrays(); ++array) {
    if (spec_.tiles[array].record_place == 1)
      records_[static_cast<size_t>(spec_.records_of(array))] = records_from(array, first_column);
  }
  record_words_ = builder_.variables(fetch(Path::records, first_step));
  words_ = builder_.variables(fetch(Path::each_step, first_step));
  constants_ = fetch(Path::once, first_step);
}

Lookahead::Path Lookahead::path_of(size_t array) const {
  if (spec_.tiles[array].record_place != 0) return Path::records;
  return (spec_.across_only >> array & 1) != 0 ? Path::once : Path::each_step;
}

Lookahead::Records Lookahead::records_from(size_t array, Value first_column) const {
  Array bytes = weights_.whole(array);
  const Value stride = bytes.strides[spec_.k_rank];
  const bool has_halves = is_nibble(bytes.dtype);
  const Value pitch = has_halves ? bitcast(Type::u32, bitcast(Type::s32, stride) >> 1)
                                 : stride * bytes_of(bytes.dtype);
  if (has_halves) bytes.start = bytes.start >> 1;
  bytes.dtype = DType::u8;
  const int each = spec_.record_vectors();
  Values offsets;
  for (int i = 0; i < each << spec_.column_bits; i += kWarpSize) {
    const Value vector = min(builder_.lane_index() + i, (each << spec_.column_bits) - 1);
    const Value column = small_quotient(vector, each);
    const Value start = (first_column + column) * pitch;
    offsets.push_back(start + (vector - column * each) * kVectorBytes);
  }
  return {bytes, offsets};
}

Value Lookahead::first_vector(Value step) const {
  const Value start = step * spec_.record_bytes;
  if (spec_.record_bytes % kVectorBytes == 0) return start;
  const Value end = weights_.steps() * spec_.record_bytes;
  const Value last = end - spec_.record_vectors() * kVectorBytes;
  return min(start & ~uint32_t{kVectorBytes - 1}, last);
}

Values Lookahead::fetch(Path path, Value step) const {
  Values words;
  if (path == Path::records) {
    for (const auto& [bytes, offsets] : records_) {
      const Value first = first_vector(step);
      for (const Value offset : offsets)
        append(words, stream_words(kVectorBytes, bytes.at_offset(offset + first)));
    }
    return words;
  }
  const Values addresses = weights_.addresses_at(step);
  for (size_t array = 0; array < addresses.size(); ++array) {
    if (path_of(array) == path) append(words, weights_.fetch(array, addresses[array]));
  }
  return words;
}

void Lookahead::load(Value step) const {
  builder_.assign(record_words_, fetch(Path::records, step));
  builder_.assign(words_, fetch(Path::each_step, step));
}

void Lookahead::share_records() const {
  const Value own = builder_.lane_index() * kVectorBytes;
  builder_.warp_barrier();
  size_t vector = 0;
  for (int end = spec_.records_bytes(); end <= spec_.records * spec_.records_bytes();
       end += spec_.records_bytes()) {
    for (int first = end - spec_.records_bytes(); first < end; first += kWarpSize * kVectorBytes) {
      const Values words = slice_of(record_words_, vector++, 4);
      const auto store = [&] { builder_.store(buffer_ + own, words, first); };
      end - first >= kWarpSize* kVectorBytes ? store() : builder_.if_(own < end - first, store);
    }
  }
  builder_.warp_barrier();
}

// A record lies as far past an aligned vector as it did in global memory, so the same loads suit.
Values Lookahead::read_records(size_t array, Value step) const {
  const Array& whole = weights_.whole(array);
  const ArrayTile& tile = spec_.tiles[array];
  const int pitch = spec_.record_vectors() * kVectorBytes;
  const Value bits = weights_.offset_of_k(whole, weights_.lane_k()) * info_of(whole.dtype).bits;
  const Value record = buffer_ + weights_.lane_column() * pitch;
  Value first = record + bitcast(Type::u32, bitcast(Type::s32, bits) >> 3);
  if (spec_.record_bytes % kVectorBytes != 0) {
    const Value start = step * spec_.record_bytes;
    first = first + (start - first_vector(step));
  }
  const unsigned far = weights_.far_bits(array);
  Values words;
  for (unsigned element = 0; element <= far; ++element) {
    if ((element & ~far) != 0) continue;
    const int place = spec_.records_of(array) * spec_.records_bytes() +
                      static_cast<int>(spec_.column_of(element)) * pitch + tile.record_place - 1;
    append(words, weights_.loads_of(array).load(first + place));
  }
  return words;
}

Values Lookahead::take() const {
  if (spec_.records > 0) share_records();
  return builder_.variables(words_);
}

Values Lookahead::words(const Values& taken, Value step) const {
  std::span<const Value> varying = taken;
  std::span<const Value> constant = constants_;
  Values words;
  for (size_t array = 0; array < weights_.arrays(); ++array) {
    if (path_of(array) == Path::records) {
      append(words, read_records(array, step));
      continue;
    }
    std::span<const Value>& rest = path_of(array) == Path::once ? constant : varying;
    const std::span<const Value> own = rest.first(weights_.words_of(array));
    words.insert(words.end(), own.begin(), own.end());
    rest = rest.subspan(own.size());
  }
  return words;
}

}  // namespace ocblas::templates::prologue
