#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "expressions/arrays.hpp"
#include "support/environment.hpp"
#include "support/heap_counter.hpp"
#include "support/refusal.hpp"

#ifdef OCBLAS_HAS_DLPACK
#include "ocblas/dlpack.h"

extern "C" ocblas_status_t run_from_c(ocblas_handle_t, ocblas_expr_t, const DLTensor*);
extern "C" ocblas_status_t run_versioned_from_c(ocblas_handle_t, ocblas_expr_t,
                                                const DLManagedTensorVersioned*,
                                                const ocblas_tensor_t* y);
#endif

namespace ocblas::test::cpp_api_test {
namespace {

using testing::ElementsAre;

static_assert(std::is_convertible_v<Span<const bf16>, Tensor>);
static_assert(!std::is_constructible_v<Tensor, Buffer<float>>);
static_assert(!std::is_constructible_v<Tensor, std::vector<float>&>);
static_assert(!std::is_constructible_v<Argument, const char*, float*>);
static_assert(std::is_move_assignable_v<Expr> && !std::is_copy_constructible_v<Expr>);

Shape shape_of(const Tensor& view) { return {view.get().shape, view.get().shape + view.rank()}; }

/// Returns where the view's elements lie in its buffer of i32, in row-major order.
Shape elements_of(const Tensor& view) {
  const ocblas_tensor_t& tensor = view.get();
  Shape offsets = offsets_of(shape_of(view), {tensor.strides, tensor.strides + view.rank()});
  for (int64_t& offset : offsets) {
    offset += static_cast<const int32_t*>(tensor.data) - static_cast<const int32_t*>(tensor.base);
  }
  return offsets;
}

void expect_invalid(const std::function<void()>& make, const std::string& message) {
  try {
    make();
    ADD_FAILURE() << "nothing was thrown for: " << message;
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), OCBLAS_STATUS_INVALID_VALUE);
    EXPECT_THAT(error.what(), testing::HasSubstr(message));
  }
}

#define EXPECT_INVALID(value, message) expect_invalid([&] { static_cast<void>(value); }, message)

/// Views never touch their elements, so these need no device.
class TensorViews : public testing::Test {
 protected:
  std::array<int32_t, 24> memory_{};
  Span<int32_t> span_{memory_.data(), 24};
  Tensor matrix_{span_, {4, 6}};
};

TEST_F(TensorViews, AreTheElementsAskedFor) {
  struct Row {
    Tensor view;
    Shape shape;
    Shape elements;
  };
  const Tensor corner = matrix_.slice(0, 0, 2).slice(1, 0, 3);
  const std::vector<Row> rows{
      {span_.subspan(0, 3), {3}, {0, 1, 2}},
      {Tensor(span_, {}), {}, {0}},
      {Tensor(span_, Shape{2, 2}, {0, 5}), {2, 2}, {0, 5, 0, 5}},
      {corner, {2, 3}, {0, 1, 2, 6, 7, 8}},
      {corner.transpose(), {3, 2}, {0, 6, 1, 7, 2, 8}},
      {corner.slice(-1, 2, -1, -1), {2, 3}, {2, 1, 0, 8, 7, 6}},
      {Tensor(span_).slice(0, 3, 14, 5), {3}, {3, 8, 13}},
      {Tensor(span_).slice(0, 3, 13, 5), {2}, {3, 8}},
      {Tensor(span_).slice(0, 23, 3, -10), {2}, {23, 13}},
      {corner.slice(0, 1, 2, INT64_MAX).slice(1, 2, -1, INT64_MIN), {1, 1}, {8}},
      {matrix_.slice(0, 4, 4).slice(1, 5, 1, -2), {0, 2}, {}},
      {Tensor(span_, {2, 1, 3}).permute({2, 0, -2}), {3, 2, 1}, {0, 3, 1, 4, 2, 5}},
      {Tensor(span_, {2, 1, 2}).transpose(0, 2), {2, 1, 2}, {0, 2, 1, 3}},
      {matrix_.slice(0, 0, 2).slice(1, 0, 6, 2).reshape({-1, 2}), {3, 2}, {0, 2, 4, 6, 8, 10}},
      {Tensor(span_, {1, 1}).reshape({}), {}, {0}},
      {corner.slice(1, 0, 0).reshape({5, -1}), {5, 0}, {}},
  };
  for (const Row& row : rows) {
    SCOPED_TRACE(&row - rows.data());
    EXPECT_EQ(shape_of(row.view), row.shape);
    EXPECT_EQ(elements_of(row.view), row.elements);
    EXPECT_EQ(row.view.get().dtype, OCBLAS_I32);
  }
  EXPECT_EQ(corner.get().capacity, sizeof(memory_));
  EXPECT_EQ(corner.shape(-1), 3);
}

/// Returns true if any strides give these elements in this shape.
bool has_strides(const Shape& elements, const Shape& shape) {
  Shape strides;
  auto step = elements.size();
  for (const int64_t size : shape) {
    step /= static_cast<size_t>(size);
    strides.push_back(size == 1 ? 0 : elements[step] - elements[0]);
  }
  return std::ranges::equal(offsets_of(shape, strides), elements,
                            [&](int64_t offset, int64_t at) { return elements[0] + offset == at; });
}

TEST_F(TensorViews, ReshapeSucceedsJustWhereStridesExist) {
  const Tensor cube(span_, {2, 3, 4});
  for (const Tensor& view :
       {cube, cube.transpose(), cube.transpose(0, 1), cube.permute({2, 0, 1}),
        cube.slice(2, 3, -1, -1), Tensor(span_).slice(0, 23, -1, -1),
        Tensor(span_, {2, 1, 3, 4}, {0, 7, 0, 1}), Tensor(span_, {6, 4}, {0, 0})}) {
    for (const Shape& shape : std::vector<Shape>{
             {24}, {6, 4}, {4, 6}, {2, 12}, {3, 8}, {2, 3, 2, 2}, {1, 2, 1, 12, 1}, {2, 2, 2, 3}}) {
      SCOPED_TRACE(testing::PrintToString(std::pair(elements_of(view), shape)));
      if (has_strides(elements_of(view), shape)) {
        EXPECT_EQ(elements_of(view.reshape(shape)), elements_of(view));
      } else {
        EXPECT_INVALID(view.reshape(shape), "has no view of shape");
      }
    }
  }
}

TEST_F(TensorViews, ThatCannotBeMadeAreRefusedWithTheNumbers) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_INVALID(Tensor(span_, Shape(9, 1)), "the rank is 9");
  EXPECT_INVALID(Tensor(span_, {2, -3}), "(2, -3) has a negative size");
  EXPECT_INVALID(Tensor(span_, {kHuge, kHuge}), "too many elements");
  EXPECT_INVALID(Tensor(span_, {2, 3}, {1}), "(2, 3) and strides (1) differ in rank");
  EXPECT_INVALID(Tensor(span_, {2}, {INT64_MIN}), "past the end of the address space");
  EXPECT_INVALID(Tensor(span_, {kHuge}, {kHuge}), "past the end of the address space");
  EXPECT_INVALID(Tensor({nullptr, nullptr, 0, 99, 0, {}, {}}), "99 is not an ocblas_dtype_t");
  EXPECT_INVALID(Tensor({nullptr, nullptr, 0, OCBLAS_F32, -1, {}, {}}), "the rank is -1");

  EXPECT_INVALID(matrix_.slice(2, 0, 1), "slice: shape (4, 6) has no axis 2");
  EXPECT_INVALID(matrix_.shape(-3), "has no axis -3");
  EXPECT_INVALID(matrix_.slice(1, 0, 7), "axis 1 of shape (4, 6) has no slice from 0 to 7");
  EXPECT_INVALID(matrix_.slice(1, 0, -1), "from 0 to -1 in steps of 1");
  EXPECT_INVALID(matrix_.slice(1, -1, 3), "from -1 to 3");
  EXPECT_INVALID(matrix_.slice(1, 6, 0, -1), "from 6 to 0 in steps of -1");
  EXPECT_INVALID(matrix_.slice(1, 5, INT64_MIN, -1), "from 5 to -9223372036854775808");
  EXPECT_INVALID(matrix_.slice(1, 0, 6, 0), "in steps of 0");
  EXPECT_INVALID(Tensor(span_).transpose(), "shape (24) has no axis -2");
  EXPECT_INVALID(matrix_.permute({1, -1}), "(1, -1) must name each axis of shape (4, 6) once");
  EXPECT_INVALID(matrix_.permute({1, 0, 1}), "must name each axis");

  EXPECT_INVALID(matrix_.reshape({5, 5}), "24 elements of shape (4, 6) do not make shape (5, 5)");
  EXPECT_INVALID(matrix_.reshape({5, -1}), "do not make shape (5, -1)");
  EXPECT_INVALID(matrix_.slice(0, 0, 0).reshape({0, -1}), "do not make shape (0, -1)");
  EXPECT_INVALID(matrix_.reshape({-1, -1}), "(-1, -1) may have one -1");
  EXPECT_INVALID(matrix_.reshape({kHuge, kHuge, -1}), "too many elements");
  EXPECT_INVALID(matrix_.transpose().reshape({24}), "(6, 4) with strides (1, 6) has no view");
}

class CppExpr : public testing::Test {
 protected:
  Handle h_;
  const Buffer<float> x_{h_, {1, 2, 3, 4}};
  Buffer<float> y_{h_, {0, 0, 0, 0}};
};

TEST_F(CppExpr, TakesTensorsBuffersSpansAndNumbers) {
  const Expr expr("y = x * scale + k");
  expr.run(h_, {{"x", x_}, {"scale", 0.5}, {"k", 3}, {"y", y_}});
  EXPECT_THAT(y_.to_host(), ElementsAre(3.5, 4, 4.5, 5));
  expr.run(h_, {{"x", x_.subspan(2, 2)}, {"scale", 2.0F}, {"k", true}, {"y", y_.subspan(0, 2)}});
  EXPECT_THAT(y_.to_host(), ElementsAre(7, 9, 4.5, 5));

  const std::vector<Argument> arguments{
      {"x", Tensor(x_, {2, 2}).transpose()}, {"scale", 1U}, {"k", 0}, {"y", Tensor(y_, {2, 2})}};
  expr.prepare(h_, arguments);
  EXPECT_THAT(y_.to_host(), ElementsAre(7, 9, 4.5, 5));
  expr.run(h_, arguments);
  EXPECT_THAT(y_.to_host(), ElementsAre(1, 3, 2, 4));
}

TEST_F(CppExpr, WhatIsConstIsRefusedAsAnOutput) {
  const Expr expr("x += 1");
  // It is warm, so that the refusal cannot rest on a first call's checks.
  expr.run(h_, {{"x", y_}});
  for (const Tensor& view :
       {Tensor(x_), Tensor(x_.span()), Tensor(x_, {4}), Tensor(x_, {2}, {2}),
        Tensor(Span<const float>(y_)), Tensor(y_).read_only(),
        Tensor(x_).reshape({2, 2}).transpose().permute({1, 0}).slice(0, 0, 1)}) {
    EXPECT_TRUE(view.is_read_only());
    EXPECT_INVALID(expr.run(h_, {{"x", view}}), "('x') is read-only");
    EXPECT_INVALID(expr.prepare(h_, {{"x", view}}), "('x') is read-only");
  }
  EXPECT_INVALID(Expr("y = 7; s = sum(y)").run(h_, {{"y", y_}, {"s", x_.subspan(0, 1)}}),
                 "('s') is read-only");
  EXPECT_THAT(x_.to_host(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(y_.to_host(), testing::Each(1));
}

TEST_F(CppExpr, AViewIsHeldToItsSpan) {
  const Expr expr("x += 1");
  EXPECT_THAT(
      [&] {
        expr.run(h_, {{"x", Tensor(y_.subspan(0, 3), {2, 2})}});
      },
      testing::Throws<BufferTooSmall>(testing::AllOf(testing::Field(&BufferTooSmall::expected, 4),
                                                     testing::Field(&BufferTooSmall::actual, 3))));
}

TEST_F(CppExpr, NothingIsLostOnTheWayToC) {
  Buffer<int64_t> y(h_, 1);
  Expr expr("y = k");
  expr.run(h_, {{"y", y}, {"k", uint64_t{INT64_MAX}}});
  EXPECT_THAT(y.to_host(), ElementsAre(INT64_MAX));
  EXPECT_INVALID(Argument("k", uint64_t{1} << 63), "k is 9223372036854775808, which does not fit");
  EXPECT_INVALID(Expr(std::string("y = x\0 + 1", 10)), "source has a zero byte at 5");
  EXPECT_INVALID(Expr("y = x", std::string(1, '\0')), "cuda_functions has a zero byte at 0");
  EXPECT_INVALID(expr.run(h_, {}), "is missing");
}

TEST_F(CppExpr, TakesMoreArgumentsThanFitItsStack) {
  std::vector<std::string> names(100, "s");
  std::vector<Argument> arguments{{"y", y_}};
  std::string text = "y = 0";
  for (std::string& name : names) {
    text.append(" + ").append(name += std::to_string(arguments.size()));
    arguments.emplace_back(name.c_str(), arguments.size());
  }
  Expr(text).run(h_, arguments);
  EXPECT_THAT(y_.to_host(), testing::Each(5050));
}

// The simulator allocates for a launch, so there this stops just short of one.
TEST_F(CppExpr, AWarmCallAllocatesNothing) {
  const Expr expr("y = x * scale + k");
  const auto allocations = [&] {
    const int64_t before = heap_allocations();
    const Tensor x = Tensor(x_, {2, 2}).transpose().slice(0, 1, -1, -1).permute({1, 0});
    const Tensor y = Tensor(y_).reshape({2, -1});
    if (on_gpu()) expr.run(h_, {{"x", x}, {"scale", 0.5}, {"k", 3}, {"y", y}});
    expr.prepare(h_, {{"x", x}, {"scale", 0.5}, {"k", 3}, {"y", y}});
    return heap_allocations() - before;
  };
  EXPECT_GT(allocations(), 0);
  EXPECT_EQ(allocations(), 0);
}

#ifdef OCBLAS_HAS_DLPACK

class DLPack : public CppExpr {
 protected:
  Shape shape_{2, 2};
  DLTensor given_{y_.data(), {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, shape_.data(), nullptr, 0};
};

TEST_F(DLPack, GivesTheSameViewInCAndCpp) {
  Expr("y = x").run(h_, {{"x", Tensor(x_, {2, 2})}, {"y", from_dlpack(given_)}});
  EXPECT_THAT(y_.to_host(), ElementsAre(1, 2, 3, 4));

  const Expr expr("x = x * a + k");
  int64_t stride = -2;
  given_.ndim = 1;
  given_.strides = &stride;
  given_.byte_offset = 12;
  EXPECT_OK(run_from_c(h_.get(), expr.get(), &given_));
  EXPECT_THAT(y_.to_host(), ElementsAre(1, 4, 3, 5));

  given_.ndim = 0;
  given_.shape = given_.strides = nullptr;
  EXPECT_OK(run_from_c(h_.get(), expr.get(), &given_));
  EXPECT_THAT(y_.to_host(), ElementsAre(1, 4, 3, 5.5));
}

/// These are the words of a DLManagedTensorVersioned, which the installed header may lack.
struct Versioned {
  const DLManagedTensorVersioned* get() const {
    return reinterpret_cast<const DLManagedTensorVersioned*>(this);
  }

  std::array<uint32_t, 2> version;
  std::array<void*, 2> context_and_deleter;
  uint64_t flags;
  DLTensor tensor;
};

TEST_F(DLPack, AReadOnlyTensorIsAnInputAndNoOutput) {
  constexpr uint64_t kReadOnly = 1;
  constexpr uint64_t kIsCopied = 2;
  Buffer<float> memory(h_, {5, 6, 7, 8});
  const Tensor y(memory, {2, 2});
  const Expr write("x += y");
  const Expr read("y += x");
  Versioned managed{{1, 99}, {}, kIsCopied, given_};
  write.run(h_, {{"x", from_dlpack(*managed.get())}, {"y", y}});
  EXPECT_OK(run_versioned_from_c(h_.get(), write.get(), managed.get(), &y.get()));

  managed.flags |= kReadOnly;
  EXPECT_INVALID(write.run(h_, {{"x", from_dlpack(*managed.get())}, {"y", y}}), "read-only");
  EXPECT_REFUSED(run_versioned_from_c(h_.get(), write.get(), managed.get(), &y.get()),
                 INVALID_VALUE, "('x') is read-only");
  read.run(h_, {{"x", from_dlpack(*managed.get())}, {"y", y}});
  EXPECT_OK(run_versioned_from_c(h_.get(), read.get(), managed.get(), &y.get()));
  EXPECT_THAT(y_.to_host(), ElementsAre(10, 12, 14, 16));
  EXPECT_THAT(memory.to_host(), ElementsAre(25, 30, 35, 40));
}

TEST_F(DLPack, AVersionedTensorNeedsMajorVersionOne) {
  ocblas_tensor_t tensor{};
  ocblas_arg_t arg{};
  Versioned managed{{}, {}, 0, given_};
  for (const uint32_t major : {0U, 2U}) {
    managed.version[0] = major;
    EXPECT_EQ(ocblas_arg_from_dlpack("x", managed.get(), &tensor, &arg),
              OCBLAS_STATUS_NOT_SUPPORTED);
    EXPECT_EQ(status_of([&] { from_dlpack(*managed.get()); }), OCBLAS_STATUS_NOT_SUPPORTED);
  }
  managed.version[0] = 1;
  EXPECT_EQ(ocblas_arg_from_dlpack("x", nullptr, &tensor, &arg), OCBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(ocblas_arg_from_dlpack("x", managed.get(), nullptr, &arg), OCBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(ocblas_arg_from_dlpack("x", managed.get(), &tensor, nullptr),
            OCBLAS_STATUS_INVALID_VALUE);
  managed.tensor.device.device_type = kDLCPU;
  EXPECT_EQ(ocblas_arg_from_dlpack("x", managed.get(), &tensor, &arg), OCBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(tensor.data, nullptr);
  EXPECT_EQ(arg.name, nullptr);
}

TEST_F(DLPack, KnowsEveryTypeAndAllOfCudasMemory) {
  const std::map<char, uint8_t> codes{
      {'f', kDLFloat}, {'b', kDLBfloat}, {'i', kDLInt}, {'u', kDLUInt}};
  for (const Format& format : kAllFormats) {
    given_.dtype.code = format.dtype == OCBLAS_BOOL ? 6 : codes.at(format.name[0]);
    given_.dtype.bits = static_cast<uint8_t>(8 * format.bytes);
    given_.device.device_type =
        std::array{kDLCUDA, kDLCUDAHost, kDLCUDAManaged}[static_cast<size_t>(format.dtype) % 3];
    EXPECT_EQ(from_dlpack(given_).get().dtype, format.dtype);
  }
}

TEST_F(DLPack, RefusesWhatIsNoTensorOfOurs) {
  constexpr ocblas_status_t kInvalid = OCBLAS_STATUS_INVALID_VALUE;
  constexpr ocblas_status_t kForeign = OCBLAS_STATUS_NOT_SUPPORTED;
  const std::vector<std::pair<ocblas_status_t, void (*)(DLTensor&)>> faults{
      {kForeign, [](DLTensor& t) { t.device.device_type = kDLCPU; }},
      {kForeign, [](DLTensor& t) { t.device.device_type = kDLROCM; }},
      {kForeign, [](DLTensor& t) { t.dtype.lanes = 4; }},
      {kForeign, [](DLTensor& t) { t.dtype.code = kDLUInt; }},
      {kForeign, [](DLTensor& t) { t.dtype.bits = 8; }},
      {kForeign, [](DLTensor& t) { t.ndim = 9; }},
      {kInvalid, [](DLTensor& t) { t.ndim = -1; }},
      {kInvalid, [](DLTensor& t) { t.shape = nullptr; }},
      {kInvalid, [](DLTensor& t) { t.byte_offset = UINT64_MAX; }},
      {kInvalid, [](DLTensor& t) { t.shape[0] = -1; }},
      {kInvalid, [](DLTensor& t) { t.shape[0] = INT64_MAX; }},
  };
  ocblas_tensor_t tensor{};
  for (const auto& [status, spoil] : faults) {
    DLTensor spoilt = given_;
    spoil(spoilt);
    EXPECT_EQ(ocblas_tensor_from_dlpack(&spoilt, &tensor), status);
    EXPECT_EQ(status_of([&] { from_dlpack(spoilt); }), status);
    shape_[0] = 2;
  }
  EXPECT_EQ(ocblas_tensor_from_dlpack(nullptr, &tensor), kInvalid);
  EXPECT_EQ(ocblas_tensor_from_dlpack(&given_, nullptr), kInvalid);
  EXPECT_EQ(tensor.data, nullptr);
  given_.ndim = -2;
  EXPECT_INVALID(from_dlpack(given_), "device type 2, type code 2, bits 32, lanes 1 and rank -2");
}

#else

TEST(DLPack, NeedsItsHeader) { GTEST_SKIP() << "dlpack/dlpack.h was not found"; }

#endif

}  // namespace
}  // namespace ocblas::test::cpp_api_test
