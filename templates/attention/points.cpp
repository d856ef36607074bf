#include "templates/attention/points.hpp"

#include "ptxgen/math/math.hpp"
#include "templates/common/cached.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

size_t offset_of_key(size_t key) { return key / 2 * 8 + key % 2; }

}  // namespace

Points::Points(const Work& work, Values rows)
    : work_(&work), formula_(&work.context.formula), rows_(std::move(rows)) {}

void Points::prepare(NodeId id) {
  const std::vector<bool> is_needed = reachable(formula_->graph, {&id, 1});
  for (NodeId own = 0; own <= id; ++own) {
    for (size_t row = 0; is_needed[own] && row < rows_.size(); ++row) {
      if (!formula_->depends(own, Formula::kKey)) {
        at(own, row, 0);
      } else if (formula_->node(own).primitive == Primitive::array) {
        row_address(own, row);
      }
    }
  }
}

Points Points::with_keys(const Values& keys) const {
  Points points = *this;
  points.keys_ = keys;
  return points;
}

Points Points::with_fragments(Value first, int count) const {
  const Value lane = first.builder().lane_index();
  const Value own = first + (lane & 3) * 2;
  Values keys;
  for (size_t key = 0; key < static_cast<size_t>(count / 4); ++key)
    keys.push_back(own + offset_of_key(key));
  Points points = with_keys(keys);
  keys.clear();
  for (int key = 0; key < count; key += kWarpSize) keys.push_back(first + lane + key);
  points.lanes_.push_back(with_keys(keys));
  return points;
}

Points::Place Points::place_of(NodeId id, size_t row, size_t key) const {
  return {id, formula_->depends(id, Formula::kRow) ? row : 0,
          formula_->depends(id, Formula::kKey) ? key : 0};
}

Value Points::at(NodeId id, size_t row, size_t key) {
  return cached(values_, place_of(id, row, key), [&] { return compute(id, row, key); });
}

Value Points::key_inside(size_t key) const {
  return min(keys_[key], work_->context.parameters.keys - 1);
}

Value Points::row_address(NodeId array, size_t row) {
  return cached(row_addresses_, place_of(array, row, 0), [&] {
    const size_t index = formula_->node(array).index();
    return formula_->depends(array, Formula::kRow) ? work_->row_of(index, rows_[row])
                                                   : work_->arrays[index].start;
  });
}

Value Points::address_of(Factor factor, size_t key) {
  const auto& [array, offset] = formula_->factors[factor];
  const Value address = work_->along(array, work_->arrays[array].start, key_inside(key));
  return offset ? address_past(address, at(*offset, 0, key), work_->arrays[array].dtype) : address;
}

Value Points::from_lane(NodeId id, size_t key) {
  ptxgen::Builder& builder = work_->context.builder;
  const Value own = lanes_[0].at(id, 0, offset_of_key(key) / kWarpSize);
  const Value lane = (builder.lane_index() & 3) * 2 + offset_of_key(key) % kWarpSize;
  return builder.shuffle(own, lane);
}

Value Points::compute(NodeId id, size_t row, size_t key) {
  const Node& node = formula_->node(id);
  const bool is_by_key = formula_->depends(id, Formula::kKey);
  if (node.primitive == Primitive::dot)
    return cast_unrounded(products_[key / 2 * 4 + row * 2 + key % 2], formula_->spec.sum_dtype(),
                          node.dtype);
  if (!lanes_.empty() && is_by_key && !formula_->depends(id, Formula::kRow) &&
      formula_->depends(id, Formula::kMemory))
    return from_lane(id, key);
  if (node.primitive == Primitive::array) {
    const Value start = row_address(id, row);
    const Value address = is_by_key ? work_->along(node.index(), start, key_inside(key)) : start;
    return work_->arrays[node.index()].load(address, 1)[0];
  }
  if (const std::optional<Value> quick = from_short_operands(node, row, key)) return *quick;
  Values operands;
  for (const NodeId operand : node.operands) operands.push_back(at(operand, row, key));
  // Its error is far below that of the rounded weights.
  if (node.primitive == Primitive::div && node.dtype == DType::f32 && is_by_key &&
      formula_->spec.core != Core::fma && !formula_->depends(node.operands[1], Formula::kKey)) {
    return operands[0] * cached(shorts_, place_of(node.operands[1], row, 0), [&] {
             return ptxgen::math::divide(work_->context.builder.real(Type::f32, 1), operands[1],
                                         ptxgen::math::Accuracy::half);
           });
  }
  return work_->context.lowering.apply(id, operands);
}

// These positions are not clamped to the last key. Any index made of them is checked like any
// other.
std::optional<Value> Points::from_short_operands(const Node& node, size_t row, size_t key) {
  if (node.operands.empty() || lanes_.empty() ||
      !std::ranges::all_of(node.operands, std::bind_front(&Formula::is_short, formula_)))
    return std::nullopt;
  const Value a = short_at(node.operands.front(), row, key);
  const Value b = short_at(node.operands.back(), row, key);
  switch (node.primitive) {
    case Primitive::less: return a < b;
    case Primitive::less_equal: return a <= b;
    case Primitive::equal: return a == b;
    case Primitive::not_equal: return a != b;
    case Primitive::cast:
      if (node.dtype == DType::f32) return convert(Type::f32, a);
      [[fallthrough]];
    default: return std::nullopt;
  }
}

Value Points::short_at(NodeId id, size_t row, size_t key) {
  return cached(shorts_, place_of(id, row, key), [&] {
    const Node& node = formula_->node(id);
    const auto of = [&](size_t i) { return short_at(node.operands[i], row, key); };
    if (!formula_->depends(id, Formula::kKey)) return convert(Type::s32, at(id, row, 0));
    if (node.primitive == Primitive::array) {
      const Value first = convert(Type::u32, row_address(id, row)) + keys_[0];
      return bitcast(Type::s32, first + offset_of_key(key));
    }
    const Value a = of(0);
    if (node.operands.size() == 1) return node.primitive == Primitive::neg ? -a : abs(a);
    const Value b = of(1);
    return node.primitive == Primitive::add ? a + b : a - b;
  });
}

}  // namespace ocblas::templates::attention
