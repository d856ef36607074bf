#include "driver/kernel_cache.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace ocblas::driver {
namespace {

std::unique_ptr<LoadedKernel> make() { return std::make_unique<LoadedKernel>(); }

TEST(KernelCache, MakesEachKernelOnceUnderThreads) {
  KernelCache cache;
  std::atomic<int> made = 0;
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int spec = 0; spec < 2000; ++spec) {
        cache.get(spec, [&] {
          ++made;
          std::this_thread::yield();
          return make();
        });
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(made, 2000);
}

TEST(KernelCache, ServesOtherKernelsDuringASlowCompile) {
  KernelCache cache;
  const LoadedKernel* warm = &cache.get(1, make);
  std::future<bool> others;
  cache.get(2, [&] {
    others = std::async(std::launch::async,
                        [&] { return &cache.get(1, make) == warm && &cache.get(3, make) != warm; });
    EXPECT_EQ(others.wait_for(std::chrono::minutes(1)), std::future_status::ready);
    return make();
  });
  EXPECT_TRUE(others.get());
}

TEST(KernelCache, TriesAgainAfterAFailure) {
  KernelCache cache;
  const auto fail = []() -> std::unique_ptr<LoadedKernel> { throw std::runtime_error("no"); };
  EXPECT_THROW(cache.get(1, fail), std::runtime_error);
  const LoadedKernel* kernel = &cache.get(1, make);
  EXPECT_EQ(&cache.get(1, fail), kernel);
}

}  // namespace
}  // namespace ocblas::driver
