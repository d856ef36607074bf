#include "templates/gemm/cores.hpp"

#include <algorithm>

#include "templates/elements.hpp"
#include "templates/gemm/panel.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// Sums are by row, then by product, then by column.
class ThreadTiles final : public Multiplier {
 public:
  ThreadTiles(ptxgen::Builder& builder, const Spec& spec)
      : spec_(spec),
        rows_(spec.tile_m / spec.warps_m),
        columns_(spec.columns() / spec.warps_n),
        lanes_m_(rows_ >= 32 ? 8 : 4),
        lanes_n_(kWarpSize / lanes_m_),
        lane_(builder.lane_index()) {}

  Value row() const override { return (lane_ >> log2_of(lanes_n_)) * kRun; }
  Value column() const override { return (lane_ & (lanes_n_ - 1)) * kRun; }

  std::vector<Patch> patches() const override {
    const auto own_columns = static_cast<size_t>(columns_ / lanes_n_);
    std::vector<Patch> all;
    for (int i = 0; i < rows_ / lanes_m_; ++i) {
      for (int j = 0; j < columns_ / lanes_n_; j += kRun) {
        const size_t first =
            static_cast<size_t>(i) * own_columns * spec_.products + static_cast<size_t>(j);
        all.push_back(
            {i / kRun * kRun * lanes_m_ + i % kRun, j * lanes_n_, {first, first + own_columns}});
      }
    }
    return all;
  }

  int slices() const override { return spec_.tile_k; }

  Values load(const Values& panels, int slice) const override {
    Values loaded;
    for (size_t factor = 0; factor < panels.size(); ++factor)
      append(loaded, elements(factor, panels[factor], slice));
    return loaded;
  }

  void add(const Values& loaded, Values& sums) const override {
    const std::span<const Value> b =
        std::span(loaded).subspan(static_cast<size_t>(rows_ / lanes_m_));
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = fma(loaded[i / b.size()], b[i % b.size()], sums[i]);
  }

 private:
  static constexpr int kRun = 4;

  Values elements(size_t factor, Value start, int k) const {
    const Panel panel(spec_, factor);
    const Value own = start + (factor == 0 ? row() : column()) * panel.line_step;
    const int width = std::min(kRun, kVectorBytes / bytes_of(spec_.dtype));
    Values values;
    for (int line = 0; line < (factor == 0 ? rows_ : columns_);
         line += kRun * (factor == 0 ? lanes_m_ : lanes_n_)) {
      for (int i = 0; i < kRun; i += width)
        append(values, load_elements(spec_.dtype, width, own + panel.offset(line + i, k)));
    }
    return values;
  }

  const Spec& spec_;
  int rows_;
  int columns_;
  int lanes_m_;
  int lanes_n_;
  Value lane_;
};

/// Sums are by block of the instruction's rows, then by product, then by block of eight columns.
class WarpTiles final : public Multiplier {
 public:
  WarpTiles(ptxgen::Builder& builder, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        product_(*best_mma(factor_of(spec.dtype), builder.target())),
        rows_(spec.tile_m / spec.warps_m),
        columns_(spec.columns() / spec.warps_n),
        lane_(builder.lane_index()) {}

  Value row() const override { return lane_ >> 2; }
  Value column() const override { return (lane_ & 3) * 2; }

  std::vector<Patch> patches() const override {
    const auto product_sums =
        static_cast<size_t>(columns_ / 8) * static_cast<size_t>(product_.accumulators());
    std::vector<Patch> all;
    for (int row = 0; row < rows_; row += 8) {
      for (int column = 0; column < columns_; column += 8) {
        const size_t first =
            static_cast<size_t>(row / product_.m) * product_sums * spec_.products +
            static_cast<size_t>(column / 8 * product_.accumulators() + row % product_.m / 4);
        all.push_back({row, column, {first, first + product_sums}});
      }
    }
    return all;
  }

  int slices() const override { return spec_.tile_k / depth(); }

  Values load(const Values& panels, int slice) const override {
    Values loaded;
    for (size_t factor = 0; factor < panels.size(); ++factor)
      append(loaded, fragments(factor, panels[factor], slice * depth()));
    return loaded;
  }

  void add(const Values& loaded, Values& sums) const override {
    const auto length = static_cast<size_t>(product_.b_registers() * depth() / product_.k);
    std::vector<Values> groups;
    groups.reserve(loaded.size() / length);
    for (size_t i = 0; i < loaded.size() / length; ++i) groups.push_back(run_in(loaded, i, length));
    const auto in_a = static_cast<size_t>(rows_ / 8);
    for (size_t first = 0; first < length; first += static_cast<size_t>(product_.b_registers()))
      multiply(std::span(groups).first(in_a), std::span(groups).subspan(in_a), first, sums);
  }

 private:
  /// 16-bit factors are loaded 16 by 16, whatever the instruction takes.
  int depth() const { return product_.packed() == 2 ? 16 : product_.k; }

  /// For each group of eight lines, its registers along k.
  Values fragments(size_t factor, Value start, int k) const {
    const Panel panel(spec_, factor);
    const int lines = factor == 0 ? rows_ : columns_;
    Values groups;
    for (int line = 0; product_.packed() == 2 && line < lines; line += 16) {
      const Value within = lane_ & 7;
      // The four come in the order that the instruction wants its registers in.
      const Value second = factor == 0 ? lane_ & 8 : (lane_ & 16) >> 1;
      const Value later = factor == 0 ? (lane_ & 16) >> 1 : lane_ & 8;
      const Value own = panel.is_transposed ? panel.offset(second, later + within)
                                            : panel.offset(second + within, later);
      const Values x =
          builder_.load_matrices(start + own, panel.offset(line, k), panel.is_transposed);
      const size_t apart = factor == 0 ? 2 : 1;
      append(groups, {x[0], x[apart], x[3 - apart], x[3]});
    }
    for (int line = 0; product_.packed() == 1 && line < lines; line += 8) {
      for (int i = k; i < k + depth(); i += 4) {
        const Value x =
            builder_.load(product_.factor_type(), 1, start + panel.offset(lane_ >> 2, lane_ & 3),
                          panel.offset(line, i))[0];
        groups.push_back(x.type() == Type::u32 ? to_tf32(x) : x);
      }
    }
    return groups;
  }

  /// One instruction's depth, from each group's register `first` on.
  void multiply(std::span<const Values> a, std::span<const Values> b, size_t first,
                Values& sums) const {
    const auto depth = static_cast<size_t>(product_.b_registers());
    const auto groups = static_cast<size_t>(product_.m / 8);
    auto place = sums.begin();
    for (size_t i = 0; i < a.size(); i += groups) {
      Values left;
      for (size_t r = 0; r < depth * groups; ++r)
        left.push_back(a[i + r % groups][first + r / groups]);
      for (const Values& right : b) {
        const std::span<const Value> old(place, static_cast<size_t>(product_.accumulators()));
        place = std::ranges::copy(
                    builder_.multiply(product_, left, std::span(right).subspan(first, depth), old),
                    place)
                    .out;
      }
    }
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  const ptxgen::Mma& product_;
  int rows_;
  int columns_;
  Value lane_;
};

}  // namespace

std::unique_ptr<Multiplier> make_multiplier(ptxgen::Builder& builder, const Spec& spec) {
  if (spec.core == Core::fma) return std::make_unique<ThreadTiles>(builder, spec);
  return std::make_unique<WarpTiles>(builder, spec);
}

}  // namespace ocblas::templates::gemm
