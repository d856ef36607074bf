// These test the graph's tables, its shapes, its rewriter and its printer.

#include "graph/graph.hpp"

#include <gmock/gmock.h>

#include "graph/printer.hpp"
#include "graph/rewrite.hpp"

namespace ocblas::test::graph_test {
namespace {

using namespace graph;
using graph::Graph;

TEST(DTypes, HaveTheRangesOfTheirBits) {
  const auto range = [](DType dtype) {
    return std::pair(range_of(dtype).lowest, range_of(dtype).highest);
  };
  EXPECT_THAT(range(DType::u8), testing::Pair(0, 255));
  EXPECT_THAT(range(DType::i8), testing::Pair(-128, 127));
  EXPECT_THAT(range(DType::i64), testing::Pair(INT64_MIN, INT64_MAX));
  EXPECT_TRUE(holds_all_of(DType::i32, DType::u8));
  EXPECT_FALSE(holds_all_of(DType::i8, DType::u8));
  EXPECT_FALSE(holds_all_of(DType::u8, DType::i8));
  EXPECT_TRUE(holds_all_of(DType::f32, DType::bf16));
  EXPECT_FALSE(holds_all_of(DType::f16, DType::bf16));
  EXPECT_FALSE(holds_all_of(DType::bf16, DType::f16));
}

TEST(Graphs, RefuseTheWrongNumberOfOperands) {
  Graph graph;
  const Term x = graph.array("x", DType::f32);
  EXPECT_THROW(apply(Primitive::add, {x}), std::logic_error);
  EXPECT_THROW(apply(Primitive::exp, {x, x}), std::logic_error);
}

TEST(Graphs, InferShapesAndPrintThem) {
  Sizes sizes;
  const Shape matrix = sizes.add({0, DType::f32, 2, {5, 3}, {}}, 2);
  const Shape row = sizes.add({0, DType::f32, 1, {5}, {}}, 1);
  Graph graph;
  const Term x = graph.array("x", DType::f32, {}, matrix);
  const Term w = graph.array("w", DType::f32, {}, row);
  apply(Primitive::sin, {x});
  const Term product = x * w;
  graph.store("y", graph.apply(Primitive::sum, DType::f32, {product}, Domain{matrix, 1}) + 0.1);
  EXPECT_EQ(print(graph, {.sizes = &sizes, .indent = ""}),
            "%0: f32(3, 5) = array x\n"
            "%1: f32(5) = array w\n"
            "%2: f32(3, 5) = mul %0, %1\n"
            "%3: f32(3, 1) = sum %2 over axis -1\n"
            "%4: f32(3, 1) = add %3, 0.1\n"
            "store %4 to y\n");
}

TEST(Graphs, ShareNodesThatARewriteMakesEqual) {
  Graph graph;
  const Term x = graph.array("x", DType::f32);
  const Term doubled = x * 2;
  const Term sum = x + x;
  graph.store("y", doubled - sum);

  Graph result;
  const std::vector<NodeId> images =
      rewrite(graph, result, [&](NodeId id, std::span<const Term> operands) {
        return id == doubled.node ? std::optional(operands[0] + operands[0]) : std::nullopt;
      });
  EXPECT_EQ(images[doubled.node], images[sum.node]);
  EXPECT_EQ(print(result, {.indent = ""}),
            "%0: f32 = array x\n%1: f32 = add %0, %0\n%2: f32 = sub %1, %1\nstore %2 to y\n");
}

}  // namespace

}  // namespace ocblas::test::graph_test
