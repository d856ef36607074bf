#include "templates/tile/warp_mma.hpp"

#include <algorithm>

#include "ptxgen/math/fp8.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::templates {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// The accumulators are ordered by row, then by product, then by column.
class FmaTiles final : public WarpMma {
 public:
  FmaTiles(ptxgen::Builder& builder, WarpTile tile)
      : tile_(std::move(tile)),
        rows_(tile_.rows),
        columns_(tile_.columns),
        lanes_m_(rows_ >= 32 ? 8 : 4),
        lanes_n_(kWarpSize / lanes_m_),
        lane_(builder.lane_index()) {}

  Value row() const override { return tile_.first_row + (lane_ >> log2_of(lanes_n_)) * kVector; }
  Value column() const override { return tile_.first_column + (lane_ & (lanes_n_ - 1)) * kVector; }

  std::vector<Fragment> fragments() const override {
    const auto own_columns = static_cast<size_t>(columns_ / lanes_n_);
    std::vector<Fragment> all;
    for (int i = 0; i < rows_ / lanes_m_; ++i) {
      for (int j = 0; j < columns_ / lanes_n_; j += kVector) {
        const size_t first =
            static_cast<size_t>(i) * own_columns * tile_.products() + static_cast<size_t>(j);
        all.push_back({i / kVector * kVector * lanes_m_ + i % kVector,
                       j * lanes_n_,
                       {first, first + own_columns}});
      }
    }
    return all;
  }

  int slices() const override { return tile_.operands[0].shape.depth; }

  Values load(const Values& tiles, int slice, const Source& /*of_a*/) const override {
    Values loaded;
    for (size_t factor = 0; factor < tiles.size(); ++factor)
      append(loaded, tile_.conjugated(factor, elements(factor, tiles[factor], slice)));
    return loaded;
  }

  void add(const Values& loaded, Values& accumulators) const override {
    const std::span<const Value> b =
        std::span(loaded).subspan(static_cast<size_t>(rows_ / lanes_m_));
    for (size_t i = 0; i < accumulators.size(); ++i)
      accumulators[i] = fma(loaded[i / b.size()], b[i % b.size()], accumulators[i]);
  }

 private:
  static constexpr int kVector = 4;

  Values elements(size_t factor, Value start, int k) const {
    const SharedTile& tile = tile_.operands[factor];
    const Value own = start + (factor == 0 ? row() : column()) * bytes_of(tile.shape.dtype);
    const int width = std::min(kVector, kVectorBytes / bytes_of(tile.shape.dtype));
    Values values;
    for (int line = 0; line < (factor == 0 ? rows_ : columns_);
         line += kVector * (factor == 0 ? lanes_m_ : lanes_n_)) {
      for (int i = 0; i < kVector; i += width)
        append(values, load_elements(tile.shape.dtype, width, tile.moved(own, line + i, k)));
    }
    return values;
  }

  WarpTile tile_;
  int rows_;
  int columns_;
  int lanes_m_;
  int lanes_n_;
  Value lane_;
};

/// The accumulators are ordered by block of the instruction's rows, then by product, then by block
/// of eight columns.
class TensorCoreTiles final : public WarpMma {
 public:
  TensorCoreTiles(ptxgen::Builder& builder, WarpTile tile)
      : builder_(builder),
        tile_(std::move(tile)),
        mma_(*best_mma(multiplied_type(0), multiplied_type(1), builder.target())),
        rows_(tile_.rows),
        columns_(tile_.columns),
        lane_(builder.lane_index()) {}

  Value row() const override { return tile_.first_row + (lane_ >> 2); }
  Value column() const override { return tile_.first_column + (lane_ & 3) * 2; }

  std::vector<Fragment> fragments() const override {
    const auto product_accumulators =
        static_cast<size_t>(columns_ / 8) * static_cast<size_t>(mma_.accumulators());
    std::vector<Fragment> all;
    for (int row = 0; row < rows_; row += 8) {
      for (int column = 0; column < columns_; column += 8) {
        const size_t first =
            static_cast<size_t>(row / mma_.m) * product_accumulators * tile_.products() +
            static_cast<size_t>(column / 8 * mma_.accumulators() + row % mma_.m / 4);
        all.push_back(
            {row, column, {is_complex() ? 2 * all.size() : first, first + product_accumulators}});
      }
    }
    return all;
  }

  int slices() const override { return tile_.operands[0].shape.depth / depth(); }

  Values load(const Values& tiles, int slice, const Source& of_a) const override {
    Values loaded;
    for (size_t factor = 0; factor < tiles.size(); ++factor) {
      const Source source = factor == 0 ? of_a : nullptr;
      const int k = slice * depth();
      append(loaded, is_complex()         ? load_complex(factor, tiles[factor], slice, source)
                     : mma_.packed() >= 2 ? load_packed(factor, tiles[factor], k)
                                          : load_singly(factor, tiles[factor], k, source));
    }
    return loaded;
  }

  void add(const Values& loaded, Values& accumulators) const override {
    if (is_complex()) return add_complex(loaded, accumulators);
    const auto length = static_cast<size_t>(mma_.b_registers() * depth() / mma_.k);
    std::vector<Values> groups;
    groups.reserve(loaded.size() / length);
    for (size_t i = 0; i < loaded.size() / length; ++i)
      groups.push_back(slice_of(loaded, i, length));
    const auto in_a = static_cast<size_t>(rows_ / 8);
    for (size_t first = 0; first < length; first += static_cast<size_t>(mma_.b_registers()))
      multiply(std::span(groups).first(in_a), std::span(groups).subspan(in_a), first, accumulators);
  }

 private:
  ptxgen::MmaType stored_type(size_t factor) const {
    return info_of(tile_.operands[factor].shape.dtype).mma_type.value();
  }
  ptxgen::MmaType multiplied_type(size_t factor) const {
    return tile_.widens_fp8 ? ptxgen::MmaType::f16 : stored_type(factor);
  }

  /// Narrow factors are loaded 32 bytes of a line at a time, whatever the instruction takes. Each
  /// lane of a quad has one complex element of a slice.
  int depth() const {
    return is_complex() ? 4 : mma_.packed() >= 2 ? 32 / bytes_of(stored_type(0)) : mma_.k;
  }
  bool is_complex() const { return graph::is_complex(tile_.operands[0].shape.dtype); }

  /// In this order of k, the lanes meet no bank conflicts, whichever way the tile lies.
  Values load_complex(size_t factor, Value start, int slice, const Source& source) const {
    const SharedTile& tile = tile_.operands[factor];
    const Value own_line = tile_.first_line(factor) + (lane_ >> 2);
    const Value own_k = (lane_ & 3) * 2;
    const Value own = start + tile.offset(own_line, own_k);
    Values elements;
    for (int line = 0; line < (factor == 0 ? rows_ : columns_); line += 8) {
      elements.push_back(source
                             ? source(own_line + line, own_k + slice)
                             : load_elements(tile.shape.dtype, 1, tile.moved(own, line, slice))[0]);
    }
    return elements;
  }

  /// This is a real product of twice the height and depth, in which an element of A stands as the
  /// block (re, -im; im, re). So B's registers serve as they are loaded, and A's take the signs.
  void add_complex(const Values& loaded, Values& accumulators) const {
    // A negation would take the pipe of the tensor cores.
    const auto signed_as = [](bool is_negated, Value x) {
      return is_negated ? bitcast(Type::f64, bitcast(Type::u64, x) ^ INT64_MIN) : x;
    };
    const bool of_a = tile_.is_a_conjugated;
    const bool of_b = tile_.is_b_conjugated;
    std::vector<Values> a;
    std::vector<Values> b;
    for (const Value x : loaded) {
      if (std::ssize(a) < rows_ / 4) {
        a.push_back({real(x), signed_as(of_a == of_b, imag(x))});
        a.push_back({signed_as(of_a, imag(x)), signed_as(of_b, real(x))});
      } else {
        b.push_back({real(x), imag(x)});
      }
    }
    // The accumulators go by rows of eight, and an instruction's go by pairs of columns.
    const size_t width = 2 * b.size();
    const size_t run = mma_.m == 16 ? 2 : width;
    Values parts;
    for (size_t first = 0; first < accumulators.size(); first += run) {
      for (const auto part : {ptxgen::real, ptxgen::imag}) {
        for (size_t i = first; i < first + run; ++i) parts.push_back(part(accumulators[i]));
      }
    }
    for (size_t first = 0; first < 2; first += static_cast<size_t>(mma_.b_registers()))
      multiply(a, b, first, parts);
    for (size_t i = 0; i < accumulators.size(); ++i)
      accumulators[i] = complex(parts[i + i / run * run], parts[i + i / run * run + run]);
  }

  /// This and the next return the registers along k of each group of eight lines.
  Values load_packed(size_t factor, Value start, int k) const {
    const SharedTile& tile = tile_.operands[factor];
    const int lines = factor == 0 ? rows_ : columns_;
    Values groups;
    const Value first = tile_.first_line(factor);
    for (int line = 0; line < lines; line += 16) {
      const Value within = lane_ & 7;
      // The four matrices come in the order that the instruction wants its registers in.
      const Value second = first + (factor == 0 ? lane_ & 8 : (lane_ & 16) >> 1);
      const Value later = (factor == 0 ? (lane_ & 16) >> 1 : lane_ & 8) * (depth() / 16);
      const Value own = tile.is_transposed ? tile.offset(second, later + within)
                                           : tile.offset(second + within, later);
      const Values x =
          builder_.load_matrices(tile.moved(start + own, line, k), 0, tile.is_transposed);
      const size_t apart = factor == 0 ? 2 : 1;
      for (const Value word : {x[0], x[apart], x[3 - apart], x[3]}) {
        if (!tile_.widens_fp8) groups.push_back(word);
        for (size_t pair = 0; tile_.widens_fp8 && pair < 2; ++pair)
          groups.push_back(ptxgen::math::widen_fp8_pair(stored_type(factor), word, pair));
      }
    }
    return groups;
  }

  /// Any order of k gives the same product, and in this one the lanes meet no bank conflicts,
  /// whichever way the tile lies.
  Values load_singly(size_t factor, Value start, int k, const Source& source) const {
    const SharedTile& tile = tile_.operands[factor];
    const int lines = factor == 0 ? rows_ : columns_;
    Values groups;
    const Value first = tile_.first_line(factor);
    const bool is_f64 = mma_.factor_type() == Type::f64;
    for (int line = 0; line < lines; line += 8) {
      const Value own_k = ((lane_ & 1) * 3) ^ (((lane_ >> 1) & 1) * (is_f64 ? 12 : 5));
      const Value own = start + tile.offset(first + (lane_ >> 2), own_k);
      for (int i = k / 4; i < (k + depth()) / 4; ++i) {
        const int step = i % 2 + i / 2 * (is_f64 ? 4 : 8);
        const Value x = source
                            ? source(first + (lane_ >> 2) + line, own_k ^ step)
                            : builder_.load(mma_.factor_type(), 1, tile.moved(own, line, step))[0];
        groups.push_back(is_f64 ? x : to_tf32(x));
      }
    }
    return groups;
  }

  /// Multiplies one instruction's depth along k, from each group's register `first` on.
  void multiply(std::span<const Values> a, std::span<const Values> b, size_t first,
                Values& accumulators) const {
    const auto depth = static_cast<size_t>(mma_.b_registers());
    const auto groups = static_cast<size_t>(mma_.m / 8);
    auto place = accumulators.begin();
    for (size_t i = 0; i < a.size(); i += groups) {
      Values left;
      for (size_t r = 0; r < depth * groups; ++r)
        left.push_back(a[i + r % groups][first + r / groups]);
      for (const Values& right : b) {
        const std::span<const Value> old(place, static_cast<size_t>(mma_.accumulators()));
        place =
            std::ranges::copy(added(left, std::span(right).subspan(first, depth), old), place).out;
      }
    }
  }

  /// The tensor cores keep too few digits of a sum of FP8, so each product is added outside them.
  Values added(std::span<const Value> a, std::span<const Value> b,
               std::span<const Value> old) const {
    if (mma_.features != ptxgen::kFp8Mma) return builder_.multiply(mma_, a, b, old);
    Values sums = builder_.multiply(mma_, a, b, Values(old.size(), builder_.real(Type::f32, 0)));
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = old[i] + sums[i];
    return sums;
  }

  ptxgen::Builder& builder_;
  WarpTile tile_;
  const ptxgen::Mma& mma_;
  int rows_;
  int columns_;
  Value lane_;
};

}  // namespace

std::unique_ptr<WarpMma> make_fma(ptxgen::Builder& builder, WarpTile tile) {
  return std::make_unique<FmaTiles>(builder, std::move(tile));
}

std::unique_ptr<WarpMma> make_tensor_core_mma(ptxgen::Builder& builder, WarpTile tile) {
  return std::make_unique<TensorCoreTiles>(builder, std::move(tile));
}

}  // namespace ocblas::templates
