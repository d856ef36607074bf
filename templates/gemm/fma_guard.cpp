#include "templates/gemm/fma_guard.hpp"

#include <cmath>

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// Returns true in the whole warp if any lane has a value that is not finite.
Value has_any_not_finite(const Values& values) {
  ptxgen::Builder& builder = values[0].builder();
  Values probes(4, builder.real(Type::f32, 0));
  for (size_t i = 0; i < values.size(); ++i) probes[i % 4] = fma(values[i], 0, probes[i % 4]);
  Value probe = (probes[0] + probes[1]) + (probes[2] + probes[3]);
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    probe = probe + builder.shuffle(probe, builder.lane_index() ^ distance);
  return probe != 0;
}

/// A lane loads its two rows of A, and every 32nd column of B for the whole warp.
struct Line {
  size_t factor;
  Value index;
};

std::vector<Line> lines_of(const Spec& spec, const WorkTile& work, Value first_row,
                           int first_column) {
  const Value lane = first_row.builder().lane_index();
  std::vector<Line> lines;
  for (const int row : {0, 8})
    lines.push_back(
        {0, work.row + convert(Type::u64, min(first_row + (lane >> 2) + row, work.rows - 1))});
  for (int column = first_column; column < first_column + kGroup; column += kWarpSize) {
    const Value own = min(lane + column % spec.columns(), work.columns - 1);
    lines.push_back(
        {static_cast<size_t>(1 + column / spec.columns()), work.column + convert(Type::u64, own)});
  }
  return lines;
}

/// Each iteration loads the next one's elements, so that it multiplies while they come.
Values sums_by_fma(const Spec& spec, const Declared& parameters, const WorkTile& work,
                   const std::vector<Line>& lines) {
  ptxgen::Builder& builder = work.row.builder();
  const Value first_k = convert(Type::u64, work.first_step) * spec.tile_k;
  const Value end_k = min(convert(Type::u64, work.end_step) * spec.tile_k, parameters.k);
  Values starts;
  for (const auto& [factor, index] : lines) {
    const Array& array = parameters.factors[factor];
    starts.push_back(start_of_matrix(array, work.batch) + index * array.strides[1] * 4);
  }
  const auto elements_at = [&](Value k) {
    Values elements;
    for (size_t i = 0; i < lines.size(); ++i) {
      const Value stride = parameters.factors[lines[i].factor].strides[0];
      append(elements, builder.load(Type::f32, 1, starts[i] + k * stride * 4));
    }
    return elements;
  };
  const Values elements = builder.variables(elements_at(first_k));
  Values initial(kGroup / 2, builder.real(Type::f32, 0));
  initial.push_back(first_k + 1);
  return builder.loop(initial, [&](Values state) {
    const Value next_k = state.back();
    const Values next = elements_at(min(next_k, end_k - 1));
    for (size_t i = 0; i < state.size() / 2; ++i) {
      const size_t column = i / 2 * 8 + i % 2;
      const Value b = builder.shuffle(elements[2 + column / kWarpSize],
                                      (builder.lane_index() & 3) * 2 + column % kWarpSize);
      for (size_t row = 0; row < 2; ++row) {
        Value& sum = state[i / 2 * 4 + row * 2 + i % 2];
        sum = fma(elements[row], b, sum);
      }
    }
    builder.assign(elements, next);
    state.back() = next_k + 1;
    return ptxgen::Builder::Iteration{state, next_k < end_k};
  });
}

}  // namespace

// A finite sum stays as it is, so that its bits do not depend on its neighbours.
void redo_unless_finite(const Spec& spec, const Declared& parameters, const WorkTile& work,
                        Value first_row, const Values& sums) {
  ptxgen::Builder& builder = first_row.builder();
  const Value has_rows = first_row < work.rows;
  builder.if_(has_any_not_finite(sums) & has_rows, [&] {
    // There are registers for the sums of only so many columns at a time.
    for (int column = 0; column < spec.tile_n; column += kGroup) {
      const Values own = slice_of(sums, static_cast<size_t>(column / kGroup), kGroup / 2);
      Values redone = sums_by_fma(spec, parameters, work, lines_of(spec, work, first_row, column));
      for (size_t i = 0; i < own.size(); ++i)
        redone[i] = select(abs(own[i]) < HUGE_VAL, own[i], redone[i]);
      builder.assign(own, redone);
    }
  });
}

}  // namespace ocblas::templates::gemm
