#include "templates/prologue/staged_rows.hpp"

#include "templates/common/conversions.hpp"

namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

constexpr int kUnit = 1 << kUnitBits;

}  // namespace

// Whatever lies past the last row or unit repeats that, for sums that nothing uses.
StagedRows::StagedRows(const Spec& spec, const Declared& parameters, const Array& rows, Value first,
                       Value count, Value buffer)
    : spec_(spec), parameters_(parameters), rows_(rows) {
  ptxgen::Builder& builder = first.builder();
  const Value threads = builder.integer(Type::u32, kThreads) >> parameters.row_bits;
  const Value row = builder.thread_index() >> (log2_of(kThreads) - parameters.row_bits);
  row_offset_ = convert(index_type(spec.index_bits), first + min(row, count - 1)) * rows.strides[1];
  for (int i = 0; i < spec.staged_units; ++i) {
    units_.push_back((builder.thread_index() & (threads - 1)) + threads * i);
    places_.push_back(buffer + row * parameters.pitch + spec.staged_bytes(units_.back()));
  }
  const Value lane = builder.lane_index();
  for (int group = 0; group < spec.row_groups; ++group)
    starts_.push_back(buffer + min((lane >> 2) + 8 * group, count - 1) * parameters.pitch +
                      (lane & 3) * spec.staged_bytes(1 << spec.run_bits()));
}

Values StagedRows::load_unit(Value unit) const {
  const Value k = convert(row_offset_.type(), unit * kUnit);
  Values words;
  if (spec_.has_row_vectors) {
    for (int bytes = 0; bytes < kUnit * bytes_of(spec_.dtype); bytes += kVectorBytes)
      append(words, load_words(kVectorBytes, rows_.at_offset(row_offset_ + k) + bytes));
    return words;
  }
  for (int i = 0; i < kUnit; ++i) {
    const Value word = load_words(bytes_of(spec_.dtype),
                                  rows_.at_offset(row_offset_ + (k + i) * rows_.strides[0]))[0];
    if (spec_.parts() > 1 || i % 2 == 0) {
      words.push_back(word);
    } else {
      words.back() = permute(words.back(), word, 0x5410);
    }
  }
  return words;
}

Values StagedRows::fetch(Value first) const {
  const int shift = spec_.k_bits - kUnitBits;
  Values words;
  for (const Value unit : units_)
    append(words, load_unit(min((first << shift) + unit, (parameters_.steps.size << shift) - 1)));
  return words;
}

Bf16Parts StagedRows::paired(const Values& words) const {
  if (spec_.parts() == 1 && spec_.pair_bit == 0) return {words};
  Bf16Parts parts;
  for (unsigned pair = 0; pair < kUnit / 2; ++pair) {
    const unsigned low = spec_.pair_start(pair);
    const unsigned high = low | 1U << spec_.pair_bit;
    if (spec_.parts() == 1) {
      parts[0].push_back(permute(words[low / 2], words[high / 2], low % 2 == 0 ? 0x5410 : 0x7632));
    } else {
      split_pair({bitcast(Type::f32, words[low]), bitcast(Type::f32, words[high])}, parts);
    }
  }
  return parts;
}

void StagedRows::store(Value side, const Values& fetched) const {
  for (size_t i = 0; i < places_.size(); ++i) {
    const Value address = places_[i] + side * (spec_.parts() * spec_.plane_bytes());
    const Bf16Parts parts = paired(slice_of(fetched, i, fetched.size() / places_.size()));
    for (int part = 0; part < spec_.parts(); ++part)
      side.builder().store(address, parts[static_cast<size_t>(part)], part * spec_.plane_bytes());
  }
}

Bf16Parts StagedRows::load(Value side, Value step, int unit, size_t group) const {
  const Value address =
      starts_[group] + (side * (spec_.parts() * spec_.plane_bytes()) +
                        step * spec_.staged_bytes(1 << (spec_.k_bits - kUnitBits)));
  const int offset =
      spec_.staged_bytes(static_cast<int>(spec_.k_of(static_cast<unsigned>(unit * kUnit))) / kUnit);
  Bf16Parts parts;
  for (int part = 0; part < spec_.parts(); ++part)
    parts[static_cast<size_t>(part)] =
        step.builder().load(Type::u32, 4, address, offset + part * spec_.plane_bytes());
  return parts;
}

}  // namespace ocblas::templates::prologue
