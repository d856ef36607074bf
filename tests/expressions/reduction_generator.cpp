#include <utility>

#include "expressions/generator.hpp"
#include "expressions/row_evaluator.hpp"
#include "expressions/trial_maker.hpp"

namespace ocblas::test {
namespace {

/// Every value broadcasts to one shape, so any two combine.
class ReductionGenerator : TrialMaker {
 public:
  explicit ReductionGenerator(uint64_t seed) : TrialMaker(seed), shape_(random_shape()) {
    if (one_in(2)) formats_.push_back(pick(kFloatFormats));
    usual_axis_ = one_in(2) ? 1 : below(shape_.size() + 1);
  }

  Trial generate() && {
    const int count = count_of(shape_) > 20'000 ? pick({1, 2}) : pick({1, 2, 2, 3, 4, 6});
    for (int i = 0; i < count; ++i) add_output(i == 0 || !one_in(3));
    return std::move(trial_);
  }

 private:
  struct Term {
    Tree tree;
    Shape shape;
    /// This has a bit for each axis, starting from the last.
    unsigned reduced_axes = 0;
    /// If this is false, the evaluator has only a bound for the value.
    bool is_exact = true;
  };

  Shape random_shape() {
    const int64_t most = one_in(100) ? 300'000 : one_in(15) ? 40'000 : pick({40, 300, 1500, 5000});
    Shape shape(pick({1U, 1U, 2U, 2U, 2U, 2U, 2U, 3U, 3U, 3U, 4U, 5U, 6U, 8U}), 1);
    const Shape sizes = is_tidy_ ? Shape{1, 2, 4, 16, 32, 48} : Shape{1, 2, 3, 5, 9, 33, 70};
    for (size_t axis = shape.size(); axis-- > 0;) {
      shape[axis] = shape.size() > 3 ? pick({1, 2, 2, 2, 3}) : pick(sizes);
      if (count_of(shape) > most) shape[axis] = 1;
    }
    int64_t& longest = one_in(2) ? shape.back() : shape[below(shape.size())];
    longest = 1;
    const int64_t room = most / count_of(shape);
    longest = room - static_cast<int64_t>(below(static_cast<size_t>(room))) * 3 / 4;
    if (is_tidy_ && longest > 16) longest -= longest % 16;
    return shape;
  }

  std::string new_name(const char* stem) { return stem + std::to_string(name_count_++); }

  Term new_tensor(const Shape& shape, bool is_writable, bool is_exact = true) {
    const std::string name = new_name("a");
    Format format = pick(formats_);
    if (!is_exact && !format.is_float()) format = pick(kFloatFormats);
    trial_.add_tensor(name, format, shape, random_layout(shape.size(), is_writable), is_writable);
    trial_.make_small(name, pick({0, 0, 0, 30, -30}));
    if (format.is_float() && one_in(20)) {
      for (int i = 0; i < 2; ++i) {
        const auto index = static_cast<int64_t>(below(static_cast<size_t>(count_of(shape))));
        trial_.set_element(name, index, pick<double>({NAN, kInfinity, -kInfinity}));
      }
    }
    if (is_writable) writable_.push_back(name);
    return known_[name] = {{name}, shape};
  }

  Term leaf(bool must_be_exact) {
    std::vector<Term> usable;
    for (const auto& [name, term] : known_) {
      if (term.is_exact || !must_be_exact) usable.push_back(term);
    }
    if (usable.empty() || (one_in(3) && trial_.tensors.size() < 16)) {
      const bool is_writable = !one_in(3);
      return new_tensor(!known_.empty() && one_in(3) ? smaller_than(shape_) : shape_, is_writable);
    }
    Term term = pick(usable);
    if (is_plain_output(term.tree.word) && one_in(8) && trial_.tensors.size() < 16) {
      const std::string second = new_name("same");
      trial_.tensors.emplace(second, trial_.tensors.at(term.tree.word));
      writable_.push_back(second);
      term.tree.word = second;
      known_[second] = term;
    }
    return term;
  }

  /// Returns true if the name may be written, and reads with its tensor's own shape.
  bool is_plain_output(const std::string& name) const {
    return std::ranges::count(writable_, name) > 0 &&
           known_.at(name).shape == trial_.tensors.at(name).shape;
  }

  static Term joined(const char* word, const Term& a, const Term& b) {
    const bool a_is_longer = a.shape.size() > b.shape.size();
    Term both{{word, {a.tree, b.tree}},
              (a_is_longer ? a : b).shape,
              a.reduced_axes | b.reduced_axes,
              a.is_exact && b.is_exact};
    const Shape& shorter = (a_is_longer ? b : a).shape;
    std::transform(shorter.rbegin(), shorter.rend(), both.shape.rbegin(), both.shape.rbegin(),
                   std::ranges::max);
    for (size_t back = 0; back < both.shape.size(); ++back) {
      if (both.shape[both.shape.size() - 1 - back] > 1) both.reduced_axes &= ~(1U << back);
    }
    return both;
  }

  Term reduction(int depth, bool must_be_exact) {
    const std::string word = must_be_exact
                                 ? pick(Words{"sum", "sum", "max", "min", "argmax", "argmin"})
                             : one_in(4) ? "sum"
                                         : pick(kReductions);
    Term made = term(depth - 1, must_be_exact || word.starts_with("arg"));
    made.tree = {word, {made.tree}};
    made.is_exact &= word != "mean" && word != "var";
    const size_t rank = made.shape.size();
    // Most reductions take the same axis, since such reductions share a launch.
    size_t back = usual_axis_ > rank || one_in(4) ? below(rank + 1) : usual_axis_;
    while (back > 0 && made.shape[rank - back] == 1 && !one_in(4)) back = below(rank + 1);
    if (back == 0) {
      made.tree.operands.push_back({"keepdims=True"});
      made.shape.assign(rank, 1);
      made.reduced_axes = (1U << rank) - 1;
      return made;
    }
    const int axis = static_cast<int>(one_in(2) ? rank : 0) - static_cast<int>(back);
    made.tree.operands.push_back({"axis=" + std::to_string(axis)});
    made.tree.operands.push_back({"keepdims=True"});
    made.shape[rank - back] = 1;
    made.reduced_axes |= 1U << (back - 1);
    return made;
  }

  Term composite(int depth) {
    Term made = term(depth - 1, false);
    if (made.shape.empty()) return made;
    const std::string word = pick(Words{"softmax", "log_softmax", "rms_norm", "layer_norm"});
    made.tree = {word, {made.tree}};
    made.is_exact = false;
    if (word.ends_with("softmax")) return made;
    while (made.tree.operands.size() < (word == "rms_norm" ? 2 : 3)) {
      const bool is_literal = one_in(4) || trial_.tensors.size() >= 20;
      made.tree.operands.push_back(is_literal ? Tree{"2"}
                                              : new_tensor({made.shape.back()}, false).tree);
    }
    made.tree.operands.push_back({pick(Words{"1e-5", "0.5"})});
    return made;
  }

  Term term(int depth, bool must_be_exact) {
    if (depth <= 0 || one_in(5)) return leaf(must_be_exact);
    if (one_in(4)) return reduction(depth, must_be_exact);
    if (!must_be_exact && one_in(6)) return composite(depth);
    const bool compares = one_in(8);
    Term left = term(depth - 1, must_be_exact || compares);
    if (!compares && one_in(6)) {
      left.tree = {left.is_exact && one_in(2) ? pick(kAllFormats).name : pick(Words{"-", "abs"}),
                   {left.tree}};
      return left;
    }
    const Term right = one_in(5) ? Term{{pick(Words{"1", "2", "3", "2.0"})}, {}}
                                 : term(depth - 1, must_be_exact || compares);
    if (compares) return joined(pick(Words{"<", ">=", "==", "!="}), left, right);
    if (must_be_exact || !one_in(10))
      return joined(pick(Words{"+", "+", "-", "-", "*", "max"}), left, right);
    Term quotient = joined("/", left, right);
    quotient.is_exact = false;
    return quotient;
  }

  bool can_take(const std::string& name, const Term& value) const {
    if (!is_plain_output(name)) return false;
    const Term& old = known_.at(name);
    return (value.is_exact || trial_.tensors.at(name).format.is_float()) &&
           joined("+", old, value).shape == old.shape;
  }

  void store_without_reduced_axes(Term value) {
    Shape shape;
    for (size_t back = value.shape.size(); back-- > 0;) {
      if ((value.reduced_axes >> back) % 2 == 0)
        shape.push_back(value.shape[value.shape.size() - 1 - back]);
    }
    const Tree name = new_tensor(shape, true, value.is_exact).tree;
    trial_.statements.push_back({name.word, std::exchange(value.tree, name)});
    known_[name.word] = value;
  }

  void store(const Term& value) {
    std::vector<std::string> fitting = writable_;
    std::erase_if(fitting, [&](const std::string& name) { return !can_take(name, value); });
    const bool is_new = fitting.empty() || !one_in(3);
    if (is_new && value.reduced_axes != 0 && one_in(2)) return store_without_reduced_axes(value);
    const std::string name =
        is_new ? new_tensor(one_in(6) ? shape_ : value.shape, true, value.is_exact).tree.word
               : pick(fitting);
    trial_.statements.push_back({name, value.tree});
    for (const auto& [other, tensor] : trial_.tensors) {
      if (tensor.memory == trial_.tensors.at(name).memory) known_[other].is_exact = value.is_exact;
    }
  }

  void add_output(bool must_reduce) {
    const int depth = pick({1, 2, 2, 3});
    Term value = !must_reduce ? term(depth, false)
                 : one_in(6)  ? composite(depth)
                              : reduction(depth, false);
    if (one_in(3)) {
      if (one_in(2)) {
        const std::string temporary = new_name("t");
        trial_.statements.push_back({temporary, std::exchange(value.tree, {temporary})});
        known_[temporary] = value;
      }
      const Term other = term(1, false);
      value = joined(pick(Words{"+", "-", "*"}), other, value);
    }
    store(value);
  }

  Shape shape_;
  /// This counts from the end, where the last axis is 1. With 0, all axes are reduced.
  size_t usual_axis_ = 0;
  int name_count_ = 0;
  std::map<std::string, Term> known_;
  std::vector<std::string> writable_;
};

}  // namespace

Trial random_reduction_trial(uint64_t seed) { return ReductionGenerator(seed).generate(); }

}  // namespace ocblas::test
