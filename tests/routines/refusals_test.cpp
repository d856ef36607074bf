// These tests spoil one argument at a time, in every routine that takes a matrix.

#include <gmock/gmock.h>

#include "routines/reference.hpp"
#include "routines/sampler.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::refusals_test {
namespace {

using Kind = Parameter::Kind;
using Mentions = std::vector<std::string>;

/// Checks that the last error has each of these as a whole word.
testing::AssertionResult mentions(const Mentions& expected) {
  const std::vector<std::string> words = words_of(ocblas_last_error());
  for (const std::string& word : expected) {
    if (std::find(words.begin(), words.end(), word) != words.end()) continue;
    return testing::AssertionFailure() << "'" << word << "' is not in: " << ocblas_last_error();
  }
  return testing::AssertionSuccess();
}

void expect_refusal(Trial& trial, const Arguments& arguments, ocblas_status_t status,
                    const Mentions& expected) {
  ASSERT_TRUE(refused(trial.run(arguments), status, {})) << "for " << expected[0];
  EXPECT_TRUE(mentions(expected));
}

Arguments with(const Trial& trial, const std::string& name, int64_t value) {
  Arguments arguments = trial.arguments;
  arguments[name] = value;
  return arguments;
}

void expect_invalid(Trial& trial, const std::string& name, int64_t value) {
  expect_refusal(trial, with(trial, name, value), OCBLAS_STATUS_INVALID_VALUE,
                 {name, std::to_string(value)});
}

/// Shows `spoil` each parameter of each routine, and checks that it writes nothing.
void for_each_parameter(void (*spoil)(Trial&, const Parameter&)) {
  Sampler sampler;
  for (const Routine& routine : all_routines()) {
    // geam and dgmm allow in-place calls and increments of 0, and have tests of their own.
    if (routine.is_level_1() || routine.is("geam dgmm")) continue;
    Case given = sampler.small(routine);
    given.placement = Placement::tight;
    given.is_in_place = false;
    Trial trial(given);
    for (const Parameter& parameter : routine.parameters) spoil(trial, parameter);
    EXPECT_TRUE(trial.has_written_nothing());
  }
}

TEST(RoutineRefusals, NameAnUnknownEnum) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    if (parameter.kind == Kind::dtype) expect_invalid(trial, parameter.name, 99);
    if (parameter.kind != Kind::flag) return;
    expect_invalid(trial, parameter.name, -1);
    expect_invalid(trial, parameter.name, parameter.name.starts_with("op") ? 3 : 2);
  });
}

TEST(RoutineRefusals, NameANegativeSizeOrBandAndAnIncrementOfZero) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    const std::string& name = parameter.name;
    const bool is_stride = name.starts_with('s');
    if (parameter.kind != Kind::number || is_stride) return;
    expect_invalid(trial, name, name.starts_with("inc") ? 0 : -2);
  });
}

TEST(RoutineRefusals, NameAShortLeadingDimension) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    if (parameter.kind != Kind::array) return;
    const Layout& layout = trial[parameter.name].layout();
    if (!layout.has_leading_dimension()) return;
    expect_invalid(trial, leading_name(parameter.name), layout.least_leading_dimension() - 1);
  });
}

TEST(RoutineRefusals, NameANullPointer) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    const std::string& name = parameter.name;
    if (name == "pivots" || name == "device_info") return;
    if (parameter.is_in_device_memory() || parameter.kind == Kind::scalar) {
      expect_refusal(trial, with(trial, name, 0), OCBLAS_STATUS_INVALID_POINTER, {name, "null"});
    }
    if (parameter.kind != Kind::host_info) return;
    EXPECT_NE(trial.run(with(trial, name, 0)), OCBLAS_STATUS_SUCCESS);
    EXPECT_TRUE(mentions({name, "null"}));
  });
}

TEST(RoutineRefusals, NameAnArrayOrAListInHostMemory) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    if (!parameter.is_in_device_memory()) return;
    const std::vector<Complex> on_host(1000);
    Arguments arguments = trial.arguments;
    arguments.point(parameter.name, on_host.data());
    expect_refusal(trial, arguments, OCBLAS_STATUS_INVALID_POINTER, {parameter.name});
  });
}

TEST(RoutineRefusals, NameABufferThatIsOneElementShort) {
  for_each_parameter([](Trial& trial, const Parameter& parameter) {
    if (!parameter.is_in_device_memory()) return;
    const std::string& name = parameter.name;
    const Operand& operand = trial[name];
    const int64_t needed = parameter.is_list ? trial.arguments["batch"] : operand.reach();
    const int64_t element = parameter.is_list ? int64_t{sizeof(void*)} : operand.type().bytes();
    expect_refusal(trial, with(trial, name, trial.arguments[name] + element),
                   OCBLAS_STATUS_BUFFER_TOO_SMALL,
                   {name, std::to_string(needed), std::to_string(needed - 1)});
  });
}

TEST(RoutineRefusals, SpareABufferThatEndsAtTheLastReferencedElement) {
  Sampler sampler;
  for (const char* stems :
       {"gbmv", "symv hemv", "sbmv hbmv", "spmv hpmv", "trmv", "tbmv", "tpmv", "trsv", "tbsv",
        "tpsv", "syr her", "spr2 hpr2", "symm hemm", "syrk herk", "syr2k her2k", "trmm", "trsm"}) {
    for (size_t i = 0; i < samples(2); ++i) {
      Case given = sampler.small(sampler.draw_routine(routines_of(stems)));
      given.placement = Placement::tight;
      run_and_check(given);
    }
  }
}

TEST(RoutineRefusals, NameAnOutputThatSharesOneElementWithAnInput) {
  for_each_parameter([](Trial& trial, const Parameter& input) {
    if (input.kind != Kind::array || input.is_written || input.is_list) return;
    const std::string output = trial.output_name();
    const Type type = trial[input.name].type();
    if (trial[output].type().bytes() != type.bytes()) return;
    // The output starts at the input's last element.
    const int64_t last = trial[input.name].reach() - 1;
    const Operand both({last + trial[output].reach(), 1, Layout::Storage::vector}, type);
    Arguments arguments = trial.arguments;
    arguments.point(input.name, both.argument());
    arguments.point(output, both.argument() + last * type.bytes());
    expect_refusal(trial, arguments, OCBLAS_STATUS_OVERLAP, {input.name, output});
    EXPECT_TRUE(both.is_unchanged());
  });
}

TEST(RoutineRefusals, NameTheTransposeThatAComplexRankUpdateLacks) {
  Sampler sampler;
  for (const Routine* routine : routines_of("syrk herk syrkx herkx syr2k her2k")) {
    Trial trial(sampler.with_sizes(*routine, {{"n", 4}, {"k", 4}}));
    if (!trial.setup().type.is_complex) continue;
    expect_refusal(trial, with(trial, "op", routine->is_hermitian() ? OCBLAS_OP_T : OCBLAS_OP_C),
                   OCBLAS_STATUS_INVALID_VALUE, {"op"});
    EXPECT_TRUE(trial.has_written_nothing());
  }
}

TEST(RoutineRefusals, NameALeastSquaresProblemThatIsTransposedOrWide) {
  for (const Routine* routine : routines_of("gels")) {
    Trial trial({*routine, {{"m", 5}, {"n", 5}, {"nrhs", 2}, {"batch", 2}}});
    EXPECT_NE(trial.run(with(trial, "op", OCBLAS_OP_T)), OCBLAS_STATUS_SUCCESS);
    EXPECT_TRUE(mentions({"op"}));
    EXPECT_NE(trial.run(with(trial, "m", 4)), OCBLAS_STATUS_SUCCESS);
    EXPECT_TRUE(mentions({"m", "n", "4", "5"}));
    EXPECT_TRUE(trial.has_written_nothing());
  }
}

TEST(RoutineRefusals, NameAListThatIsGivenTwice) {
  for (const auto& [name, output] :
       {std::pair{"dgeqrf_batched", "tau"}, {"dgetri_batched", "C"}, {"dtrsm_batched", "B"}}) {
    Trial trial({name, {{"m", 2}, {"n", 2}, {"batch", 2}}});
    Arguments twice = trial.arguments;
    twice.point(output, twice.pointer("A"));
    EXPECT_EQ(trial.run(twice), OCBLAS_STATUS_OVERLAP);
    EXPECT_THAT(ocblas_last_error(),
                testing::HasSubstr(std::string(output) + " and A are one list"));
    EXPECT_TRUE(trial.has_written_nothing());
  }
}

}  // namespace
}  // namespace ocblas::test::refusals_test
