#include "expressions/generator.hpp"

#include <algorithm>

#include "expressions/trial_maker.hpp"

namespace ocblas::test {
namespace {

class Generator : TrialMaker {
 public:
  explicit Generator(uint64_t seed) : TrialMaker(seed) {}

  Trial generate() && {
    const Shape shape = random_shape();
    add_output(shape);
    for (int more = pick({0, 0, 1, 1, 2, 3}); more > 0; --more) {
      add_output(one_in(10) ? random_shape() : one_in(3) ? smaller_than(shape) : shape);
    }
    return std::move(trial_);
  }

 private:
  struct Name {
    std::string text;
    Shape shape;
    bool is_writable = false;
  };

  Shape random_shape() {
    Shape shape(pick({0U, 1U, 1U, 1U, 2U, 2U, 2U, 2U, 2U, 3U, 3U, 3U, 4U, 5U, 6U, 7U, 8U}), 1);
    const Shape long_sizes = is_tidy_ ? Shape{16, 16, 32, 48, 80} : Shape{7, 8, 9, 17, 33, 70};
    for (size_t back = 1; back <= shape.size(); ++back) {
      const bool is_long = back == 1 ? shape.size() < 7 : back == 2 && shape.size() < 5;
      int64_t& size = shape[shape.size() - back] = is_long ? pick(long_sizes) : pick({1, 2, 2, 3});
      while (count_of(shape) > 2600) size /= 2;
    }
    if (shape.size() == 1) shape[0] *= pick({1, 9, 65});
    if (!shape.empty() && one_in(40)) shape[below(shape.size())] = 0;
    return shape;
  }

  const Name& add_name(const char* stem, const Shape& shape, bool is_writable = false) {
    return names_.emplace_back(Name{stem + std::to_string(names_.size()), shape, is_writable});
  }

  std::string new_tensor(const Shape& shape, bool is_writable) {
    std::string name = add_name("a", shape, is_writable).text;
    const Format format = pick(formats_);
    trial_.add_tensor(name, format, shape, random_layout(shape.size(), is_writable), is_writable);
    return name;
  }

  /// The second name may read an integer's bits as another type. A float's bits would show a NaN's
  /// payload.
  std::string second_name_for(const Name& first) {
    HostTensor tensor = trial_.tensors.at(first.text);
    const Format other = pick(kAllFormats);
    const bool differs = !tensor.format.is_float() && other.bytes == tensor.format.bytes;
    if (differs) tensor.format = other;
    std::string name = add_name("same", tensor.shape, !differs || !other.is_float()).text;
    trial_.tensors.emplace(name, tensor);
    return name;
  }

  std::string new_scalar() {
    std::string name = add_name("s", {}).text;
    trial_.scalars[name] = one_in(2)
                               ? Value{{}, true, pick({0.1, -2.5, 0.999, 3.0, 1e-40, -0.0, 7e4})}
                               : Value{{}, false, 0, pick({0, 1, 2, 3, 5, 100, -1, -7, 300})};
    return name;
  }

  /// Returns the names whose values broadcast to a shape.
  std::vector<Name> names_within(const Shape& shape) const {
    std::vector<Name> found;
    std::ranges::copy_if(names_, std::back_inserter(found), [&](const Name& name) {
      return name.shape.size() <= shape.size() &&
             std::equal(name.shape.rbegin(), name.shape.rend(), shape.rbegin(),
                        [](int64_t own, int64_t full) { return own == 1 || own == full; });
    });
    return found;
  }

  std::string leaf(const Shape& shape) {
    if (one_in(7)) {
      return pick(Words{"0", "1", "2", "3", "7", "127", "0.0", "0.5", "0.1", "2.0", "1e-3", "pi",
                        "inf", "nan"});
    }
    if (one_in(8)) return new_scalar();
    const std::vector<Name> known = names_within(shape);
    if (trial_.tensors.size() >= 24) return known.empty() ? "1" : pick(known).text;
    if (known.empty() || one_in(2)) {
      const bool is_writable = one_in(2);
      return new_tensor(one_in(12)  ? Shape{}
                        : one_in(3) ? smaller_than(shape)
                                    : shape,
                        is_writable);
    }
    const Name name = pick(known);
    return name.is_writable && one_in(4) ? second_name_for(name) : name.text;
  }

  Tree tree(const Shape& shape, int depth) {
    if (depth == 0 || one_in(6)) return {leaf(shape)};
    const auto node = [&](const char* word, size_t operands) {
      Tree made{word};
      while (made.operands.size() < operands) made.operands.push_back(tree(shape, depth - 1));
      return made;
    };
    switch (below(16)) {
      case 0: return node(pick(Words{"<", "<=", ">", ">=", "==", "!="}), 2);
      case 1: return node(pick(Words{"and", "or", "less", "greater_equal", "not_equal"}), 2);
      case 2: return node(pick(Words{"max", "min", "max", "min", "fmax", "fmin"}), 2);
      case 3: return node(pick(Words{"-", "-", "not", "abs", "relu", "sign", "square"}), 1);
      case 4: return node(pick(Words{"sqrt", "reciprocal", "floor", "ceil", "round", "trunc"}), 1);
      case 5: return node(pick(kAllFormats).name, 1);
      case 6:
      case 7: return node(pick(Words{"where", "where", "clamp", "fma"}), 3);
      case 8: return {"**", {tree(shape, depth - 1), {"2"}}};
      default: return node(pick(Words{"+", "+", "-", "-", "*", "*", "/"}), 2);
    }
  }

  std::string target(const Shape& shape) {
    std::vector<Name> known = names_;
    std::erase_if(known,
                  [&](const Name& name) { return !name.is_writable || name.shape != shape; });
    return known.empty() || one_in(2) ? new_tensor(shape, true) : pick(known).text;
  }

  void add_output(const Shape& shape) {
    Tree value = tree(shape, pick({1, 2, 2, 3}));
    if (one_in(3)) {
      const std::string temporary = add_name("t", shape).text;
      trial_.statements.push_back({temporary, value});
      value = {pick(Words{"+", "-", "*"}), {tree(shape, 2), {temporary}}};
    }
    trial_.statements.push_back({target(shape), value});
  }

  std::vector<Name> names_;
};

}  // namespace

Trial random_trial(uint64_t seed) { return Generator(seed).generate(); }

}  // namespace ocblas::test
