// bench_probe: the measurements that need a process of their own. It prints bare numbers.

#include <iostream>

#include "fusion.hpp"
#include "support/heap_counter.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

/// Milliseconds to the first result of each float kernel, aligned and then shifted.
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

/// In the second call of every operation and of an expression, together.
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
    } else {
      throw std::invalid_argument("give heap, core or others");
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "bench_probe: " << error.what() << '\n';
    return 2;
  }
}
