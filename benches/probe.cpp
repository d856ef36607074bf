// bench_probe makes the measurements that need a process of their own. It prints bare numbers.

#include <iostream>

#include "fusion.hpp"
#include "support/heap_counter.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

/// Prints the milliseconds to the first result of each float kernel, aligned and then shifted.
void first_calls(bool core) {
  Workspace space(1024);
  space.fill_inputs(test::kF32);
  for (const test::OperationCase& operation : test::catalogue()) {
    if (is_core(operation) != core) continue;
    for (const test::Format& format : test::kFloatFormats) {
      for (const int64_t offset : {0, 1}) {
        const test::CallArguments call =
            space.arguments(operation.problem(format), 100, {offset, 0, 0, offset});
        std::cout << 1e3 * space.seconds_each(1, [&] {
          check(operation.call(space.handle.get(), call));
        }) << '\n';
      }
    }
  }
}

/// Prints the milliseconds to the first result of products that each need a kernel of their own.
void first_products() {
  constexpr int64_t kSide = 2048;
  Workspace space(kSide * kSide * 8);
  const auto time = [&](const char* source, const test::Format& format, int64_t rows,
                        const std::vector<int64_t>& shape_of_v = {}) {
    Fusion fusion{"",
                  source,
                  {{"x", 0, format, {rows, kSide}},
                   {"w", 1, format, {kSide, kSide}},
                   {"y", 3, format, {rows, kSide}}}};
    if (!shape_of_v.empty()) fusion.tensors.push_back({"v", 2, format, shape_of_v});
    std::cout << 1e3 * space.seconds_each(1, [&] { BoundFusion(space, fusion).run(); }) << '\n';
  };
  // The process's first kernel of any kind also loads the driver's compiler.
  BoundFusion(space, small_fusion()).run();
  for (const int64_t rows : {kSide, kSide / 8, int64_t{16}}) {
    for (const test::Format& format : test::kFloatFormats) time("y = x @ w", format, rows);
    time("y = gelu(x @ w + v)", test::kBf16, rows, {kSide});
    time("y = silu(x @ w) * (x @ v)", test::kBf16, rows, {kSide, kSide});
  }
}

/// Counts the allocations in the second call of every operation and of an expression, together.
void heap_allocations() {
  Workspace space(1024);
  space.fill_inputs(test::kF32);
  int64_t total = 0;
  const auto count = [&](const std::function<void()>& work) {
    work();
    const int64_t before = test::heap_allocations();
    work();
    total += test::heap_allocations() - before;
  };
  for (const test::OperationCase& operation : test::catalogue()) {
    const test::CallArguments call = space.arguments(operation.problem(test::kF32), 100);
    count([&] { check(operation.call(space.handle.get(), call)); });
  }
  const BoundFusion fusion(space, small_fusion());
  count([&] { fusion.run(); });
  std::cout << total << '\n';
}

}  // namespace
}  // namespace ocblas::bench

int main(int argc, char** argv) {
  const std::string_view what = argc == 2 ? argv[1] : "";
  try {
    if (what == "heap") {
      ocblas::bench::heap_allocations();
    } else if (what == "core" || what == "others") {
      ocblas::bench::first_calls(what == "core");
    } else if (what == "products") {
      ocblas::bench::first_products();
    } else {
      throw std::invalid_argument("give heap, core, others or products");
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "bench_probe: " << error.what() << '\n';
    return 2;
  }
}
