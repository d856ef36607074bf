#include "workspace.hpp"

#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <random>

#include "ptxgen/sim/conversion.hpp"
#include "timing.hpp"

namespace ocblas::bench {
namespace {

using templates::DType;

constexpr int64_t kSlack = 64;
constexpr double kScalar = 1.5;

uint64_t bits_of(double value, DType dtype) {
  if (dtype == DType::f64) return std::bit_cast<uint64_t>(value);
  const auto single = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (dtype == DType::f32) return single;
  using ptxgen::Type;
  return ptxgen::sim::converted(single, Type::f32, dtype == DType::f16 ? Type::f16 : Type::bf16);
}

}  // namespace

Workspace::Workspace(int64_t array_bytes)
    : stream(handle),
      arrays{Buffer<uint8_t>(handle, array_bytes + kSlack),
             Buffer<uint8_t>(handle, array_bytes + kSlack),
             Buffer<uint8_t>(handle, array_bytes + kSlack)} {
  handle.set_stream(stream);
}

void Workspace::fill_inputs(DType dtype) {
  const auto width = static_cast<size_t>(bytes_of(dtype));
  const auto total = static_cast<size_t>(arrays[0].size());
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  std::vector<uint8_t> pattern(std::min<size_t>(total, size_t{1} << 22));
  for (Buffer<uint8_t>& array : std::span(arrays).first(2)) {
    for (size_t at = 0; at < pattern.size(); at += width) {
      const uint64_t bits = bits_of(normal(engine), dtype);
      std::memcpy(&pattern[at], &bits, width);
    }
    array.from_host(pattern);
    for (size_t done = pattern.size(); done < total; done *= 2) {
      check(ocblas_memcpy(handle.get(), array.data() + done, array.data(),
                          std::min(done, total - done)));
    }
  }
}

void Workspace::call(const templates::Operation& operation, DType dtype, int64_t n,
                     std::array<int64_t, 3> offsets) {
  const std::string symbol = "ocblas_" + std::string(operation.name) + "_ex";
  const auto invoke = [&](auto... arguments) {
    using Function =
        ocblas_status_t(ocblas_handle_t, ocblas_dtype_t, int64_t, decltype(arguments)...);
    auto* function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol.c_str()));
    check(function(handle.get(), static_cast<ocblas_dtype_t>(dtype), n, arguments...));
  };
  const auto at = [&](size_t k) -> void* {
    return arrays[k].data() + offsets[k] * bytes_of(dtype);
  };
  if (operation.arrays.size() == 2) return invoke(at(0), at(1), at(2));
  if (operation.scalars.size() == 1) return invoke(kScalar, at(0), at(2));
  invoke(at(0), at(2));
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
