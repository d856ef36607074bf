#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "ocblas/ocblas.hpp"
#include "oracle/formats.hpp"

namespace ocblas::test {

using Doubles = std::vector<double>;

/// This is for references over millions of elements. It has at least 11 bits more than f64, and is
/// faster than Wide.
using Extended = long double;

/// The elements lie in `count` lines of `length`, `step` apart. A negative step starts at the last.
/// There are `batch` such groups, `stride` apart.
struct Lines {
  int64_t count;
  int64_t step;
  int64_t length = 1;
  int64_t batch = 1;
  int64_t stride = 0;

  int64_t size() const { return batch * count * length; }
  int64_t reach() const { return (batch - 1) * stride + (count - 1) * std::abs(step) + length; }
  int64_t place(int64_t i) const {
    const int64_t run = i / length % count;
    return i / length / count * stride + (step < 0 ? count - 1 - run : run) * std::abs(step) +
           i % length;
  }
};

inline Doubles uniform(std::mt19937& random, int64_t count, double from = -1, double to = 1) {
  Doubles values(static_cast<size_t>(count));
  for (double& value : values) value = std::uniform_real_distribution(from, to)(random);
  return values;
}

/// This is a vector or matrix on the device, with NaN around it and in its gaps: a stray read
/// spoils the result, and a stray write is seen.
class GuardedArray {
 public:
  /// The values are rounded to the format. `shift` takes the first that far off alignment.
  GuardedArray(const Handle& handle, Format format, Lines runs, const Doubles& values,
               int64_t shift = 0)
      : format_(format),
        runs_(runs),
        start_(kGuard + shift),
        bytes_(handle, to_bytes(format.bytes, laid_out(values))),
        given_(read()) {}

  template <class T = void>
  T* data() {
    return reinterpret_cast<T*>(bytes_.data() + start_ * format_.bytes);
  }

  /// Returns the element as it was when the array was made.
  Wide operator[](int64_t i) const { return given_[static_cast<size_t>(i)]; }
  const Doubles& given() const { return given_; }

  /// Returns the elements as they are now. It fails the test if a guard has changed.
  Doubles read() const {
    Bits all = from_bytes(format_.bytes, bytes_.to_host());
    Doubles values;
    values.reserve(static_cast<size_t>(runs_.size()));
    for (int64_t i = 0; i < runs_.size(); ++i) values.push_back(format_.decode(all[position(i)]));
    for (int64_t i = 0; i < runs_.size(); ++i) all[position(i)] = format_.mask();
    EXPECT_EQ(std::ranges::count(all, format_.mask()), std::ssize(all)) << "a guard was written";
    return values;
  }

 private:
  static constexpr int64_t kGuard = 64;

  size_t position(int64_t i) const { return static_cast<size_t>(start_ + runs_.place(i)); }

  Bits laid_out(const Doubles& values) const {
    Bits all(static_cast<size_t>(start_ + runs_.reach() + kGuard), format_.mask());
    for (int64_t i = 0; i < runs_.size(); ++i)
      all[position(i)] = format_.encode_double(values[static_cast<size_t>(i)]);
    return all;
  }

  Format format_;
  Lines runs_;
  int64_t start_;
  Buffer<uint8_t> bytes_;
  Doubles given_;
};

/// Returns the spacing of the numbers above 1, in the type that the format is computed in.
inline double computed_epsilon(Format format) { return format.bytes == 8 ? 0x1p-52 : 0x1p-23; }

/// Checks that `got` is `exact`, moved by at most `slack` and then rounded to the format.
template <class Real>
testing::AssertionResult is_near(Format format, double got, Real exact, Real slack) {
  const Real allowed = slack + format.ulp(fabs(exact) + slack) / 2;
  if (fabs(got - exact) <= allowed) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << got << " is " << static_cast<double>(fabs(got - exact) / allowed)
         << " times as far from " << static_cast<double>(exact) << " as allowed";
}

}  // namespace ocblas::test
