// This is a short seeded run of each fuzz target. It finds most under ASan and UBSan.

#include <gtest/gtest.h>

#include "fuzz/targets.hpp"

namespace ocblas::fuzz::replay_test {
namespace {

void replay(const Target& target, int count) {
  std::mt19937 random(1);
  int planned = 0;
  for (int i = 0; i < count; ++i) {
    std::string input = target.sample(random);
    if (i % 4 == 0) {
      const size_t place = random() % input.size();
      input[place] = static_cast<char>(random());
    }
    ASSERT_NO_THROW(planned += target.run(input) ? 1 : 0) << testing::PrintToString(input);
  }
  // Neither outcome may crowd out the other.
  EXPECT_GT(planned, count / 5);
  EXPECT_LT(planned, count * 4 / 5);
}

TEST(Fuzz, Text) { replay(kText, 1000); }
TEST(Fuzz, Tensors) { replay(kTensors, 2000); }

}  // namespace
}  // namespace ocblas::fuzz::replay_test
