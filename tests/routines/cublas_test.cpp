// This test gives every routine of the header and its twin in cuBLAS the same large, ragged call.

#include "peers/cublas.hpp"

#include "routines/cublas_form.hpp"
#include "routines/sampler.hpp"
#include "support/environment.hpp"

namespace ocblas::test::cublas_test {
namespace {

using Kind = Parameter::Kind;

constexpr int64_t kPoolParts = 12'000'000;

/// Every operand is a copy of a stretch of these numbers. They are small, so that a matrix with
/// ones on its diagonal is well conditioned, and a long sum is about as large as one of them.
const uint8_t* random_pool(Format format) {
  static auto& pools = *new std::map<int, DeviceBytes>;
  if (!pools.contains(format.dtype)) {
    std::mt19937 random(1);
    Bytes bytes(static_cast<size_t>(kPoolParts * format.bytes));
    for (int64_t i = 0; i < kPoolParts; ++i) {
      Type{format}.store(bytes.data() + i * format.bytes,
                         static_cast<double>(random()) * 0x1p-38 - 0x1p-7);
    }
    pools.try_emplace(format.dtype, bytes.data(), std::ssize(bytes));
  }
  return pools.at(format.dtype).data();
}

Arguments large_sizes(Sampler& sampler, const Routine& routine) {
  const auto about = [&](int64_t size) { return size + sampler.draw("excess", {3, 13, 29, 50}); };
  if (routine.is_level_1()) return {{"n", about(1'000'000)}};
  if (routine.is_factorization()) {
    const int64_t n = sampler.draw("order", {7, 29, 61, 150});
    return {{"m", n + 9}, {"n", n}, {"nrhs", 11}, {"batch", 2000 / n}};
  }
  if (routine.has("batch")) {
    return {{"m", about(130)}, {"n", about(64)}, {"k", about(96)}, {"batch", 37}};
  }
  if (routine.is("gbmv sbmv hbmv tbmv tbsv")) {
    const int64_t k = sampler.draw("diagonals", {5, 37, 131});
    return {{"m", about(9000)}, {"n", about(10'000)}, {"k", k}, {"kl", k}, {"ku", 20}};
  }
  if (routine.has("x")) return {{"m", about(1900)}, {"n", about(2048)}};
  return {{"m", about(1024)}, {"n", about(1100)}, {"k", about(750)}};
}

/// This is one library's copy of a call's operands.
class Call {
 public:
  explicit Call(const Case& given) : arguments(given.numbers), case_(given) {
    for (const Parameter& parameter : given.routine->parameters) {
      if (parameter.kind == Kind::array) add_array(parameter);
      if (parameter.kind == Kind::integers) add_integers(parameter);
      if (parameter.kind == Kind::scalar || parameter.kind == Kind::host_info)
        add_scalar(parameter);
    }
  }

  Bytes result(const Parameter& parameter) const {
    if (!parameter.is_in_device_memory()) return scalars_.at(parameter.name);
    const auto& [data, bytes] = arrays_.at(parameter.name);
    return download(data, bytes);
  }

  Arguments arguments;

 private:
  void add_scalar(const Parameter& parameter) {
    // rotm's param is the longest, with five numbers. Its first is the flag.
    const Type part = case_.type_of(parameter).real();
    Bytes& bytes = scalars_[parameter.name] = Bytes(static_cast<size_t>(5 * part.bytes()));
    for (int64_t i = 0; i < 5; ++i) {
      const auto position = static_cast<double>(2 * std::ssize(scalars_) + i);
      part.store(bytes.data() + i * part.bytes(), 0.4 + 0.11 * position);
    }
    if (parameter.name == "param") part.store(bytes.data(), -1);
    arguments.point(parameter.name, bytes.data());
  }

  void add_integers(const Parameter& parameter) {
    const int64_t n = arguments["n"];
    std::vector<int> values(
        static_cast<size_t>(layout_of(*case_.routine, parameter.name, arguments).rows));
    for (int64_t i = 0; i < std::ssize(values); ++i)
      values[static_cast<size_t>(i)] = static_cast<int>(n - 7 * i % (n - i % n));
    const int64_t bytes = std::ssize(values) * int64_t{sizeof(int)};
    arrays_[parameter.name] = {memory_.emplace_back(values.data(), bytes).data(), bytes};
    arguments.point(parameter.name, memory_.back().data());
  }

  void add_array(const Parameter& parameter) {
    const std::string& name = parameter.name;
    const Type type = case_.type_of(parameter);
    Layout layout = layout_of(*case_.routine, name, arguments);
    if (layout.has_leading_dimension()) {
      layout.leading = leading_dimension(layout, type, case_.placement);
      arguments[leading_name(name)] = layout.leading;
    }
    // cuBLAS needs the entries of a batch to be aligned.
    const int64_t stride = arguments[stride_name(name)] = (layout.reach() / 16 + 1) * 16;
    const int64_t bytes = static_cast<int64_t>(case_.batch()) * stride * type.bytes();
    uint8_t* data = memory_.emplace_back(bytes).data();
    const uint8_t* source = random_pool(type.part) + std::ssize(arrays_) * 100'003 * type.bytes();
    require(ocblas_memcpy(shared_handle(), data, source, static_cast<size_t>(bytes)));
    arrays_[name] = {data, bytes};

    std::vector<uint8_t*> entries(case_.batch());
    for (size_t i = 0; i < entries.size(); ++i) {
      entries[i] = data + static_cast<int64_t>(i) * stride * type.bytes();
      if (name.starts_with('A')) make_dominant(entries[i], layout);
    }
    if (parameter.is_list) {
      data =
          memory_.emplace_back(entries.data(), std::ssize(entries) * int64_t{sizeof data}).data();
    }
    arguments.point(name, data);
  }

  /// Gives each column of a solver's matrix one large element. Those of getrf need swaps, and leave
  /// no doubt about the pivots.
  void make_dominant(uint8_t* matrix, const Layout& layout) const {
    const Routine& routine = *case_.routine;
    if (layout.has_unit_diagonal || !(routine.is_substitution() || routine.is_factorization()))
      return;
    Bytes large(static_cast<size_t>(case_.type.bytes()));
    for (int64_t j = 0; j < layout.columns; ++j) {
      case_.type.store(large.data(), {j % 3 == 0 ? -1.5 : 1.25, 0.5});
      const int64_t row = routine.is("getrf") ? (j + 3) % layout.rows : j;
      upload(matrix + layout.place(row, j) * case_.type.bytes(), large);
    }
  }

  const Case& case_;
  std::vector<DeviceBytes> memory_;
  std::map<std::string, std::pair<uint8_t*, int64_t>> arrays_;
  std::map<std::string, Bytes> scalars_;
};

void run_ocblas(const Case& given, Arguments arguments) {
  for (const Parameter& parameter : given.routine->parameters) {
    if (parameter.kind == Kind::dtype) arguments[parameter.name] = given.type_of(parameter).dtype();
  }
  require(ocblas_set_pointer_mode(shared_handle(), OCBLAS_POINTER_MODE_HOST));
  require((*given.routine)(shared_handle(), arguments));
}

void run_cublas(const Cublas& cublas, const Case& given, Arguments arguments) {
  // cuBLAS has no Ex forms of gemv.
  const std::string& ours = given.routine->name;
  const Routine& routine =
      ours.starts_with("gemv")
          ? routine_named((given.type.is_complex ? 'z' : 's') + ours.substr(0, ours.rfind("_ex")))
          : *given.routine;
  for (const Parameter& parameter : routine.parameters) {
    if (parameter.kind == Kind::dtype) arguments[parameter.name] = given.type_of(parameter).dtype();
  }
  const std::string name = name_in_cublas(Cublas::library(), routine, Width::wide);
  std::apply([&](auto... all) { cublas(name, all...); }, words_for_cublas(routine, arguments));
}

/// Each number may differ by a little of its own size, and of the mean size. Of every `period`
/// numbers, only the first `compared` count.
void expect_close(const Bytes& ours, const Bytes& theirs, Type part, int64_t period,
                  int64_t compared) {
  const int64_t count = std::ssize(ours) / part.bytes();
  const auto at = [&](const Bytes& bytes, int64_t i) {
    return part.load(bytes.data() + i * part.bytes()).real();
  };
  double mean = 0;
  for (int64_t i = 0; i < count; ++i) mean += std::abs(at(theirs, i)) / static_cast<double>(count);
  const double tolerance = (part.bytes() == 2 ? 8 : 2048) * part.epsilon();
  for (int64_t i = 0; i < count; ++i) {
    const double expected = at(theirs, i);
    if (std::abs(at(ours, i) - expected) <= tolerance * (std::abs(expected) + mean)) continue;
    if (i % period >= compared) continue;
    FAIL() << "number " << i << " of " << count << " is " << at(ours, i) << ", and " << expected
           << " in cuBLAS";
  }
}

void expect_same(const Case& given, const Parameter& output, const Call& ours, const Call& theirs) {
  SCOPED_TRACE(output.name);
  const Type type = given.type_of(output);
  const Bytes got = ours.result(output);
  const Bytes expected = theirs.result(output);
  if (!type.part.is_float() || given.routine->is("amax amin")) {
    EXPECT_TRUE(got == expected);
  } else if (!given.routine->is("gels")) {
    expect_close(got, expected, type.real(), 1, 1);
  } else if (output.name == "C") {
    // cuBLAS defines nothing but the solution, which is the first n rows of C.
    const int64_t parts = type.is_complex ? 2 : 1;
    const int64_t stride = ours.arguments["sc"] * type.bytes();
    for (int64_t start = 0; start < std::ssize(got); start += stride) {
      expect_close({got.begin() + start, got.begin() + start + stride},
                   {expected.begin() + start, expected.begin() + start + stride}, type.real(),
                   ours.arguments["ldc"] * parts, ours.arguments["n"] * parts);
    }
  }
}

void compare(const Cublas& cublas, const Case& given) {
  SCOPED_TRACE(given.describe());
  const Call ours(given);
  const Call theirs(given);
  try {
    run_ocblas(given, ours.arguments);
    run_cublas(cublas, given, theirs.arguments);
  } catch (const std::runtime_error& error) {
    FAIL() << error.what();
  }
  for (const Parameter& parameter : given.routine->parameters) {
    if (parameter.is_written) expect_same(given, parameter, ours, theirs);
  }
}

std::string_view group_of(const Routine& routine) {
  if (routine.is_level_1()) return "Level1";
  if (routine.is_factorization()) return "Factorizations";
  if (routine.has("batch")) return "Batches";
  return routine.has("x") ? "Level2" : "Level3";
}

std::vector<std::pair<Type, Type>> types_to_compare(const Routine& routine) {
  const auto both = [](char letter) { return std::pair{Type::of(letter), Type::of(letter)}; };
  if (routine.type != 0) return {both(routine.type)};
  if (routine.is("gemv")) return {both('s'), both('z')};
  return {{{kF16}, {kF16}}, {{kBf16}, {kF32}}, both('c')};
}

class EveryRoutine : public testing::TestWithParam<const char*> {};

TEST_P(EveryRoutine, AgreesWithCublas) {
  SKIP_WITHOUT_GPU();
  if (Cublas::library() == nullptr) GTEST_SKIP() << "needs cuBLAS";
  const Cublas cublas;
  Sampler sampler;
  for (const Routine& routine : all_routines()) {
    if (group_of(routine) != GetParam()) continue;
    for (const auto& [type, output_type] : types_to_compare(routine)) {
      Case given = sampler.with_sizes(routine, large_sizes(sampler, routine));
      given.type = type;
      given.output_type = output_type;
      given.pointer_mode = OCBLAS_POINTER_MODE_HOST;
      given.is_in_place = false;
      // A routine of one vector would do nothing with a negative increment.
      if (routine.is_level_1() && !routine.has("y")) {
        given.numbers["incx"] = std::abs(given.numbers["incx"]);
      }
      compare(cublas, given);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryRoutine,
                         testing::Values("Level1", "Level2", "Level3", "Batches", "Factorizations"),
                         [](const auto& tested) { return std::string(tested.param); });

}  // namespace
}  // namespace ocblas::test::cublas_test
