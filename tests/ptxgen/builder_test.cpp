#include "ptxgen/ir/builder.hpp"

#include <gmock/gmock.h>

#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"

namespace ocblas::ptxgen::builder_test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Sketch {
  explicit Sketch(int sm = 90) : b("sketch", find_target(sm).value(), 32) {}

  void store(Value value) { b.store(pointer, {&value, 1}); }
  Kernel finish() { return std::move(b).finish(); }

  Builder b;
  Value pointer = b.parameter("pointer", Type::u64);
  Value x = b.parameter("x", Type::f32);
  Value y = b.parameter("y", Type::f64);
};

void expect_invalid(const std::string& message, const std::function<void(Sketch&)>& build,
                    int sm = 90) {
  Sketch sketch(sm);
  EXPECT_THAT([&] { build(sketch); }, testing::ThrowsMessage<InvalidIr>(HasSubstr(message)));
}

TEST(Builder, RefusesAnIllTypedInstructionAsItIsAdded) {
  expect_invalid("add(f32, f64)", [](Sketch& s) { s.x + s.y; });
  expect_invalid("ex2_approx(f64)", [](Sketch& s) { ex2_approx(s.y); });
  expect_invalid("and(f32, f32)", [](Sketch& s) { s.x& s.x; });
  expect_invalid("select(f32, f32, f32)", [](Sketch& s) { select(s.x, s.x, s.x); });
  expect_invalid("if(f32)", [](Sketch& s) { s.b.if_(s.x, [] {}); });
  expect_invalid("load_shared(f32)", [](Sketch& s) { s.b.load(Type::f32, 1, s.x); });
  expect_invalid("shuffle(u32, f32)", [](Sketch& s) { s.b.shuffle(s.x, s.x); });
  expect_invalid("take_ticket(u64, u64)", [](Sketch& s) { s.b.take_ticket(s.pointer, s.pointer); });
  expect_invalid("prefetch(u32)", [](Sketch& s) { s.b.prefetch(s.b.shared_memory(4)); });
  expect_invalid("init_mbarrier(u64, u32)", [](Sketch& s) { s.b.init_mbarrier(s.pointer, 1); });
  expect_invalid("width", [](Sketch& s) { bitcast(Type::u64, s.x); });
}

TEST(Builder, RefusesAConstantThatItsTypeCannotHold) {
  expect_invalid("0.5", [](Sketch& s) { s.pointer + 0.5; });
  expect_invalid("-1", [](Sketch& s) { s.b.thread_index() + -1; });
}

TEST(Builder, RefusesAccessesThatNoTargetHas) {
  expect_invalid("load_global", [](Sketch& s) { s.b.load(Type::u16, 8, s.pointer); });
  expect_invalid("load_global", [](Sketch& s) { s.b.load(Type::f64, 4, s.pointer); });
  expect_invalid("load_global", [](Sketch& s) { s.b.load(Type::f32, 3, s.pointer); });
}

TEST(Builder, RefusesWhatTheTargetLacks) {
  expect_invalid(
      "sm_75 lacks", [](Sketch& s) { convert(Type::bf16, s.x); }, 75);
  expect_invalid(
      "sm_75 lacks", [](Sketch& s) { convert_pair(Type::f16, s.x, s.x); }, 75);
  expect_invalid(
      "sm_89 lacks", [](Sketch& s) { s.b.wait_for_previous_grid(); }, 89);
}

TEST(Builder, RefusesAValueOfAnotherKernel) {
  expect_invalid("another kernel", [](Sketch& s) { s.x + Sketch().x; });
}

TEST(Verifier, RefusesAValueOutsideItsScope) {
  expect_invalid("not in scope", [](Sketch& s) {
    Value inner = s.x;
    s.b.if_(s.x < 0, [&] { inner = s.x + 1; });
    s.store(inner);
    s.finish();
  });
}

TEST(Verifier, RefusesBadNamesAndLimits) {
  const auto finishing = [](const std::function<void(Sketch&)>& build) {
    return [build](Sketch& s) {
      build(s);
      s.finish();
    };
  };
  expect_invalid("identifier",
                 finishing([](Sketch& s) { s.b.parameter("caf\xC3\xA9", Type::u32); }));
  expect_invalid("two parameters", finishing([](Sketch& s) { s.b.parameter("x", Type::u32); }));
  expect_invalid("shared memory", finishing([](Sketch& s) { s.b.shared_memory(227 * 1024 + 1); }));
  EXPECT_THROW(Builder("wide", kTargets[0], 1025).finish(), InvalidIr);
}

TEST(Verifier, GrantsAnEarlyLaunchOnlyToKernelsThatWaitFirst) {
  const auto granted = [](const std::function<void(Sketch&)>& build) {
    Sketch sketch;
    build(sketch);
    sketch.store(sketch.x);
    return may_launch_early(sketch.finish());
  };
  EXPECT_TRUE(granted([](Sketch& s) { s.b.wait_for_previous_grid(); }));
  EXPECT_FALSE(granted([](Sketch&) {}));
  EXPECT_FALSE(granted([](Sketch& s) { s.b.if_(s.x < 0, [&] { s.b.wait_for_previous_grid(); }); }));
  EXPECT_FALSE(granted([](Sketch& s) {
    s.b.load(Type::f32, 1, s.pointer);
    s.b.wait_for_previous_grid();
  }));
  EXPECT_FALSE(granted([](Sketch& s) {
    s.b.take_ticket(s.pointer, s.b.thread_index());
    s.b.wait_for_previous_grid();
  }));
}

TEST(Printer, DoesNotShowTheOrderInWhichOperandsWereBuilt) {
  Sketch first;
  const Value product = first.x * 2;
  const Value sum = first.x + 3;
  first.store(product - sum);

  Sketch second;
  const Value early_sum = second.x + 3;
  abs(early_sum);
  second.store(second.x * 2 - early_sum);
  EXPECT_EQ(print_ptx(first.finish()), print_ptx(second.finish()));
}

TEST(Printer, KeepsAPrefetchAndATicketThatNothingUses) {
  Sketch sketch;
  sketch.b.prefetch(sketch.pointer);
  sketch.b.take_ticket(sketch.pointer, sketch.b.thread_index());
  EXPECT_THAT(print_ptx(sketch.finish()),
              testing::AllOf(HasSubstr("prefetch.global.L2 ["), HasSubstr(".global.inc.u32 ")));
}

TEST(Printer, SpellsOutRoundingAndExactLiterals) {
  Sketch sketch(75);
  sketch.store(sketch.x * -1.5);
  sketch.store(sketch.y + 1);
  const std::string ptx = print_ptx(sketch.finish());
  EXPECT_THAT(ptx, testing::StartsWith(".version 6.3\n.target sm_75\n"));
  EXPECT_THAT(ptx, testing::ContainsRegex("mul.rn.f32 .*, 0fBFC00000;"));
  EXPECT_THAT(ptx, testing::ContainsRegex("add.rn.f64 .*, 0d3FF0000000000000;"));
  EXPECT_THAT(ptx, Not(HasSubstr("%p")));
}

TEST(Target, IsTheNewestThatBothGpuAndDriverTake) {
  EXPECT_EQ(best_target(90, 13000)->sm, 90);
  EXPECT_EQ(best_target(87, 13000)->sm, 86);
  EXPECT_EQ(best_target(103, 13000)->sm, 100);
  EXPECT_EQ(best_target(150, 13000)->sm, 120);
  EXPECT_EQ(best_target(120, 12040)->sm, 90);
  EXPECT_FALSE(best_target(70, 13000));
}

}  // namespace
}  // namespace ocblas::ptxgen::builder_test
