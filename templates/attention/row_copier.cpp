#include "templates/attention/row_copier.hpp"

#include "ptxgen/ir/async.hpp"
#include "templates/common/loops.hpp"

namespace ocblas::templates::attention {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

constexpr int kMostPassPieces = 8;

RowCopier::RowCopier(const Work& work, Factor factor, int rows, int columns, Value first_column)
    : context_(work.context),
      array_(work.arrays[context_.formula.factors[factor].array]),
      has_vectors_(context_.spec.has_vectors[factor]),
      warp_rows_(rows / context_.spec.warps()),
      columns_(columns),
      length_(kVectorBytes / bytes_of(context_.spec.dtype)),
      vectors_(columns / length_),
      first_column_(first_column),
      end_column_(factor == kValues ? context_.parameters.columns : context_.parameters.depth),
      column_stride_(array_.strides[factor == kQueries ? 0 : 1]) {}

Value RowCopier::own_row() const {
  return context_.warp * warp_rows_ + (context_.builder.lane_index() & (warp_rows_ - 1));
}

int RowCopier::pieces() const {
  return static_cast<int>(divide_up(int64_t{warp_rows_} * vectors_, kWarpSize));
}

RowCopier::Piece RowCopier::piece_at(Value number) const {
  const Value own = number * kWarpSize + context_.builder.lane_index();
  const Value in_warp = small_quotient(own, vectors_);
  return {in_warp, own - in_warp * vectors_};
}

Value RowCopier::column_of(Piece piece) const { return first_column_ + piece.vector * length_; }

Value RowCopier::row_of(Piece piece) const { return context_.warp * warp_rows_ + piece.in_warp; }

Value RowCopier::is_inside(Piece piece, Value rows_inside) const {
  return (row_of(piece) < rows_inside) & (column_of(piece) < end_column_);
}

Value RowCopier::source_of(Piece piece, Value own_address) const {
  const Value row = context_.builder.shuffle(own_address, piece.in_warp);
  return row + mul_wide(min(column_of(piece), end_column_ - length_), bytes_of(array_.dtype));
}

void RowCopier::write_to(Piece piece, Value tile, const std::function<void(Value)>& write) const {
  const auto body = [&] {
    write(tile + row_of(piece) * context_.spec.pitch_of(columns_) + piece.vector * kVectorBytes);
  };
  warp_rows_* vectors_ % kWarpSize == 0 ? body()
                                        : context_.builder.if_(piece.in_warp < warp_rows_, body);
}

Values RowCopier::converted(Values elements) const {
  for (Value& x : elements)
    x = cast_unrounded(x, computed_dtype(array_.dtype), context_.spec.sum_dtype());
  return pack(context_.spec.dtype, elements);
}

Values RowCopier::load_pass(Value first, int count, Value own_address) const {
  Values words;
  for (int i = 0; i < count; ++i) {
    const Value source = source_of(piece_at(first + i), own_address);
    append(words, load_words(length_ * bytes_of(array_.dtype), source));
  }
  return words;
}

void RowCopier::store_pass(Value first, Value tile, const Values& words, Value rows_inside) const {
  const auto each = static_cast<size_t>(divide_up(int64_t{length_} * bytes_of(array_.dtype), 4));
  for (size_t i = 0; i < words.size() / each; ++i) {
    const Piece piece = piece_at(first + i);
    const Value is_kept = is_inside(piece, rows_inside);
    Values own = slice_of(words, i, each);
    for (Value& word : own) word = select(is_kept, word, 0);
    if (array_.dtype != context_.spec.dtype) own = converted(unpack(array_.dtype, length_, own));
    write_to(piece, tile, [&](Value address) { context_.builder.store(address, own); });
  }
}

void RowCopier::copy_elements(Piece piece, Value tile, Value own_address, Value rows_inside) const {
  const Value row = context_.builder.shuffle(own_address, piece.in_warp);
  const Value is_row_inside = row_of(piece) < rows_inside;
  const Value first = column_of(piece);
  Values elements;
  for (int i = 0; i < length_; ++i) {
    const Value column = first + i;
    const Value offset = convert(Type::u64, min(column, end_column_ - 1)) * column_stride_;
    const Value x = load_elements(array_.dtype, 1, row + offset * bytes_of(array_.dtype))[0];
    elements.push_back(select(is_row_inside & (column < end_column_), x, 0));
  }
  write_to(piece, tile,
           [&](Value address) { context_.builder.store(address, converted(elements)); });
}

// The pieces go in passes, so that those that wait in registers are not too many.
void RowCopier::copy(Value tile, Value own_address, Value rows_inside) const {
  const bool is_async =
      array_.dtype == context_.spec.dtype && context_.builder.target().has(ptxgen::kAsyncCopies);
  int at_once = has_vectors_ ? std::min(pieces(), kMostPassPieces) : 1;
  while (pieces() % at_once != 0) --at_once;
  const auto pass = [&](Value first) {
    if (!has_vectors_) return copy_elements(piece_at(first), tile, own_address, rows_inside);
    if (!is_async)
      return store_pass(first, tile, load_pass(first, at_once, own_address), rows_inside);
    for (int i = 0; i < at_once; ++i) {
      const Piece piece = piece_at(first + i);
      const Value source = source_of(piece, own_address);
      const Value valid = select(is_inside(piece, rows_inside), context_.word(kVectorBytes), 0);
      write_to(piece, tile,
               [&](Value address) { copy_async(address, source, kVectorBytes, valid); });
    }
  };
  at_once == pieces() ? pass(context_.word(0))
                      : for_range(context_.word(0), context_.word(pieces()), at_once, pass);
}

size_t RowCopier::waiting_words() const {
  const bool waits = has_vectors_ && bytes_of(array_.dtype) == 1 &&
                     context_.spec.core == Core::mma && pieces() <= kMostPassPieces;
  return waits ? static_cast<size_t>(pieces() * length_ / 4) : 0;
}

Values RowCopier::load(Value own_address) const {
  return load_pass(context_.word(0), pieces(), own_address);
}

void RowCopier::store(Value tile, const Values& words, Value rows_inside) const {
  store_pass(context_.word(0), tile, words, rows_inside);
}

}  // namespace ocblas::templates::attention
