#include "templates/attention/warp_products.hpp"

#include "templates/common/loops.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// ldmatrix loads a square of this side.
constexpr int kSquare = 16;

}  // namespace

WarpProducts::WarpProducts(const Work& work, Value queries)
    : work_(work),
      context_(work.context),
      spec_(context_.spec),
      queries_(queries),
      lane_(context_.builder.lane_index()) {}

Values WarpProducts::zeros() const {
  Values all(static_cast<size_t>(spec_.warp_keys() / 2),
             context_.builder.real(spec_.sum_type(), 0));
  return all;
}

void WarpProducts::multiply_squares(const Values& a, const Values& b, Values& sums,
                                    size_t first) const {
  const ptxgen::Mma& mma =
      *best_mma(info_of(spec_.dtype).mma_type.value(), context_.builder.target());
  const auto each = static_cast<size_t>(mma.b_registers());
  for (size_t half = 0; half < 2; ++half) {
    Values own = slice_of(sums, first / 4 + half, 4);
    for (size_t i = 0; i < 2 / each; ++i) {
      own = context_.builder.multiply(mma, slice_of(a, i, 2 * each),
                                      slice_of(slice_of(b, half, 2), i, each), own);
    }
    std::ranges::copy(own, &sums[first + 4 * half]);
  }
}

Values WarpProducts::scores_by_mma(Value keys) const {
  ptxgen::Builder& builder = context_.builder;
  const int pitch = spec_.pitch_of(spec_.depth);
  const Value query = queries_ + (lane_ & 15) * pitch + (lane_ >> 4) * kVectorBytes;
  const Value key = keys + ((lane_ & 7) + (lane_ >> 4) * 8) * pitch + (lane_ & 8) * 2;
  Values sums = zeros();
  for (int k = 0; k < spec_.depth; k += kSquare) {
    const Values a = builder.load_matrices(query, 2 * k, false);
    for (int first = 0; first < spec_.warp_keys(); first += kSquare) {
      multiply_squares(a, builder.load_matrices(key, first * pitch + 2 * k, false), sums,
                       static_cast<size_t>(first / 2));
    }
  }
  return sums;
}

Values WarpProducts::scores_by_fma(Value keys) const {
  const int pitch = spec_.pitch_of(spec_.depth);
  const Value query = queries_ + (lane_ >> 2) * pitch;
  const Value key = keys + (lane_ & 3) * (2 * pitch);
  const int bytes = bytes_of(spec_.dtype);
  return fold_range(context_.word(0), context_.word(spec_.depth * bytes), kVectorBytes, zeros(),
                    [&](Value k, Values sums) {
                      const auto load = [&](Value first, size_t row) {
                        return context_.builder.load(spec_.sum_type(), kVectorBytes / bytes,
                                                     first + k, static_cast<int>(row) * pitch);
                      };
                      const Values upper = load(query, 0);
                      const Values lower = load(query, 8);
                      for (size_t i = 0; i < sums.size(); ++i) {
                        if (row_in_fragments(i) != 0) continue;
                        const Values own = load(key, column_in_fragments(i));
                        for (size_t j = 0; j < own.size(); ++j) {
                          sums[i] = fma(upper[j], own[j], sums[i]);
                          sums[i + 2] = fma(lower[j], own[j], sums[i + 2]);
                        }
                      }
                      return sums;
                    });
}

Values WarpProducts::scores(Value keys) const {
  return spec_.core == Core::fma ? scores_by_fma(keys) : scores_by_mma(keys);
}

Values WarpProducts::scores_in_place(Value row, Value first_key) const {
  const size_t queries = context_.formula.factors[kQueries].array;
  const Array& keys = work_.arrays[context_.formula.factors[kKeys].array];
  const Values rows{work_.row_of(queries, row), work_.row_of(queries, row + 8)};
  Points points = Points(work_, {row}).with_fragments(first_key, spec_.warp_keys());
  Values starts;
  for (size_t key = 0; key < static_cast<size_t>(spec_.warp_keys() / 4); ++key)
    starts.push_back(points.address_of(kKeys, key));
  const auto load = [&](DType dtype, Value address) {
    return cast_unrounded(load_elements(dtype, 1, address)[0], computed_dtype(dtype), spec_.dtype);
  };
  return fold_range(
      context_.word(0), context_.parameters.depth, 1, zeros(), [&](Value k, Values sums) {
        Values left;
        Values right;
        for (const Value start : rows)
          left.push_back(load(work_.arrays[queries].dtype, work_.along(queries, start, k)));
        const Value offset = convert(Type::u64, k) * keys.strides[1] * bytes_of(keys.dtype);
        for (const Value start : starts) right.push_back(load(keys.dtype, start + offset));
        for (size_t i = 0; i < sums.size(); ++i)
          sums[i] = fma(left[row_in_fragments(i)], right[key_in_fragments(i)], sums[i]);
        return sums;
      });
}

Values WarpProducts::added_by_mma(const Values& weights, Value values, Values sums) const {
  const int pitch = spec_.pitch_of(spec_.width);
  const Value value = values + (lane_ & 15) * pitch + (lane_ >> 4) * kVectorBytes;
  const Values pairs = pack(spec_.dtype, weights);
  for (int key = 0; key < spec_.warp_keys(); key += kSquare) {
    for (int column = 0; column < spec_.width; column += kSquare) {
      multiply_squares(slice_of(pairs, static_cast<size_t>(key / kSquare), 4),
                       context_.builder.load_matrices(value, key * pitch + 2 * column, true), sums,
                       static_cast<size_t>(column / 2));
    }
  }
  return sums;
}

// Each of a row's four lanes hands its weights to the others in turn.
Values WarpProducts::added_by_fma(const Values& weights, Value values, const Values& sums) const {
  ptxgen::Builder& builder = context_.builder;
  const int pitch = spec_.pitch_of(spec_.width);
  const int bytes = bytes_of(spec_.dtype);
  return fold_range(context_.word(0), context_.word(4), 1, sums, [&](Value owner, Values all) {
    const Value value = values + owner * (2 * pitch) + (lane_ & 3) * (2 * bytes);
    const Value lane = (lane_ & 28) | owner;
    for (size_t key = 0; key < weights.size(); ++key) {
      if (row_in_fragments(key) != 0) continue;
      const Value upper = builder.shuffle(weights[key], lane);
      const std::array both{upper, builder.shuffle(weights[key + 2], lane)};
      for (size_t first = 0; first < all.size(); first += 4) {
        const Values pair = builder.load(spec_.sum_type(), 2, value,
                                         static_cast<int>(column_in_fragments(key)) * pitch +
                                             static_cast<int>(2 * first) * bytes);
        for (size_t i = first; i < first + 4; ++i)
          all[i] = fma(both[row_in_fragments(i)], pair[i % 2], all[i]);
      }
    }
    return all;
  });
}

void WarpProducts::accumulate(const Values& weights, Value values,
                              const Values& accumulators) const {
  context_.builder.assign(accumulators, spec_.core == Core::fma
                                            ? added_by_fma(weights, values, accumulators)
                                            : added_by_mma(weights, values, accumulators));
}

}  // namespace ocblas::templates::attention
