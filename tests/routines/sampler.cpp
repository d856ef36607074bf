#include "routines/sampler.hpp"

#include <numeric>

#include "support/environment.hpp"

namespace ocblas::test {
namespace {

Choices with_more_on_gpu(Choices choices, const Choices& more) {
  if (on_gpu()) choices.insert(choices.end(), more.begin(), more.end());
  return choices;
}

Choices operations_of(const Routine& routine, Type type) {
  if (routine.is("gels")) return {OCBLAS_OP_N};
  if (routine.is("herk herkx her2k")) return {OCBLAS_OP_N, OCBLAS_OP_C};
  if (routine.is("syrk syrkx syr2k") && type.is_complex) return {OCBLAS_OP_N, OCBLAS_OP_T};
  return {OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C};
}

/// Counts the real multiply-adds of a routine of level 3, as if its matrices were dense.
int64_t work_of(const Routine& routine, const Arguments& sizes) {
  const int64_t n = sizes["n"];
  const int64_t m = routine.has("m") ? sizes["m"] : n;
  const int64_t order = sizes["side"] == OCBLAS_SIDE_LEFT ? m : n;
  const int64_t terms = routine.type == 's' || routine.type == 'd' ? 1 : 4;
  return m * n * (routine.has("k") ? sizes["k"] : order) * terms * sizes["batch"];
}

}  // namespace

std::vector<const Routine*> routines_of(std::string_view stems) {
  std::vector<const Routine*> found;
  for (const Routine& routine : all_routines()) {
    if (routine.is(stems)) found.push_back(&routine);
  }
  if (found.empty()) throw std::invalid_argument("no routine is one of " + std::string(stems));
  return found;
}

size_t samples(size_t on_simulator) {
  if (on_gpu()) return 5 * on_simulator;
#ifdef OCBLAS_IS_SANITIZED
  return (on_simulator + 3) / 4;
#else
  return on_simulator;
#endif
}

Sampler::Sampler() {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::seed_seq seed(name.begin(), name.end());
  random_.seed(seed);
}

int64_t Sampler::draw(const std::string& name, const Choices& choices) {
  std::string key = name;
  for (const int64_t choice : choices) key.append(" ").append(std::to_string(choice));
  Choices& deck = decks_[key];
  if (deck.empty()) {
    deck = choices;
    std::shuffle(deck.begin(), deck.end(), random_);
  }
  const int64_t drawn = deck.back();
  deck.pop_back();
  return drawn;
}

const Routine& Sampler::draw_routine(const std::vector<const Routine*>& routines) {
  Choices positions(routines.size());
  std::iota(positions.begin(), positions.end(), 0);
  return *routines[static_cast<size_t>(draw("routine", positions))];
}

void Sampler::draw_types(Case& drawn) {
  const std::array<std::pair<Type, Type>, 8> types{{{{kF16}, {kF16}},
                                                    {{kF16}, {kF32}},
                                                    {{kBf16}, {kBf16}},
                                                    {{kBf16}, {kF32}},
                                                    {Type::of('s'), Type::of('s')},
                                                    {Type::of('d'), Type::of('d')},
                                                    {Type::of('c'), Type::of('c')},
                                                    {Type::of('z'), Type::of('z')}}};
  std::tie(drawn.type, drawn.output_type) =
      types.at(static_cast<size_t>(draw("types", {0, 1, 2, 3, 4, 5, 6, 7})));
}

void Sampler::draw_flags(Case& drawn) {
  for (const Parameter& parameter : drawn.routine->parameters) {
    const std::string& name = parameter.name;
    if (name.starts_with("inc")) drawn.numbers[name] = draw(name, {1, 1, -1, 2, -3});
    if (parameter.kind != Parameter::Kind::flag || drawn.numbers.values.contains(name)) continue;
    // Real and complex routines have a deck each, so that both meet every flag.
    drawn.numbers[name] =
        draw(name + (drawn.type.is_complex ? " complex" : ""),
             name.starts_with("op") ? operations_of(*drawn.routine, drawn.type) : Choices{0, 1});
  }
}

Case Sampler::with_sizes(const Routine& routine, const Arguments& sizes) {
  Case drawn(routine, sizes);
  if (routine.type == 0) draw_types(drawn);
  draw_flags(drawn);
  // Only aligned operands reach TMA, which is what a simulated Hopper is for.
  drawn.placement = on_simulated_hopper()
                        ? Placement::aligned
                        : static_cast<Placement>(draw("placement", {0, 0, 1, 2, 3}));
  drawn.pointer_mode = static_cast<ocblas_pointer_mode_t>(draw("pointer mode", {0, 1}));
  drawn.is_in_place = routine.is("trmm") && draw("in place", {0, 1}) == 1;
  return drawn;
}

Case Sampler::small(const Routine& routine) {
  return with_sizes(
      routine, {{"m", 7}, {"n", 5}, {"k", 3}, {"kl", 1}, {"ku", 2}, {"nrhs", 4}, {"batch", 3}});
}

Arguments Sampler::level_2_sizes(const Routine& routine) {
  const Choices orders =
      routine.has("batch")
          ? with_more_on_gpu({1, 7, 33, 65, 130}, {32, 257})
          : with_more_on_gpu({1, 17, 31, 33, 64, 65, 127, 129, 257, 290}, {128, 256, 513, 1030});
  Arguments sizes;
  for (const char* name : {"m", "n"}) sizes[name] = draw(name, orders);
  sizes["k"] = draw("k", {0, 1, 7, 15, 16, 31, 33, 63, 64, 140});
  for (const char* name : {"kl", "ku"}) sizes[name] = draw(name, {0, 1, 7, 8, 31, 32, 90});
  sizes["batch"] = draw("batch", {1, 3, 5});
  return sizes;
}

Arguments Sampler::level_3_sizes(const Routine& routine) {
  Arguments sizes{{"batch", routine.has("batch") ? draw("batch", {2, 3}) : 1}};
  if (routine.has("side")) sizes["side"] = draw("side", {0, 1});
  // The structured matrix keeps its order, and the other sizes give way to the time limit.
  const bool is_left = routine.has("side") && sizes["side"] == OCBLAS_SIDE_LEFT;
  const std::string kept = is_left || (routine.is("gemm") && draw("kept", {0, 1}) == 0) ? "m" : "n";
  if (on_simulated_hopper()) {
    for (const char* name : {"m", "n", "k"}) sizes[name] = draw(name, {64, 72, 80});
    sizes[kept] = draw("order", routine.has("batch") ? Choices{64, 72} : Choices{65, 96, 136});
    return sizes;
  }
  for (const char* name : {"m", "n", "k"})
    sizes[name] = draw(name, with_more_on_gpu({1, 5, 16, 17, 33, 65, 130}, {64, 128, 259}));
  sizes[kept] = draw("order", with_more_on_gpu({1, 15, 17, 32, 33, 63, 65, 127, 129, 259},
                                               {64, 128, 256, 257, 390, 530}));
  const int64_t limit = on_gpu() ? 60'000'000 : 1'000'000;
  for (int round = 0; round < 8 && work_of(routine, sizes) > limit; ++round) {
    for (const char* name : {"m", "n", "k"}) {
      if (name != kept && sizes[name] > 3) sizes[name] = sizes[name] / 2 + 1;
    }
  }
  return sizes;
}

Case Sampler::across_tiles(const Routine& routine) {
  return with_sizes(routine, routine.has("x") ? level_2_sizes(routine) : level_3_sizes(routine));
}

}  // namespace ocblas::test
