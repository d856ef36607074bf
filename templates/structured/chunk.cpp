#include "templates/structured/chunk.hpp"

#include "templates/common/loops.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::structured {

using ptxgen::Type;
using ptxgen::Value;

Value first_column_of(const DeclaredBand& band, Value strip) {
  return max(strip * kStripRows - band.highest, 0);
}

Value end_column_of(const DeclaredBand& band, Value strip) {
  return min(min((strip + 1) * kStripRows, band.rows) - band.lowest, band.columns);
}

Chunk::Chunk(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters)
    : dtype_(spec.dtype), band_(parameters.a) {
  Value block = builder.block_index();
  if (spec.task == Task::scale_list) block = parameters.matrix_blocks.divide(block).remainder;
  const auto [quotient, remainder] = parameters.strips.divide(block);
  strip = widened(remainder);
  number = widened(quotient);
  row = strip * kStripRows + widened(builder.thread_index());
  first_column = first_column_of(band_, strip) + (number << parameters.chunk_shift);
  columns = clamped(end_column_of(band_, strip) - first_column, builder.integer(Type::s64, 1)
                                                                    << parameters.chunk_shift);
}

int Chunk::group_columns() const { return h100::structured::kThreadBytes / bytes_of(dtype_); }

void Chunk::for_each_group(
    const std::function<void(Value, const std::vector<Element>&)>& body) const {
  ptxgen::Builder& builder = row.builder();
  const auto in_chunk = [&](Value column) {
    return clamped(column - first_column, widened(columns));
  };
  const Value first = in_chunk(row - band_.highest);
  const Value count = select(row < band_.rows, in_chunk(row - band_.lowest + 1) - first, 0);
  const Value diagonal = convert(Type::u32, bitcast(Type::u64, row - first_column));
  const Value warp_row = row - widened(builder.lane_index());
  const Value warp_first =
      in_chunk(warp_row - band_.highest) & ~static_cast<uint32_t>(group_columns() - 1);
  const Value warp_end =
      select(warp_row < band_.rows, in_chunk(warp_row + ptxgen::kWarpSize - band_.lowest), 0);
  const Value column = first_column + widened(warp_first);
  const Value start = address_of(band_, dtype_, row, column);
  const Value growth = bitcast(Type::u64, band_.growth * bytes_of(dtype_));
  fold_range(warp_first, warp_end, group_columns(),
             {start, address_of(band_, dtype_, row, column + 1) - start},
             [&](Value group, Values walk) {
               std::vector<Element> elements;
               for (int i = 0; i < group_columns(); ++i) {
                 elements.push_back({walk[0], group - first + i < count, diagonal - group == i});
                 walk = {walk[0] + walk[1], walk[1] + growth};
               }
               body(group, elements);
               return walk;
             });
}

Values Chunk::load_group(Value array, Value first) const {
  const int bytes = bytes_of(dtype_);
  Values elements;
  for (int i = 0; i < group_columns(); i += kVectorBytes / bytes)
    append(elements,
           load_elements(dtype_, kVectorBytes / bytes, array + first * bytes + i * bytes));
  return elements;
}

}  // namespace ocblas::templates::structured
