// This is what the benchmarks of the BLAS in all four types have in common.
#pragma once

#include <deque>

#include "../benches.hpp"
#include "../beside_cublas.hpp"

namespace ocblas::bench {

/// This is s, d, c or z.
struct BlasType {
  bool is_complex() const { return letter == 'c' || letter == 'z'; }
  int64_t parts() const { return is_complex() ? 2 : 1; }
  int64_t bytes() const { return parts() * part.bytes; }
  /// Returns the transpose that a solver would ask for, which is conjugate in a complex type.
  ocblas_operation_t adjoint() const { return is_complex() ? OCBLAS_OP_C : OCBLAS_OP_T; }
  /// Replaces each '?' with the type's letter and each '#' with that of its parts, so that
  /// "#?nrm2" gives "scnrm2" or "dznrm2".
  std::string spell(std::string pattern) const;

  char letter;
  test::Format part;
};

/// Returns the types with these letters, such as "cz".
std::vector<BlasType> blas_types(std::string_view letters = "sdcz");

inline constexpr std::array kTriangles{OCBLAS_FILL_MODE_LOWER, OCBLAS_FILL_MODE_UPPER};
inline constexpr std::array kSides{OCBLAS_SIDE_LEFT, OCBLAS_SIDE_RIGHT};

inline char letter_of(ocblas_operation_t op) { return "NTC"[op]; }
inline char letter_of(ocblas_fill_mode_t uplo) { return "LU"[uplo]; }
inline char letter_of(ocblas_side_mode_t side) { return "LR"[side]; }

/// This prints the cases of one routine, and then their geometric mean and the slowest of them.
class Cases {
 public:
  Cases(Run& run, std::string name, double mean_target)
      : run_(run), name_(std::move(name)), mean_target_(mean_target) {}

  /// Returns false if --rows leaves the case out. The mean then has no target.
  bool wants(const std::string& name);
  void add(const Row& row);
  /// Adds a case beside the copy, and prints it beside cuBLAS too if that was timed.
  void add(const std::string& name, const Speeds& speeds);
  void summarize();

 private:
  Run& run_;
  std::string name_;
  double mean_target_;
  bool is_complete_ = true;
  std::vector<Row> rows_;
};

/// This runs routines by name, so that a type is a value and no benchmark is a template. A, B and C
/// are three arrays that each case fills anew, so no case sees what another did to them.
class Routines : public BesideCublas {
 public:
  /// B and C hold kArrayBytes.
  explicit Routines(int64_t bytes_of_a = kArrayBytes);

  void* a() { return array<void>(0); }
  void* b() { return array<void>(1); }
  void* c() { return array<void>(3); }

  /// Sets each part of `count` elements to a normally distributed value. It does not wait.
  void randomize(void* elements, const BlasType& type, int64_t count, double deviation = 1);
  /// Makes `count` elements of A tiny, and then sets n of them, `step` apart from `first`, to about
  /// 1. Multiplying or solving by such a triangle keeps its operand's scale for thousands of calls.
  void near_identity(const BlasType& type, int64_t count, int64_t n, int64_t first, int64_t step);

  /// Returns a number on the host, which lasts. It serves as a real scalar too.
  const void* scalar(const BlasType& type, double real, double imaginary = 0);
  /// Returns a list on the device of `batch` pointers, `step` bytes apart.
  Buffer<int64_t> pointer_list(const void* first, int64_t step, int64_t batch) const;

  /// `name` is as in "zherk". The arguments must be as wide as the function's parameters.
  template <class... Arguments>
  Work ours(const std::string& name, Arguments... arguments) const {
    static_assert((!std::is_same_v<Arguments, int> && ...), "sizes are int64_t");
    const auto function =
        reinterpret_cast<ocblas_status_t (*)(ocblas_handle_t, Arguments...)>(address_of(name));
    return [=, h = handle.get()] { check(function(h, arguments...)); };
  }
  template <class... Arguments>
  Routine both(const std::string& name, Arguments... arguments) const {
    return {ours(name, arguments...), bind_cublas(cublas_name(name) + "_v2_64", arguments...)};
  }
  static std::string cublas_name(std::string name);

  /// Returns the median seconds of a call of each side that is not empty. The sides take turns.
  /// `restore` runs before every call, and is not timed.
  std::vector<double> seconds(const std::vector<Work>& sides, const Work& restore = nullptr) const;
  /// Returns a row in microseconds, beside cuBLAS.
  Row time(const std::string& name, const Routine& routine, const Work& restore = nullptr) const;
  /// `elements` counts those that are read and those that are written.
  Speeds bandwidth(const BlasType& type, int64_t elements, const Routine& routine);

 private:
  static void* address_of(const std::string& name);

  std::optional<ocblas_dtype_t> random_type_;
  std::deque<std::array<float, 2>> floats_;
  std::deque<std::array<double, 2>> doubles_;
};

/// This is the increment of a contiguous vector, in the width that the routines take.
inline constexpr int64_t kContiguous = 1;

}  // namespace ocblas::bench
