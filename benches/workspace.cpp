#include "workspace.hpp"

#include <random>
#include <span>

#include "timing.hpp"

namespace ocblas::bench {

Workspace::Workspace(int64_t array_bytes) : stream(handle) {
  handle.set_stream(stream);
  while (arrays.size() < Offsets().size()) arrays.emplace_back(handle, array_bytes + 64);
}

void Workspace::fill_inputs(const test::Format& format) {
  const auto total = static_cast<size_t>(arrays[0].size());
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal(format.dtype == OCBLAS_U8 ? 128 : 0,
                                          format.is_float() ? 1 : 30);
  test::Bits values(std::min<size_t>(total / static_cast<size_t>(format.bytes), 1 << 18));
  for (Buffer<uint8_t>& array : std::span(arrays).first(3)) {
    for (uint64_t& value : values) value = format.encode(normal(engine));
    const std::vector<uint8_t> pattern = test::to_bytes(format.bytes, values);
    array.from_host(pattern);
    for (size_t done = pattern.size(); done < total; done *= 2) {
      check(ocblas_memcpy(handle.get(), array.data() + done, array.data(),
                          std::min(done, total - done)));
    }
  }
}

test::CallArguments Workspace::arguments(const test::Problem& problem, int64_t n, Offsets offsets) {
  test::CallArguments call{problem, n, {}, arrays[3].data() + offsets[3] * problem.to.bytes};
  for (size_t k = 0; k < 3; ++k)
    call.inputs.push_back(arrays[k].data() + offsets[k] * problem.from.bytes);
  return call;
}

double Workspace::seconds_each(int repeats, const std::function<void()>& work) const {
  handle.synchronize();
  const double seconds = seconds_of([&] {
    for (int i = 0; i < repeats; ++i) work();
    handle.synchronize();
  });
  return seconds / repeats;
}

}  // namespace ocblas::bench
