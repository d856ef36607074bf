#include "routines.hpp"

#include <cmath>

namespace ocblas::bench {
namespace {

/// This array keeps the random numbers from which the others are filled.
constexpr size_t kRandom = 2;

}  // namespace

std::string BlasType::spell(std::string pattern) const {
  std::ranges::replace(pattern, '?', letter);
  std::ranges::replace(pattern, '#', part.dtype == OCBLAS_F64 ? 'd' : 's');
  return pattern;
}

std::vector<BlasType> blas_types(std::string_view letters) {
  std::vector<BlasType> types;
  for (const char letter : letters)
    types.push_back({letter, letter == 's' || letter == 'c' ? test::kF32 : test::kF64});
  return types;
}

bool Cases::wants(const std::string& name) {
  const bool is_wanted = std::regex_search(name, run_.wanted);
  is_complete_ = is_complete_ && is_wanted;
  return is_wanted;
}

void Cases::add(const Row& row) { run_.report.add(rows_.emplace_back(row)); }

void Cases::add(const std::string& name, const Speeds& speeds) {
  add({name, "GB/s", speeds.ours, "copy", speeds.copy});
  if (speeds.peer) run_.report.add({name, "GB/s", speeds.ours, "cuBLAS", speeds.peer});
}

void Cases::summarize() {
  if (rows_.empty()) return;
  Row mean = geometric_mean(name_ + ", geometric mean", rows_, mean_target_);
  if (!is_complete_) mean.target.reset();
  run_.report.add(mean);
  if (rows_.size() == 1 || !mean.theirs) return;
  Row slowest = std::ranges::min(rows_, {}, [](const Row& row) { return row.score().value_or(0); });
  slowest.name = "slowest: " + slowest.name;
  slowest.target.reset();
  run_.report.add(slowest);
}

Routines::Routines(int64_t bytes_of_a) : BesideCublas(kArrayBytes) {
  if (bytes_of_a > kArrayBytes) arrays[0] = Buffer<uint8_t>(handle, bytes_of_a);
}

void Routines::randomize(void* elements, const BlasType& type, int64_t count, double deviation) {
  if (random_type_ != type.part.dtype) fill(kRandom, type.part);
  random_type_ = type.part.dtype;
  const int64_t bytes = count * type.bytes();
  for (int64_t done = 0; done < bytes; done += kArrayBytes) {
    check(ocblas_scale_ex(handle.get(), type.part.dtype,
                          std::min(kArrayBytes, bytes - done) / type.part.bytes, deviation,
                          array<void>(kRandom), static_cast<uint8_t*>(elements) + done));
  }
}

void Routines::near_identity(const BlasType& type, int64_t count, int64_t n, int64_t first,
                             int64_t step) {
  randomize(a(), type, count, 1e-7);
  void* one = array<void>(4);
  check(ocblas_fill_ex(handle.get(), type.part.dtype, 1, 1, one));
  ours(type.spell("#copy"), n, one, int64_t{0}, array<uint8_t>(0) + first * type.bytes(),
       step * type.parts())();
}

const void* Routines::scalar(const BlasType& type, double real, double imaginary) {
  if (type.part.dtype == OCBLAS_F64) return &doubles_.emplace_back(std::array{real, imaginary});
  return &floats_.emplace_back(std::array{static_cast<float>(real), static_cast<float>(imaginary)});
}

Buffer<int64_t> Routines::pointer_list(const void* first, int64_t step, int64_t batch) const {
  std::vector<int64_t> addresses(static_cast<size_t>(batch));
  for (int64_t i = 0; i < batch; ++i)
    addresses[static_cast<size_t>(i)] = reinterpret_cast<int64_t>(first) + i * step;
  return {handle, addresses};
}

std::string Routines::cublas_name(std::string name) {
  name[0] = static_cast<char>(std::toupper(name[0]));
  return "cublas" + name;
}

void* Routines::address_of(const std::string& name) {
  void* address = dlsym(RTLD_DEFAULT, ("ocblas_" + name).c_str());
  if (address == nullptr) throw std::runtime_error("there is no ocblas_" + name);
  return address;
}

std::vector<double> Routines::seconds(const std::vector<Work>& sides, const Work& restore) const {
  constexpr double kSampleSeconds = 1e-3;
  constexpr int kMostCalls = 20;
  std::vector<std::function<double()>> trials;
  for (const Work& work : sides) {
    if (!work) continue;
    // The first trial is the warm-up, which also finds how many calls make a sample.
    trials.emplace_back([&, calls = 0]() mutable {
      if (restore) {
        restore();
        return device_seconds(work);
      }
      // A call ahead of short ones keeps the GPU busy while the first of them is launched.
      if (calls != 1) work();
      const int count = std::max(calls, 1);
      const double total = device_seconds([&] {
        for (int i = 0; i < count; ++i) work();
      });
      if (calls == 0)
        calls = static_cast<int>(std::min<double>(std::ceil(kSampleSeconds / total), kMostCalls));
      return total / count;
    });
  }
  return medians_in_turn(restore ? 5 : 3, trials);
}

Row Routines::time(const std::string& name, const Routine& routine, const Work& restore) const {
  const std::vector<double> times = seconds({routine.ours, routine.cublas}, restore);
  return {name, "us", 1e6 * times[0], "cuBLAS",
          routine.cublas ? std::optional(1e6 * times[1]) : std::nullopt};
}

Speeds Routines::bandwidth(const BlasType& type, int64_t elements, const Routine& routine) {
  const Work copy = [&] {
    check(ocblas_memcpy_async(handle.get(), array<void>(4), array<void>(kRandom), kArrayBytes));
  };
  const std::vector<double> times = seconds({routine.ours, copy, routine.cublas});
  const double gigabytes = 1e-9 * static_cast<double>(elements * type.bytes());
  return {gigabytes / times[0], 2e-9 * kArrayBytes / times[1],
          routine.cublas ? std::optional(gigabytes / times[2]) : std::nullopt};
}

}  // namespace ocblas::bench
