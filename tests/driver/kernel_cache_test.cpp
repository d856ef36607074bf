#include "driver/kernel_cache.hpp"

#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace ocblas::driver::kernel_cache_test {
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

TEST(KernelCache, DropsOnlyOldKernelsThatAreNeitherKeptNorHeld) {
  KernelCache cache;
  const auto alive = std::make_shared<int>();
  int made = 0;
  const auto counted = [&] {
    ++made;
    std::unique_ptr<LoadedKernel> kernel = make();
    kernel->subject = alive;
    return kernel;
  };
  const LoadedKernel* kept = cache.borrow(-1, counted).get();
  EXPECT_EQ(&cache.get(-1, counted), kept);
  const std::shared_ptr<const LoadedKernel> held = cache.borrow(-2, counted);
  for (int spec = 0; spec < 20000; ++spec) {
    cache.borrow(spec, counted);
    cache.borrow(-3, counted);
    cache.unload_evicted(std::nullopt, {});
    ASSERT_LE(alive.use_count(), KernelCache::kCapacity + 3);
  }
  EXPECT_EQ(cache.borrow(-1, counted).get(), kept);
  EXPECT_EQ(held->subject, alive);
  EXPECT_EQ(made, 20003);
}

TEST(KernelCache, TriesAgainAfterAFailure) {
  KernelCache cache;
  const auto fail = []() -> std::unique_ptr<LoadedKernel> { throw std::runtime_error("no"); };
  EXPECT_THROW(cache.get(1, fail), std::runtime_error);
  const LoadedKernel* kernel = &cache.get(1, make);
  EXPECT_EQ(&cache.get(1, fail), kernel);
}

}  // namespace
}  // namespace ocblas::driver::kernel_cache_test
