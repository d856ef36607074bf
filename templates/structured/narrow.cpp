// This kernel multiplies a band of few diagonals by a vector. A column is then shorter than a warp
// needs, so a block copies a run of columns to shared memory, and a thread sums a row from there.

#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/structured/kernels.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::structured {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// An odd pitch puts neighbouring columns in different banks.
int pitch_of(const Spec& spec) { return spec.diagonals | 1; }

class NarrowKernel {
 public:
  NarrowKernel(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters)
      : builder_(builder),
        spec_(spec),
        parameters_(parameters),
        band_(parameters.a),
        bytes_(bytes_of(spec.dtype)),
        outputs_(spec.narrow_outputs()),
        columns_(outputs_ + (has_row_sums(spec.reading) ? spec.diagonals - 1 : 0)),
        first_output_(widened(builder.block_index()) * outputs_),
        first_column_(has_row_sums(spec.reading) ? first_output_ - band_.highest : first_output_),
        a_(builder.shared_memory(static_cast<uint32_t>(columns_ * pitch_of(spec) * bytes_))),
        x_(builder.shared_memory(static_cast<uint32_t>((outputs_ + 2 * spec.diagonals) * bytes_))) {
  }

  void emit() const {
    const Value alpha = value_of(parameters_.alpha, spec_.dtype);
    const Value count = clamped(y_length(spec_, parameters_) - first_output_, outputs_);
    copy_band(count, alpha != 0);
    copy_x(count, alpha != 0);
    commit_element_copies(builder_);
    wait_for_element_copies(builder_, 0);
    builder_.barrier();
    for_range(builder_.thread_index(), count, spec_.strip_rows, [&](Value output) {
      const Value index = first_output_ + widened(output);
      const Value sum = sum_of(output);
      if (spec_.task == Task::narrow_product)
        return finish_element(spec_, parameters_, index, alpha, sum);
      store_element(spec_.dtype, sum, parameters_.partials + bitcast(Type::u64, index * bytes_));
    });
  }

 private:
  /// What lies outside the matrix, or serves only other blocks, is left as zeros.
  void copy_band(Value count, Value is_read) const {
    const int diagonals = spec_.diagonals;
    // A column's rows count from that of the first column's first diagonal.
    const Value first_row = first_column_ + band_.lowest;
    const auto range_from = [&](Value first, Value size) {
      const Value begin = clamped(-first, INT32_MAX);
      return std::array{begin, select(is_read, clamped(size - first, INT32_MAX) - begin, 0)};
    };
    const auto is_in = [](Value index, const std::array<Value, 2>& range) {
      return index - range[0] < range[1];
    };
    const auto rows = range_from(first_row, band_.rows);
    const auto columns = range_from(first_column_, band_.columns);
    const auto own_rows = range_from(first_row - first_output_, widened(count));
    const auto own_columns = range_from(first_column_ - first_output_, widened(count));
    const Value corner = address_of(band_, spec_.dtype, first_row, first_column_);
    const Value step = bitcast(Type::u64, band_.leading * bytes_);
    for_range(builder_.thread_index(), (count + (columns_ - outputs_)) * diagonals,
              spec_.strip_rows, [&](Value element) {
                const Value column = small_quotient(element, diagonals);
                const Value row = element - column * (diagonals - 1);
                const Value is_needed =
                    !has_column_sums(spec_.reading) ? is_in(row, own_rows) & is_in(column, columns)
                    : !has_row_sums(spec_.reading)
                        ? is_in(row, rows)
                        : is_in(row, rows) & is_in(column, columns) &
                              (is_in(row, own_rows) | is_in(column, own_columns));
                copy_element(
                    spec_.dtype, a_ + (element + column * (pitch_of(spec_) - diagonals)) * bytes_,
                    corner + convert(Type::u64, column) * step + convert(Type::u64, row * bytes_),
                    is_needed);
              });
  }

  void copy_x(Value count, Value is_read) const {
    for_range(builder_.thread_index(), count + 2 * spec_.diagonals, spec_.strip_rows,
              [&](Value element) {
                const Value index = first_output_ - spec_.diagonals + widened(element);
                copy_element(spec_.dtype, x_ + element * bytes_, address_of(parameters_.x, index),
                             is_read & (index >= 0) & (index < x_length(spec_, parameters_)));
              });
  }

  Value sum_of(Value output) const {
    const int diagonals = spec_.diagonals;
    const int pitch = pitch_of(spec_);
    const int main_diagonal = !is_mirrored(spec_.reading) ? -1
                              : spec_.starts_at_diagonal  ? 0
                                                          : diagonals - 1;
    const auto moved = [&](Value start, Value elements) {
      return start + convert(Type::u32, bitcast(Type::u64, elements)) * bytes_;
    };
    const auto at = [&](Value start, int element) {
      return load_element(spec_.dtype, start + element * bytes_);
    };
    const Value a = a_ + output * (pitch * bytes_);
    const Value x = x_ + (output + diagonals) * bytes_;
    Value sum = zero_of(builder_, spec_.dtype);
    for (int i = 0; has_row_sums(spec_.reading) && i < diagonals; ++i) {
      const int diagonal = diagonals - 1 - i;
      const Value own = at(a, i * pitch + diagonal);
      const bool is_real = spec_.reading == Reading::hermitian && diagonal == main_diagonal;
      sum = fma(is_real ? real(own) : own, at(moved(x, -band_.highest), i), sum);
    }
    for (int i = 0; has_column_sums(spec_.reading) && i < diagonals; ++i) {
      if (i == main_diagonal) continue;
      const Value own = at(moved(a, (first_output_ - first_column_) * pitch), i);
      const Value other = at(moved(x, band_.lowest), i);
      sum = fma(has_conjugates(spec_.reading) ? conj(own) : own, other, sum);
    }
    return sum;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  const Declared& parameters_;
  const DeclaredBand& band_;
  int bytes_;
  int outputs_;
  /// Shared memory has room for so many columns.
  int columns_;
  Value first_output_;
  Value first_column_;
  Value a_;
  Value x_;
};

}  // namespace

int Spec::narrow_outputs() const {
  using namespace h100::structured;
  const int fitting = kNarrowSharedBytes / bytes_of(dtype) / (pitch_of(*this) + 1) - diagonals - 2;
  const int unit = fitting >= strip_rows ? strip_rows : ptxgen::kWarpSize;
  return std::clamp(fitting / unit * unit, 0, kMostNarrowOutputs);
}

void emit_narrow(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  NarrowKernel(builder, spec, parameters).emit();
}

}  // namespace ocblas::templates::structured
