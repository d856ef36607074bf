#include "templates/prologue/block_tile.hpp"

#include <cmath>

#include "templates/common/loops.hpp"
#include "templates/common/tickets.hpp"

namespace ocblas::templates::prologue {

using ptxgen::Type;
using ptxgen::Value;

BlockTile::BlockTile(ptxgen::Builder& builder, const Graph& graph, const Spec& spec,
                     const Declared& parameters)
    : warp(builder.warp_index()),
      builder_(builder),
      graph_(graph),
      spec_(spec),
      parameters_(parameters),
      length_(cost_of(graph) <= 400 ? 4 : 1),
      column_bits_(parameters.column_warp_bits + spec.column_bits) {
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    if (graph.nodes()[id].primitive == Primitive::product) products.push_back(id);
  }
  const auto [split, tile] = parameters.tiles.divide(builder.block_index());
  const auto [column_tile, row_tile] = parameters.row_tiles.divide(tile);
  tile_ = tile;
  split_ = split;
  first_column_ = column_tile << column_bits_;
  first_row = row_tile * (8 * spec.row_groups);
  row_count = min(parameters.rows - first_row, 8 * spec.row_groups);
  first_step = split * parameters.split_steps;
  end_step = min(first_step + parameters.split_steps, parameters.steps.size);
}

Value BlockTile::first_column_of(Value its_warp) const {
  const Value own =
      its_warp - (its_warp >> parameters_.column_warp_bits << parameters_.column_warp_bits);
  return min(first_column_ + (own << spec_.column_bits),
             parameters_.columns - (1 << spec_.column_bits));
}

const Array& BlockTile::rows() const {
  return parameters_.arrays[graph_.nodes()[graph_.nodes()[products[0]].operands[0]].index()];
}

Value BlockTile::sum_address(Value buffer, Value its_warp, size_t product, Value row,
                             Value column) const {
  const Value line = (its_warp * products.size() + product) * (8 * spec_.row_groups) + row;
  return buffer + (line * ((1 << spec_.column_bits) + 1) + column) * 4;
}

void BlockTile::share(const Values& sums, Value buffer) const {
  const Value row = (builder_.lane_index() & 3) * 2;
  const size_t each = sums.size() / products.size();
  for (size_t product = 0; product < products.size(); ++product) {
    const Value own = sum_address(buffer, warp, product, row,
                                  builder_.lane_index() >> 2 << spec_.column_lane_bit);
    for (unsigned i = 0; i < each; ++i) {
      const unsigned column =
          spec_.column_of((i / 4 / spec_.row_groups * 2 + i / 2 % 2) << spec_.k_register_bits());
      const unsigned line = i / 4 % spec_.row_groups * 8 + i % 2;
      builder_.store(own, {&sums[product * each + i], 1},
                     static_cast<int32_t>(4 * (line * ((1U << spec_.column_bits) + 1) + column)));
    }
  }
}

/// An element's number counts through the block's columns, and then its rows.
Value BlockTile::column_at(Value element) const {
  return first_column_ + element - (element >> column_bits_ << column_bits_);
}

BlockTile::Sums BlockTile::sums_of_warps(Value buffer, Value element) const {
  const Value first_warp = (column_at(element) - first_column_) >> spec_.column_bits;
  const Value step = builder_.integer(Type::u32, 1) << parameters_.column_warp_bits;
  const auto length = static_cast<size_t>(length_);
  const Values all = fold_range(
      first_warp, builder_.integer(Type::u32, kWarps), step,
      Values(products.size() * length, builder_.real(Type::f32, 0)),
      [&](Value its_warp, Values sums) {
        for (size_t i = 0; i < sums.size(); ++i) {
          const Value column = min(column_at(element) + i % length, parameters_.columns - 1) -
                               first_column_of(first_warp);
          sums[i] = sums[i] + builder_.load(Type::f32, 1,
                                            sum_address(buffer, its_warp, i / length,
                                                        element >> column_bits_, column))[0];
        }
        return sums;
      });
  Sums sums;
  for (size_t product = 0; product < products.size(); ++product)
    sums.push_back(slice_of(all, product, length));
  return sums;
}

Value BlockTile::partial_address(Value split, size_t product, Value element) const {
  const Value first = ((tile_ * parameters_.splits + split) * products.size() + product)
                      << (column_bits_ + parameters_.row_bits);
  return parameters_.partials + convert(Type::u64, (first + element) * 4);
}

// All the loads go out together, since each trip to the cache is much of a short call.
BlockTile::Sums BlockTile::sums_of_splits(Value element) const {
  Sums sums;
  for (size_t product = 0; product < products.size(); ++product) {
    std::vector<Values> partials;
    partials.reserve(kMostSplits);
    for (int split = 0; split < kMostSplits; ++split)
      partials.push_back(
          builder_.load(Type::f32, length_,
                        partial_address(min(split, parameters_.splits - 1), product, element)));
    Values& total = sums.emplace_back(partials[0]);
    for (size_t split = 1; split < partials.size(); ++split) {
      for (size_t i = 0; i < total.size(); ++i)
        total[i] = select(parameters_.splits > split, total[i] + partials[split][i], total[i]);
    }
  }
  return sums;
}

// Parts cannot hold what is huge or not finite, and then leave a sum that is not finite.
Value BlockTile::guarded(const Weights& weights, size_t product, Value sum, Value row,
                         Value column) const {
  if (spec_.parts() == 1) return sum;
  const Type index = index_type(spec_.index_bits);
  return builder_.replace_if(~(abs(sum) < HUGE_VAL), {&sum, 1}, [&] {
    return fold_range(
        builder_.integer(Type::u32, 0), parameters_.steps.size << spec_.k_bits, 1,
        {builder_.real(Type::f32, 0)}, [&](Value k, Values total) {
          const Value weight =
              weights.compute_singly(k, column)[graph_.nodes()[products[product]].operands[1]]
                  .value();
          const Value x =
              rows().load(rows().at(std::array{convert(index, k), convert(index, row)}), 1)[0];
          return Values{fma(x, weight, total[0])};
        });
  })[0];
}

void BlockTile::run_epilogue(const Weights& weights, const Sums& sums, Value element) const {
  const Type index = index_type(spec_.index_bits);
  const std::vector<bool> is_needed = reachable_pointwise(graph_, nodes_of(graph_.outputs()));
  const Value row = first_row + (element >> column_bits_);
  std::vector<Lowering::Known> elements(static_cast<size_t>(length_),
                                        Lowering::Known(is_needed.size()));
  std::vector<std::array<Value, 2>> places;
  for (Lowering::Known& known : elements) {
    const Value column = min(column_at(element) + places.size(), parameters_.columns - 1);
    for (size_t product = 0; product < products.size(); ++product)
      known[products[product]] =
          guarded(weights, product, sums[product][places.size()], row, column);
    places.push_back({convert(index, column), convert(index, row)});
    for (size_t input = 0; input < graph_.arrays().size(); ++input) {
      const Array& array = parameters_.arrays[input];
      const NodeId id = graph_.arrays()[input].node;
      if (is_needed[id]) known[id] = array.load(array.at(places.back()), 1)[0];
    }
  }
  for (size_t i = 0; i < elements.size(); ++i) {
    builder_.if_(column_at(element) + i < parameters_.columns, [&] {
      for (NodeId id = 0; id < is_needed.size(); ++id) {
        if (is_needed[id]) weights.lowering.add(id, elements[i]);
      }
      const Array* array = &parameters_.arrays[graph_.arrays().size()];
      for (const Port& output : graph_.outputs()) {
        array->store(array->at(places[i]), {elements[i][output.node].value()});
        ++array;
      }
    });
  }
}

void BlockTile::finish(const Weights& weights, const Values& sums, Value buffer) const {
  builder_.barrier();
  share(sums, buffer);
  builder_.barrier();
  const auto for_own_elements = [&](const std::function<void(Value)>& body) {
    for_range(builder_.thread_index() * length_, row_count << column_bits_, kThreads * length_,
              [&](Value element) {
                builder_.if_(column_at(element) < parameters_.columns, [&] { body(element); });
              });
  };
  if (!spec_.is_split)
    return for_own_elements(
        [&](Value element) { run_epilogue(weights, sums_of_warps(buffer, element), element); });
  for_own_elements([&](Value element) {
    for (size_t product = 0; const Values& own : sums_of_warps(buffer, element))
      builder_.store(partial_address(split_, product++, element), own);
  });
  const Value is_last = is_last_split(parameters_.tickets, tile_, parameters_.splits);
  builder_.if_(is_last, [&] {
    for_own_elements(
        [&](Value element) { run_epilogue(weights, sums_of_splits(element), element); });
  });
}

}  // namespace ocblas::templates::prologue
