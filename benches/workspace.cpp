#include "workspace.hpp"

#include <random>

#include "driver_call.hpp"
#include "timing.hpp"

namespace ocblas::bench {

Workspace::Workspace(int64_t array_bytes) : stream(handle) {
  handle.set_stream(stream);
  while (arrays.size() <= Offsets().size()) arrays.emplace_back(handle, array_bytes + 64);
}

void Workspace::fill(size_t array, const test::Format& format) {
  Buffer<uint8_t>& target = arrays[array];
  const auto total = static_cast<size_t>(target.size());
  std::mt19937_64 engine(array);
  std::normal_distribution<double> normal(format.dtype == OCBLAS_U8 ? 128 : 0,
                                          format.is_float() ? 1 : 30);
  test::Bits values(std::min<size_t>(total / static_cast<size_t>(format.bytes), 1 << 18));
  for (uint64_t& value : values) value = format.encode(normal(engine));
  const std::vector<uint8_t> pattern = test::to_bytes(format.bytes, values);
  target.from_host(pattern);
  for (size_t done = pattern.size(); done < total; done *= 2) {
    check(ocblas_memcpy(handle.get(), target.data() + done, target.data(),
                        std::min(done, total - done)));
  }
}

void Workspace::fill_inputs(const test::Format& format) {
  for (size_t array = 0; array < 3; ++array) fill(array, format);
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

double Workspace::device_seconds(const std::function<void()>& work) const {
  std::array<void*, 2> events{};
  for (void*& event : events) call_driver("cuEventCreate", &event, 0U);
  call_driver("cuEventRecord", events[0], stream.get());
  work();
  call_driver("cuEventRecord", events[1], stream.get());
  handle.synchronize();
  float milliseconds = 0;
  call_driver("cuEventElapsedTime", &milliseconds, events[0], events[1]);
  for (void* event : events) call_driver("cuEventDestroy_v2", event);
  return 1e-3 * milliseconds;
}

double Workspace::device_seconds_each(const std::function<void()>& work) const {
  work();
  const double seconds = device_seconds([&] {
    for (int i = 0; i < kTimedRuns; ++i) work();
  });
  return seconds / kTimedRuns;
}

double Workspace::copy_speed() {
  const auto copy = [&] {
    check(ocblas_memcpy_async(handle.get(), arrays.back().data(), arrays[0].data(), kArrayBytes));
  };
  return 2e-9 * kArrayBytes / device_seconds_each(copy);
}

}  // namespace ocblas::bench
