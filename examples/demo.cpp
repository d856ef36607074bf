// Runs relu on random data, checks every element, and on a GPU prints the bandwidth.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ocblas/ocblas.hpp>
#include <random>
#include <string_view>

namespace {

/// The library never falls back to the simulator; a program may choose to.
ocblas::Handle open_handle() {
  try {
    return {};
  } catch (const ocblas::Error& error) {
    if (error.status() != OCBLAS_STATUS_NO_DEVICE) throw;
    std::printf("No GPU: %s.\nUsing the simulator.\n", error.what());
    setenv("OCBLAS_DEVICE", "sim", 1);
    return {};
  }
}

template <class Work>
double seconds_each(const ocblas::Handle& handle, const Work& work) {
  constexpr int kRepeats = 200;
  work();
  handle.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kRepeats; ++i) work();
  handle.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kRepeats;
}

bool run() {
  const ocblas::Handle handle = open_handle();
  const char* device = std::getenv("OCBLAS_DEVICE");
  const bool simulated = device != nullptr && std::string_view(device).substr(0, 3) == "sim";

  std::vector<float> values(simulated ? 100'003 : 1 << 27);
  std::minstd_rand engine(1);
  std::uniform_real_distribution<float> distribution(-1, 1);
  for (float& value : values) value = distribution(engine);

  const ocblas::Buffer<float> x(handle, values);
  ocblas::Buffer<float> y(handle, x.size());
  handle.relu(x, y);

  const std::vector<float> results = y.to_host();
  for (size_t i = 0; i < values.size(); ++i) {
    if (results[i] == (values[i] > 0 ? values[i] : 0)) continue;
    std::printf("Wrong: relu(%g) gave %g at element %zu.\n", values[i], results[i], i);
    return false;
  }
  std::printf("relu of %zu f32 values on the %s: every result is correct.\n", values.size(),
              simulated ? "simulator" : "GPU");
  if (simulated) return true;

  const size_t bytes = values.size() * sizeof(float);
  const double gigabytes = 2e-9 * static_cast<double>(bytes);
  const double relu = seconds_each(handle, [&] { handle.relu(x, y); });
  const double copy = seconds_each(
      handle, [&] { ocblas::check(ocblas_memcpy_async(handle.get(), y.data(), x.data(), bytes)); });
  std::printf("Bandwidth: %.0f GB/s, against %.0f GB/s for a device-to-device copy.\n",
              gigabytes / relu, gigabytes / copy);
  return true;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
