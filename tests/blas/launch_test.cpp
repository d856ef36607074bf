#include "blas/runtime/launch.hpp"

#include <gmock/gmock.h>

#include "ocblas/ocblas.hpp"
#include "ptxgen/ir/builder.hpp"

namespace ocblas::test::launch_test {
namespace {

using ptxgen::Type;

TEST(Launches, RefuseArgumentsThatTheKernelDoesNotTake) {
  const Handle handle;
  const blas::Call call(handle.get());
  const auto kernel = blas::load_new_kernel(call, [&] {
    ptxgen::Builder builder("takes_two", call.device->facts().target, 1);
    builder.parameter("wide", Type::u64);
    builder.parameter("narrow", Type::u32);
    return std::move(builder).finish();
  });
  const auto launch_with = [&](std::initializer_list<Type> types) {
    std::array<uint64_t, 3> words{};
    templates::ArgumentLayout layout;
    templates::ArgumentPacker packer(words, layout);
    for (const Type type : types) packer.word("x", type, 0);
    blas::launch(call, *kernel, 1, words, layout);
  };
  EXPECT_THROW(launch_with({Type::u64}), std::logic_error);
  EXPECT_THROW(launch_with({Type::u32, Type::u64}), std::logic_error);
  EXPECT_THROW(launch_with({Type::u64, Type::u32, Type::u32}), std::logic_error);
  EXPECT_EQ(call.handle.counters[OCBLAS_COUNTER_LAUNCHES], 0);

  launch_with({Type::u64, Type::u32});
  EXPECT_EQ(call.handle.counters[OCBLAS_COUNTER_LAUNCHES], 1);
  call.device->synchronize(call.stream);
}

}  // namespace

}  // namespace ocblas::test::launch_test
