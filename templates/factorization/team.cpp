#include "templates/factorization/team.hpp"

#include "templates/common/loops.hpp"

namespace ocblas::templates::factorization {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

Value Matrix::address(Value row, Value column) const {
  const Type type = start.type();
  return start + convert(type, column) * column_bytes + convert(type, row) * bytes_of(dtype);
}

Team::Team(ptxgen::Builder& its_builder, const Spec& spec, const Declared& parameters)
    : builder(its_builder),
      size(spec.team_threads),
      member(builder.thread_index() & (size - 1)),
      matrix(builder.block_index() * (spec.block_threads / size) +
             (builder.thread_index() >> log2_of(size))),
      has_matrix(matrix < parameters.matrices),
      dtype_(spec.dtype),
      parameters_(parameters) {}

Value Team::entry_of(Value list) const {
  return bitcast(Type::u64,
                 load_element(DType::i64, list + convert(Type::u64, matrix) * 8, has_matrix));
}

Matrix Team::matrix_in(Value list, Value leading) const {
  return {dtype_, entry_of(list), leading * bytes_of(dtype_)};
}

Value Team::int_at(Value array, Value count, Value index) const {
  return array +
         (convert(Type::u64, matrix) * convert(Type::u64, count) + convert(Type::u64, index)) * 4;
}

void Team::store_int(Value array, Value count, Value index, Value value) const {
  builder.if_(has_matrix & (member == 0) & (array != 0), [&] {
    builder.store(int_at(array, count, index), {&value, 1});
  });
}

void Team::store_info(Value value) const {
  store_int(parameters_.info, builder.integer(Type::u32, 1), builder.integer(Type::u32, 0), value);
}

// A team within a warp has a member for every row and column of its matrix.
void Team::for_each(Value first, Value end, const std::function<void(Value)>& body) const {
  if (size > kWarpSize) return for_range(first + member, end, size, body);
  builder.if_((member >= first) & (member < end), [&] { body(member); });
}

void Team::for_each_element(Value first, Value rows, Value columns,
                            const std::function<ColumnBody(Value)>& row_body) const {
  if (size <= kWarpSize)
    return for_each(first, rows, [&](Value row) { for_range(first, columns, 1, row_body(row)); });
  for_range(first + builder.lane_index(), rows, kWarpSize, [&](Value row) {
    const ColumnBody body = row_body(row);
    for_range(first + (member >> log2_of(kWarpSize)), columns, size / kWarpSize, body);
  });
}

void Team::synchronize() const { size > kWarpSize ? builder.barrier() : builder.warp_barrier(); }

Values Team::reduce_lanes(Values own, int lanes, const Merge& merge) const {
  for (int distance = 1; distance < lanes; distance *= 2) {
    Values other;
    for (const Value value : own)
      other.push_back(builder.shuffle(value, builder.lane_index() ^ distance));
    own = merge(own, other);
  }
  return own;
}

// Each use has shared memory of its own, and a barrier of the caller's comes before the next use.
Values Team::reduce(Values own, const Merge& merge) const {
  own = reduce_lanes(own, std::min(size, kWarpSize), merge);
  if (size <= kWarpSize) return own;
  const int warps = size / kWarpSize;
  const int slot_bytes = 8 * static_cast<int>(own.size());
  const Value slots = builder.shared_memory(static_cast<uint32_t>(warps * slot_bytes));
  builder.if_(builder.lane_index() == 0, [&] {
    for (int32_t offset = 0; const Value value : own)
      builder.store(slots + (member >> log2_of(kWarpSize)) * slot_bytes, {&value, 1},
                    std::exchange(offset, offset + 8));
  });
  builder.barrier();
  for (int32_t offset = 0; Value & value : own)
    value = builder.load(value.type(), 1, slots + (member & (warps - 1)) * slot_bytes,
                         std::exchange(offset, offset + 8))[0];
  return reduce_lanes(own, warps, merge);
}

}  // namespace ocblas::templates::factorization
