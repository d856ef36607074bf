#include <algorithm>

#include "expressions/generator.hpp"

namespace ocblas::test {
namespace {

/// This uses few sizes, so that many values have one shape and could share a launch.
class ProductGenerator {
 public:
  explicit ProductGenerator(uint64_t seed) : trial_(seed), format_(any(kFloatFormats)) {
    for (int64_t& size : sizes_) size = any(std::array{1, 3, 8, 8, 16, 19});
  }

  Trial make() && {
    for (size_t count = 1 + below(3); count-- > 0;) {
      const Shape shape{any(sizes_), any(sizes_)};
      Tree value = below(2) == 0 ? product(shape, 2) : operation(shape, 3);
      const std::string target = below(3) == 0 ? tensor("c", shape) : new_output(shape);
      trial_.statements.push_back({target, std::move(value)});
      assigned_.emplace(shape, target);
    }
    return std::move(trial_);
  }

 private:
  size_t below(size_t bound) { return trial_.engine() % bound; }

  template <class Choices>
  typename Choices::value_type any(const Choices& choices) {
    return choices[below(choices.size())];
  }

  std::string new_output(const Shape& shape) {
    return tensor("y" + std::to_string(trial_.statements.size()), shape);
  }

  std::string tensor(const std::string& stem, const Shape& shape) {
    std::string name = stem + '_' + std::to_string(shape[0]) + '_' + std::to_string(shape[1]);
    if (trial_.tensors.contains(name)) return name;
    trial_.add_tensor(name, below(4) == 0 ? any(kFloatFormats) : format_, shape,
                      below(3) == 0 ? kTransposed : Layout{}, true);
    trial_.make_small(name, 0);
    return name;
  }

  /// Only the names that start with c are read before they are assigned.
  Tree leaf(const Shape& shape, bool is_factor) {
    const auto assigned = assigned_.find(shape);
    if (assigned != assigned_.end() && below(2) == 0) return {assigned->second};
    return {tensor(!is_factor && below(2) == 0 ? "c" : any(std::array{"a", "b"}), shape)};
  }

  /// The factor is clamped, so that the sums stay exact.
  Tree factor(const Shape& shape, int depth) {
    if (depth == 0 || below(2) == 0) return leaf(shape, true);
    return {"clamp", {value(shape, depth), {"-", {{"5"}}}, {"5"}}};
  }

  Tree product(const Shape& shape, int depth) {
    const int64_t inner = any(sizes_);
    return {"@", {factor({shape[0], inner}, depth), factor({inner, shape[1]}, depth)}};
  }

  Tree operation(const Shape& shape, int depth) {
    Tree left = value(shape, depth - 1);
    Tree right = value(below(4) == 0 ? Shape{1, shape[1]} : shape, depth - 1);
    if (below(4) == 0) right = {"max", {right, {any(std::array{"axis=0", "axis=1"})}}};
    return {any(std::array{"+", "-", "max"}), {left, right}};
  }

  Tree value(const Shape& shape, int depth) {
    if (depth == 0 || below(4) == 0) return leaf(shape, false);
    return below(2) == 0 ? product(shape, depth - 1) : operation(shape, depth);
  }

  Trial trial_;
  Format format_;
  std::array<int64_t, 2> sizes_{};
  std::map<Shape, std::string> assigned_;
};

}  // namespace

Trial random_product_trial(uint64_t seed) { return ProductGenerator(seed).make(); }

}  // namespace ocblas::test
