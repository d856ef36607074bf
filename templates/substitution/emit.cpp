#include "ptxgen/math/divisor.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/substitution/spec.hpp"

namespace ocblas::templates::substitution {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

Value as_signed(Value index) { return bitcast(Type::s32, index); }

class SubstitutionKernel {
 public:
  SubstitutionKernel(ptxgen::Builder& builder, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        parameters_(start_kernel<Parameters>(builder, spec)),
        bytes_(bytes_of(spec.dtype)),
        lane_(builder.lane_index()),
        row_warp_(builder.thread_index() >> log2_of(kWarpSize * spec.column_warps)),
        column_warp_((builder.thread_index() >> log2_of(kWarpSize)) & (spec.column_warps - 1)),
        order_(clamped(parameters_.a.rows, INT32_MAX)),
        reach_(clamped(max(parameters_.a.highest, -parameters_.a.lowest), INT32_MAX)),
        steps_((order_ + (kWarpSize - 1)) >> log2_of(kWarpSize)),
        tiles_(builder.shared_memory(static_cast<uint32_t>(spec.stages * spec.stage_bytes())) +
               row_warp_ * (kWarpSize * spec.pitch())),
        solved_(builder.shared_memory(static_cast<uint32_t>(spec.solved_bytes())) +
                column_warp_ * (kWarpSize * spec.thread_columns * bytes_)),
        place_(parameters_.chains.divide(builder.block_index())) {
    const auto [matrix, group] = parameters_.groups.divide(place_.remainder);
    first_column_ =
        widened(group) * spec.block_columns() + widened(column_warp_ * spec.thread_columns);
    alpha_ = value_of(parameters_.alpha, spec.dtype);
    if (!spec.is_listed) return;
    for (Value* list : {&parameters_.a.start, &parameters_.b.first})
      *list = load_list_entry(*list, matrix);
  }

  void emit() const {
    const Value first = place_.quotient * spec_.row_warps;
    for_range(first, spec_.is_chained ? first + 1 : steps_, spec_.row_warps, [&](Value step) {
      const Values zeros(spec_.thread_columns, zero_of(builder_, spec_.dtype));
      builder_.if_else(
          alpha_ == 0, [&] { store_b(step + row_warp_, zeros); }, [&] { solve_rows(step); });
    });
  }

 private:
  /// Returns the stored index of one of the system's rows or columns, which is a u32.
  Value stored(Value index) const {
    return select(parameters_.is_backward != 0, parameters_.a.rows - 1 - widened(index),
                  widened(index));
  }

  /// Calls `use` with the address of each of this thread's elements of b in a step's rows, and with
  /// whether it exists.
  void for_each_of_b(Value step, const std::function<void(size_t, Value, Value)>& use) const {
    const Value row = step * kWarpSize + lane_;
    const Value start = address_of(parameters_.b, stored(row));
    for (size_t i = 0; i < spec_.thread_columns; ++i) {
      const Value column = first_column_ + i;
      use(i, start + bitcast(Type::u64, column * parameters_.column_step),
          (row < order_) & (column < parameters_.right_sides));
    }
  }
  Values load_b(Value step) const {
    Values b;
    for_each_of_b(step, [&](size_t /*i*/, Value address, Value exists) {
      b.push_back(load_element(spec_.dtype, address, exists));
    });
    return b;
  }
  void store_b(Value step, const Values& x) const {
    for_each_of_b(step, [&](size_t i, Value address, Value exists) {
      builder_.if_(exists, [&] { store_element(spec_.dtype, x[i], address); });
    });
  }

  Value conjugated(Value a) const { return spec_.is_conjugated ? conj(a) : a; }

  /// Returns the first step in which the rows of this one have an element.
  Value first_step_of(Value own) const {
    return (own * kWarpSize - min(own * kWarpSize, reach_)) >> log2_of(kWarpSize);
  }

  /// Starts to copy the tile in the rows of step `own` and the columns of `step`, if there is one.
  /// Lanes go down the stored columns, which the column warps share out.
  void copy_tile(Value own, Value step, Value stage) const {
    const auto copy = [&] {
      const int count = kWarpSize / spec_.column_warps;
      const Value first = column_warp_ * count;
      const Value lane_index = (spec_.is_transposed ? step : own) * kWarpSize + lane_;
      const Value first_index = (spec_.is_transposed ? own : step) * kWarpSize + first;
      const auto address_at = [&](int column) {
        return address_of(parameters_.a, spec_.dtype, stored(lane_index),
                          stored(first_index + column));
      };
      // The copies from `begin` to before `end` are of elements that are stored.
      const Value diagonal = as_signed(lane_index - first_index);
      const Value nearest = spec_.is_transposed ? diagonal + 1 : diagonal;
      const Value begin = spec_.is_transposed ? nearest : diagonal - as_signed(reach_);
      const Value end = spec_.is_transposed
                            ? min(diagonal + as_signed(reach_) + 1, as_signed(order_ - first_index))
                            : select(lane_index < order_, nearest, 0);
      const int along = spec_.is_transposed ? spec_.pitch() : bytes_;
      const Value to = tiles_ + stage * spec_.stage_bytes() + first * along +
                       lane_ * (spec_.is_transposed ? bytes_ : spec_.pitch());
      Value from = address_at(0);
      Value distance = address_at(1) - from;
      for (int i = 0; i < count; ++i) {
        copy_element(spec_.dtype, to + i * along, from, (begin <= i) & (end > i));
        from = from + distance;
        distance = distance + bitcast(Type::u64, parameters_.a.growth * bytes_);
      }
    };
    builder_.if_((step <= own) & (own < steps_) & (step >= first_step_of(own)), copy);
    commit_element_copies(builder_);
  }

  /// Runs `body` for each column of a tile that the matrix has, or a few more.
  Values for_each_column(Value step, Value row_of_tile, const Values& b,
                         const std::function<void(Value column, Value a, Values& b)>& body) const {
    const int at_once = spec_.thread_columns == 1 ? 16 : 4;
    const Value count = min(order_ - step * kWarpSize, kWarpSize);
    return fold_range(
        builder_.integer(Type::u32, 0), count, at_once, b, [&](Value first, Values own) {
          Values a;
          for (int i = 0; i < at_once; ++i)
            a.push_back(load_element(spec_.dtype, row_of_tile + (first + i) * bytes_));
          for (size_t i = 0; i < a.size(); ++i) body(first + i, conjugated(a[i]), own);
          return own;
        });
  }

  /// Solves a diagonal tile. Each lane divides in every round, and the one whose turn it is counts.
  Values substitute(Value step, Value row_of_tile, const Values& b,
                    const std::optional<ptxgen::math::Divisor>& diagonal) const {
    const auto divided = [&](Value x) { return diagonal ? diagonal->divide(x) : x; };
    Values x = for_each_column(step, row_of_tile, b, [&](Value column, Value a, Values& own) {
      const Value is_stored = lane_ - column - 1 < min(reach_, kWarpSize);
      for (Value& sum : own) {
        const Value solved = builder_.shuffle(divided(sum), column);
        sum = select(is_stored, fma(-a, solved, sum), sum);
      }
    });
    for (Value& sum : x) sum = divided(sum);
    return x;
  }

  /// A row's solutions lie side by side, in vectors of this many.
  int solved_length() const { return std::min<int>(spec_.thread_columns, kVectorBytes / bytes_); }
  Value solved_at(Value row, int column) const {
    return solved_ + row * (spec_.thread_columns * bytes_) + column * bytes_;
  }
  void share(const Values& x) const {
    for (int i = 0; i < spec_.thread_columns; i += solved_length()) {
      store_elements(
          spec_.dtype,
          std::span(x).subspan(static_cast<size_t>(i), static_cast<size_t>(solved_length())),
          solved_at(lane_, i));
    }
  }

  Values subtract(Value step, Value row_of_tile, const Values& b) const {
    return for_each_column(step, row_of_tile, b, [&](Value column, Value a, Values& own) {
      Values x;
      for (int i = 0; i < spec_.thread_columns; i += solved_length())
        append(x, load_elements(spec_.dtype, solved_length(), solved_at(column, i)));
      for (size_t i = 0; i < own.size(); ++i) own[i] = fma(-a, x[i], own[i]);
    });
  }

  Value ticket() const { return parameters_.tickets + convert(Type::u64, place_.remainder * 4); }

  /// `known` is a variable, with the number of steps that this thread has seen solved. Blocks start
  /// in the order of their numbers, so the ones waited for are running.
  void wait_for(Value step, Value known) const {
    if (!spec_.is_chained) return;
    builder_.if_(known <= step, [&] {
      builder_.loop({}, [&](const Values& /*none*/) {
        builder_.assign({&known, 1}, {builder_.read_ticket(ticket())});
        return ptxgen::Builder::Iteration{{}, known <= step};
      });
    });
  }

  /// The last step's ticket leaves the count at zero.
  void announce_step(Value condition) const {
    if (!spec_.is_chained) return;
    builder_.if_(condition & (builder_.thread_index() == 0),
                 [&] { builder_.take_ticket(ticket(), steps_ - 1); });
  }

  /// Solves the rows of the steps from `first_own` on, one for each row warp.
  void solve_rows(Value first_own) const {
    const Value own = first_own + row_warp_;
    const Value first = first_step_of(first_own);
    const Value zero = builder_.integer(Type::u32, 0);
    for_range(zero, zero + (spec_.stages - 1), 1,
              [&](Value stage) { copy_tile(own, first + stage, stage); });
    Values given = load_b(own);
    for (Value& x : given) x = select((parameters_.is_scaled != 0) & (alpha_ != 1), alpha_ * x, x);
    std::optional<ptxgen::math::Divisor> diagonal;
    if (!spec_.is_unit) {
      const Value row = own * kWarpSize + lane_;
      diagonal.emplace(conjugated(load_element(
          spec_.dtype, address_of(parameters_.a, spec_.dtype, stored(row), stored(row)),
          row < order_)));
    }
    const Values b = builder_.variables(given);
    const Value known = builder_.variables({&zero, 1})[0];
    fold_range(first, min(first_own + spec_.row_warps, steps_), 1, {zero},
               [&](Value step, const Values& state) {
                 const Value stage = state[0];
                 const Value row_of_tile =
                     tiles_ + stage * spec_.stage_bytes() + lane_ * spec_.pitch();
                 wait_for_element_copies(builder_, spec_.stages - 2);
                 builder_.barrier();
                 // The fence of a ticket is slow, so it is taken while the next warp substitutes.
                 announce_step(step > first_own);
                 copy_tile(own, step + (spec_.stages - 1),
                           select(stage == 0, spec_.stages - 1, stage - 1));
                 builder_.if_(step == own, [&] {
                   const Values x = substitute(step, row_of_tile, b, diagonal);
                   share(x);
                   store_b(step, x);
                 });
                 builder_.if_((step < first_own) & (row_warp_ == 0), [&] {
                   wait_for(step, known);
                   share(load_b(step));
                 });
                 builder_.barrier();
                 builder_.if_((step < own) & (own < steps_) & (step >= first_step_of(own)),
                              [&] { builder_.assign(b, subtract(step, row_of_tile, b)); });
                 return Values{select(stage == spec_.stages - 1, 0, stage + 1)};
               });
    announce_step(builder_.from_bits(Type::pred, 1));
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Parameters<ParameterDeclarer> parameters_;
  int bytes_;
  Value lane_;
  Value row_warp_;
  Value column_warp_;
  Value order_;
  /// So many diagonals are stored beside the main one.
  Value reach_;
  Value steps_;
  /// These are in shared memory: this row warp's tile in the first stage, and this column warp's
  /// solutions in the step at hand.
  Value tiles_;
  Value solved_;
  /// This is the block's place along its chain, and its chain.
  FastDivisor::Division place_;
  Value first_column_;
  Value alpha_;
};

}  // namespace

ptxgen::Kernel emit(const Spec& spec) {
  ptxgen::Builder builder(format_text("substitution_{}_{}x{}", name_of(spec.dtype),
                                      spec.block_rows(), spec.block_columns()),
                          ptxgen::find_target(spec.sm).value(),
                          spec.block_rows() * spec.column_warps);
  SubstitutionKernel(builder, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::substitution
