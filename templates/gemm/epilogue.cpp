#include "templates/gemm/epilogue.hpp"

#include <algorithm>

#include "templates/common/lower.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;

// A group has up to 32 elements, so long code goes into a loop of its own.
size_t elements_per_iteration(const Graph& graph) {
  const int cost = cost_of(graph);
  return cost <= 40 ? SIZE_MAX : cost <= 80 ? 8 : cost <= 160 ? 4 : 1;
}

/// A group is what one iteration of the epilogue's loop works on.
struct Epilogue::Group {
  Values flattened() const {
    Values all{row, column};
    for (const Values& product : accumulators) append(all, product);
    for (const EpilogueView::Words& input : words) {
      for (const auto& [place, loaded] : input) append(all, loaded);
    }
    return all;
  }

  /// Undoes `flattened`.
  void refill(std::span<const Value> all) {
    const auto take = [&](std::span<Value> some) {
      std::ranges::copy(all.first(some.size()), some.begin());
      all = all.subspan(some.size());
    };
    take({&row, 1});
    take({&column, 1});
    for (Values& product : accumulators) take(product);
    for (EpilogueView::Words& input : words) {
      for (auto& [place, loaded] : input) take(loaded);
    }
  }

  // These two locate the group's first fragment. The places in `words` count from there.
  Value row;
  Value column;
  std::vector<Values> accumulators{};
  std::vector<EpilogueView::Words> words{};
};

Epilogue::Epilogue(const Graph& graph, const Spec& spec, const Declared& parameters,
                   const WorkTile& work, Value row, Value column)
    : builder_(row.builder()),
      spec_(spec),
      is_looped_(elements_per_iteration(graph) != SIZE_MAX),
      evaluator_(builder_, graph, parameters.scalars, elements_per_iteration(graph)),
      view_(EpilogueView(spec, work).moved(row, column)),
      guard_(spec, parameters, work),
      row_(row),
      column_(column),
      early_(graph.arrays().size() - spec.products) {}

void Epilogue::load_early(std::span<const Fragment> fragments, int registers) {
  // The evaluator's loop needs those registers.
  if (is_looped_) return;
  for (size_t input = 0; input < early_.size(); ++input) {
    EpilogueView::Words words = view_.places_of(input, fragments);
    const int count = static_cast<int>(words.size()) * view_.words_in_access(input);
    if (count > registers) continue;
    registers -= count;
    view_.load(input, words);
    early_[input] = std::move(words);
  }
}

Epilogue::Group Epilogue::group_at(std::span<const Fragment> model,
                                   std::span<const Fragment> fragments,
                                   const Values& accumulators) const {
  const auto length = static_cast<size_t>(spec_.vector_length());
  const auto [row, column, first_accumulator] = fragments[0];
  Group group{builder_.integer(Type::u32, row), builder_.integer(Type::u32, column)};
  for (size_t product = 0; product < spec_.products; ++product) {
    Values& own = group.accumulators.emplace_back();
    for (const Fragment& fragment : fragments)
      append(own, slice_of(accumulators, fragment.first_accumulator[product] / length, length));
  }
  for (size_t input = 0; input < early_.size(); ++input) {
    EpilogueView::Words& words = group.words.emplace_back();
    if (early_[input].empty()) continue;
    words = view_.places_of(input, model);
    for (auto& [place, loaded] : words)
      loaded = early_[input].at(view_.place_of(input, row + place.first, column + place.second));
  }
  return group;
}

// The evaluator's loop holds all that it is given in registers, and moves it in each iteration.
std::vector<Values> Epilogue::compute(std::span<const Values> arguments) const {
  const size_t length =
      is_looped_ ? std::min<size_t>(arguments[0].size(), 16) : arguments[0].size();
  std::vector<Values> results;
  for (size_t slice = 0; slice < arguments[0].size() / length; ++slice) {
    std::vector<Values> some;
    some.reserve(arguments.size());
    for (const Values& argument : arguments) some.push_back(slice_of(argument, slice, length));
    const std::vector<Values> computed = evaluator_.compute(some, static_cast<int>(length));
    results.resize(computed.size());
    for (size_t output = 0; output < results.size(); ++output)
      append(results[output], computed[output]);
  }
  return results;
}

std::vector<Values> Epilogue::finish_group(std::span<const Fragment> model, Group group) const {
  for (size_t product = 0; product < spec_.products; ++product) {
    Values& sums = group.accumulators[product];
    sums = guard_.checked(product, model, row_ + group.row, column_ + group.column, sums);
  }
  const EpilogueView view = view_.moved(group.row, group.column);
  const size_t inputs = early_.size();
  for (size_t input = 0; input < inputs; ++input) {
    EpilogueView::Words& words = group.words[input];
    if (words.empty()) view.load(input, words = view.places_of(input, model));
  }
  std::vector<Values> arguments = group.accumulators;
  for (size_t input = 0; input < inputs; ++input)
    arguments.push_back(view.elements_of(input, model, group.words[input]));
  std::vector<Values> results = compute(arguments);
  for (size_t output = 0; output < results.size(); ++output) {
    if (!spec_.is_boxed(output)) view.store(inputs + output, model, results[output]);
  }
  return results;
}

// The driver takes about 0.15 ms to compile each instruction, so this is a loop. Registers cannot
// be indexed, so each iteration ends by picking the next one's values.
void Epilogue::finish(std::span<const Fragment> fragments, size_t group_size,
                      const Values& accumulators, const BoxedStore& store_boxed) const {
  const std::span<const Fragment> model = fragments.first(std::min(group_size, fragments.size()));
  const size_t groups = fragments.size() / model.size();
  const auto group = [&](size_t number) {
    return group_at(model, fragments.subspan(number * model.size(), model.size()), accumulators);
  };
  Group current = group(0);
  const auto finish_current = [&](Value number) {
    const std::vector<Values> results = finish_group(model, current);
    if (store_boxed) store_boxed(number, results);
  };
  const Value zero = builder_.integer(Type::u32, 0);
  if (groups == 1) return finish_current(zero);
  const Values held = builder_.variables(current.flattened());
  current.refill(held);
  builder_.loop(std::array{zero}, [&](const Values& state) {
    finish_current(state[0]);
    const Value next = state[0] + 1;
    for (size_t i = 1; i < groups; ++i)
      builder_.if_(next == i, [&] { builder_.assign(held, group(i).flattened()); });
    return ptxgen::Builder::Iteration{{next}, next < groups};
  });
}

}  // namespace ocblas::templates::gemm
