#include "templates/prologue/staged_rows.hpp"

#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"

namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// The four lanes of a row have their units side by side.
constexpr int kQuadBytes = 4 * kVectorBytes;
constexpr int kUnit = 1 << kUnitBits;

}  // namespace

// A lane past the last row reads that row again, for sums that nothing uses.
StagedRows::StagedRows(const Spec& spec, const Declared& parameters, const Array& rows, Value first,
                       Value count, Value buffer)
    : spec_(spec),
      parameters_(parameters),
      rows_(rows),
      first_(first),
      count_(count),
      buffer_(buffer) {
  const Value lane = first.builder().lane_index();
  for (int group = 0; group < spec.row_groups; ++group)
    starts_.push_back(buffer + min((lane >> 2) + 8 * group, count - 1) * parameters.pitch +
                      (lane & 3) * kVectorBytes);
}

Values StagedRows::load_unit(Value row, Value unit) const {
  const Type index = index_type(spec_.index_bits);
  const Value k = convert(index, unit * kUnit);
  const Value offset = convert(index, first_ + row) * rows_.strides[1];
  Values words;
  if (spec_.has_row_vectors) {
    for (int bytes = 0; bytes < kUnit * bytes_of(spec_.dtype); bytes += kVectorBytes)
      append(words, load_words(kVectorBytes, rows_.at_offset(offset + k) + bytes));
    return words;
  }
  for (int i = 0; i < kUnit; ++i) {
    const Value word =
        load_words(bytes_of(spec_.dtype), rows_.at_offset(offset + (k + i) * rows_.strides[0]))[0];
    if (spec_.parts() > 1 || i % 2 == 0) {
      words.push_back(word);
    } else {
      words.back() = permute(words.back(), word, 0x5410);
    }
  }
  return words;
}

void StagedRows::store_unit(Value row, Value unit, const Values& words) const {
  const int below = spec_.k_lane_bit - kUnitBits;
  const Value quad = (unit >> (below + 2) << below) | (unit & ((1 << below) - 1));
  const Value address = buffer_ + row * parameters_.pitch + quad * (spec_.parts() * kQuadBytes) +
                        ((unit >> below) & 3) * kVectorBytes;
  if (spec_.parts() == 1) return row.builder().store(address, words);
  const Values reals = unpack(DType::f32, kUnit, words);
  Bf16Parts parts;
  for (size_t i = 0; i < reals.size(); i += 2) split_pair({reals[i], reals[i + 1]}, parts);
  for (int offset = 0; const Values& part : parts)
    row.builder().store(address, part, std::exchange(offset, offset + kQuadBytes));
}

void StagedRows::fill(Value first, Value end) const {
  ptxgen::Builder& builder = first.builder();
  const int at_once = !spec_.has_row_vectors ? 1 : spec_.parts() > 1 ? 2 : 4;
  const int shift = spec_.k_bits - kUnitBits;
  const Value units = (end - first) << shift;
  const Value threads = builder.integer(Type::u32, kBlockThreads) >> parameters_.row_bits;
  const Value row = builder.thread_index() >> (log2_of(kBlockThreads) - parameters_.row_bits);
  for_range(
      builder.thread_index() & (threads - 1), select(row < count_, units, 0), threads * at_once,
      [&](Value own) {
        std::vector<Values> loaded;
        loaded.reserve(static_cast<size_t>(at_once));
        for (int i = 0; i < at_once; ++i)
          loaded.push_back(load_unit(row, (first << shift) + min(own + threads * i, units - 1)));
        // ptxas would move the first load into a branch, and so wait for it after the others.
        store_unit(row, own, loaded[0]);
        for (size_t i = 1; i < loaded.size(); ++i) {
          const Value unit = own + threads * i;
          builder.if_(unit < units, [&] { store_unit(row, unit, loaded[i]); });
        }
      });
}

Bf16Parts StagedRows::load(Value step, int unit, size_t group) const {
  const Value address = starts_[group] + step * spec_.staged_bytes();
  Bf16Parts parts;
  for (int part = 0; part < spec_.parts(); ++part)
    parts[static_cast<size_t>(part)] =
        step.builder().load(Type::u32, 4, address, (unit * spec_.parts() + part) * kQuadBytes);
  return parts;
}

}  // namespace ocblas::templates::prologue
