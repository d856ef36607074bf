// This kernel scales a triangle, or gives it an update of rank 1 or 2. Stores that straddle the
// cache's lines are a third slower, so in each column a strip starts where a line does, up to a
// margin above its own first row.

#include "templates/common/loops.hpp"
#include "templates/structured/chunk.hpp"
#include "templates/structured/kernels.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::structured {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class UpdateKernel {
 public:
  UpdateKernel(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters)
      : builder_(builder),
        spec_(spec),
        parameters_(parameters),
        bytes_(bytes_of(spec.dtype)),
        group_(std::min(h100::structured::kThreadBytes / bytes_,
                        h100::structured::kMostUpdatedColumns)),
        alpha_(value_of(parameters.alpha, spec.dtype)),
        chunk_(builder, spec, parameters),
        thread_(builder.thread_index()),
        columns_(builder.shared_memory(kMostChunkColumns * kVectorBytes)),
        diagonals_(builder.shared_memory(kMostChunkColumns * 4)) {}

  void emit() {
    builder_.if_((chunk_.columns > 0) & (alpha_ != (is_scaling() ? 1 : 0)), [&] {
      describe_column(is_scaling() ? builder_.from_bits(Type::pred, 0) : load_terms());
      builder_.barrier();
      for_range(builder_.integer(Type::u32, 0), chunk_.columns, group_,
                [&](Value first) { update_group(first); });
    });
  }

 private:
  /// The update adds, for each term, a factor of the row times one of the column. These are their
  /// arrays in shared memory.
  struct Term {
    Value of_rows;
    Value of_columns;
  };

  bool is_scaling() const { return spec_.task < Task::rank_1; }
  bool is_hermitian() const { return spec_.reading == Reading::hermitian; }
  Value own_column() const { return chunk_.first_column + widened(thread_); }
  /// Returns the bytes by which a column's strip starts early.
  static Value excess_of(Value start) { return convert(Type::u32, start) & (Spec::kLineBytes - 1); }

  /// Returns true if all the factors of this thread's column are 0.
  Value load_terms() {
    const int rows = spec_.strip_rows + spec_.margin();
    const auto mirrored = [&](Value x) { return is_hermitian() ? conj(x) : x; };
    const std::array vectors{parameters_.x, parameters_.y};
    Value is_zero = builder_.from_bits(Type::pred, 1);
    for (size_t i = 0; i < (spec_.task == Task::rank_2 ? 2 : 1); ++i) {
      const Term term{builder_.shared_memory(static_cast<uint32_t>(rows * bytes_)),
                      builder_.shared_memory(static_cast<uint32_t>(kMostChunkColumns * bytes_))};
      const Value other = load_element(spec_.dtype, address_of(vectors[1 - i], own_column()),
                                       thread_ < chunk_.columns);
      for_range(thread_, builder_.integer(Type::u32, rows), spec_.strip_rows, [&](Value place) {
        const Value row = chunk_.first_row - spec_.margin() + widened(place);
        const Value own = load_element(spec_.dtype, address_of(vectors[i], row),
                                       (row >= 0) & (row < chunk_.band.rows));
        store_element(spec_.dtype, own, term.of_rows + place * bytes_);
      });
      store_element(spec_.dtype, (i == 0 ? alpha_ : mirrored(alpha_)) * mirrored(other),
                    term.of_columns + thread_ * bytes_);
      is_zero = is_zero & (other == 0);
      terms_.push_back(term);
    }
    return is_zero;
  }

  /// As in the reference BLAS, a column whose factors are 0 is kept whatever those of its rows are,
  /// but for a Hermitian diagonal's imaginary part.
  void describe_column(Value is_kept) const {
    const DeclaredBand& band = chunk_.band;
    const Value column = own_column();
    const Value start = address_of(band, spec_.dtype, chunk_.first_row, column);
    const Value top = chunk_.first_row - widened(excess_of(start) >> log2_of(bytes_));
    const Value first_row = select(is_kept, column, max(column + band.lowest, 0));
    const Value end_row = select(is_kept, column + (is_hermitian() ? 1 : 0),
                                 min(column + band.highest + 1, band.rows));
    const Value first = clamped(first_row - top, spec_.strip_rows);
    const Value count =
        select(thread_ < chunk_.columns, clamped(end_row - top, spec_.strip_rows) - first, 0);
    const auto [low, high] = split(start);
    builder_.store(columns_ + thread_ * kVectorBytes, std::array{low, high, first, count});
    if (is_hermitian())
      builder_.store(diagonals_ + thread_ * 4,
                     std::array{convert(Type::u32, bitcast(Type::u64, column - top))});
  }

  void update_group(Value first) const {
    Values starts;
    Values are_stored;
    Values a;
    const auto address_in = [&](Value start) {
      return (start & -Spec::kLineBytes) + convert(Type::u64, thread_ * bytes_);
    };
    for (int i = 0; i < group_; ++i) {
      const Values words =
          builder_.load(Type::u32, 4, columns_ + first * kVectorBytes, i * kVectorBytes);
      starts.push_back(join(words[0], words[1]));
      are_stored.push_back(thread_ - words[2] < words[3]);
      a.push_back(
          load_element(spec_.dtype, address_in(starts.back()),
                       is_scaling() ? are_stored.back() & (alpha_ != 0) : are_stored.back()));
    }
    for (const auto& [of_rows, of_columns] : terms_) {
      const Value own = of_rows + (thread_ + spec_.margin()) * bytes_;
      for (size_t i = 0; const Value of_column : chunk_.load_group(of_columns, first, group_)) {
        a[i] = fma(load_element(spec_.dtype, own - excess_of(starts[i])), of_column, a[i]);
        ++i;
      }
    }
    for (size_t i = 0; i < a.size(); ++i) {
      if (is_scaling()) a[i] = (is_hermitian() ? real(alpha_) : alpha_) * a[i];
      if (is_hermitian())
        a[i] = select(builder_.load(Type::u32, 1, diagonals_ + (first + i) * 4)[0] == thread_,
                      real(a[i]), a[i]);
      builder_.if_(are_stored[i], [&] { store_element(spec_.dtype, a[i], address_in(starts[i])); });
    }
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  const Declared& parameters_;
  int bytes_;
  /// A thread takes so many columns at a time.
  int group_;
  Value alpha_;
  Chunk chunk_;
  Value thread_;
  /// These arrays are in shared memory. Each column has the address of the strip's own first row,
  /// the first thread that has an element and the number of those, and the thread that has the
  /// diagonal.
  Value columns_;
  Value diagonals_;
  std::vector<Term> terms_;
};

}  // namespace

void emit_update(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  UpdateKernel(builder, spec, parameters).emit();
}

}  // namespace ocblas::templates::structured
