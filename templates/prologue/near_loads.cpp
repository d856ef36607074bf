#include "templates/prologue/near_loads.hpp"

#include "templates/common/conversions.hpp"

namespace ocblas::templates::prologue {

using ptxgen::Value;

Value Field::unpacked() const {
  if (is_nibble(dtype)) return unpack(dtype, 1, std::array{words[0] >> 4 * index})[0];
  return unpack(dtype, static_cast<int>(index) + 1, words).back();
}

NearLoads::NearLoads(DType dtype, const ArrayTile& tile, unsigned far)
    : dtype_(dtype),
      tile_(tile),
      far_(far),
      unit_bits_(is_nibble(dtype) && tile.alignment == 1 ? 4 : 8) {
  const int bits = info_of(dtype).bits;
  const int widest = tile.alignment * bits / unit_bits_;
  constexpr unsigned kElements = 1U << kMostRegisterBits;
  const int end = (place_of(kElements - 1) + 1) * bits;
  std::vector<bool> is_needed(
      static_cast<size_t>(divide_up(end, int64_t{widest} * unit_bits_) * widest));
  for (unsigned element = 0; element < kElements; ++element)
    std::fill_n(is_needed.begin() + place_of(element) * bits / unit_bits_, bytes_of(dtype), true);
  for (int first = 0; first < std::ssize(is_needed); first += widest)
    cover(is_needed, first, widest);
}

int NearLoads::place_of(unsigned element) const {
  int place = tile_.phase;
  for (size_t bit = 0; bit < kMostRegisterBits; ++bit) {
    if (((element & ~far_) >> bit & 1) != 0) place += tile_.steps[bit];
  }
  return place;
}

void NearLoads::cover(const std::vector<bool>& is_needed, int first, int bytes) {
  const auto needed =
      std::count(is_needed.begin() + first, is_needed.begin() + first + bytes, true);
  if (needed == bytes) {
    accesses_.push_back({first, bytes, words_});
    words_ += static_cast<size_t>(divide_up(bytes, 4));
  } else if (needed > 0) {
    cover(is_needed, first, bytes / 2);
    cover(is_needed, first + bytes / 2, bytes / 2);
  }
}

Value NearLoads::in_units(Value address) const {
  if (!is_nibble(dtype_) || unit_bits_ < 8) return address;
  return bitcast(ptxgen::Type::u64, bitcast(ptxgen::Type::s64, address) >> 1);
}

Values NearLoads::load(Value address, bool is_streamed) const {
  const int before = tile_.phase * info_of(dtype_).bits / unit_bits_;
  Values words;
  for (const auto [first, bytes, word] : accesses_) {
    const Value own = address + (first - before);
    append(words, unit_bits_ < 8 ? load_words(dtype_, bytes, own)
                  : is_streamed  ? stream_words(bytes, own)
                                 : load_words(bytes, own));
  }
  return words;
}

Field NearLoads::field(std::span<const Value> words, unsigned element) const {
  const int bits = info_of(dtype_).bits;
  const int place = place_of(element) * bits;
  const Access& access =
      *std::prev(std::ranges::upper_bound(accesses_, place / unit_bits_, {}, &Access::first));
  const auto inside = static_cast<size_t>(place - access.first * unit_bits_);
  const std::span<const Value> own =
      words.subspan(access.word + inside / 32, static_cast<size_t>(divide_up(bits, 32)));
  return {dtype_, {own.begin(), own.end()}, inside % 32 / static_cast<size_t>(bits)};
}

}  // namespace ocblas::templates::prologue
