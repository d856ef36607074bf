#pragma once

#include <gtest/gtest.h>

#include "expressions/trial.hpp"
#include "ocblas/ocblas.hpp"

namespace ocblas::test {

/// A long double holds every i64 and every f64.
using Numbers = std::vector<long double>;

inline constexpr long double kNan = NAN;

/// An Array holds elements of a type that is chosen at run time, in device memory of their own.
class Array {
 public:
  static Array of_bits(const Handle& handle, const Format& format, const Bits& bits) {
    return {format, Buffer<uint8_t>(handle, to_bytes(format.bytes, bits))};
  }
  Array(const Handle& handle, const Format& format, const Numbers& numbers)
      : Array(of_bits(handle, format, encoded(format, numbers))) {}

  /// Views the array along one axis.
  operator Tensor() const {
    ocblas_tensor_t tensor = Tensor(bytes_).get();
    tensor.dtype = format_.dtype;
    tensor.shape[0] /= format_.bytes;
    return tensor;
  }

  /// Views the array in row-major order.
  Tensor as(const Shape& shape) const { return Tensor(*this).reshape(shape); }

  Bits bits() const { return from_bytes(format_.bytes, bytes_.to_host()); }

  Numbers numbers() const {
    Numbers all;
    for (const uint64_t element : bits()) {
      all.push_back(format_.is_float() ? format_.decode(element)
                                       : static_cast<long double>(format_.decode_integer(element)));
    }
    return all;
  }

  testing::AssertionResult holds_bits(const Bits& expected) const {
    const Bits got = bits();
    if (got.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
    for (size_t i = 0; i < got.size(); ++i) {
      if (is_same_number(format_, got[i], expected[i])) continue;
      return testing::AssertionFailure()
             << "element " << i << " is " << shown(got[i]) << ", not " << shown(expected[i]);
    }
    return testing::AssertionSuccess();
  }
  /// Each expected value is first rounded to the array's type.
  testing::AssertionResult holds(const Numbers& expected) const {
    return holds_bits(encoded(format_, expected));
  }

 private:
  Array(const Format& format, Buffer<uint8_t> bytes) : format_(format), bytes_(std::move(bytes)) {}

  static Bits encoded(const Format& format, const Numbers& numbers) {
    Bits all;
    for (const long double number : numbers) all.push_back(format.encode(number));
    return all;
  }

  std::string shown(uint64_t element) const {
    if (!format_.is_float()) return std::to_string(format_.decode_integer(element));
    return (testing::Message() << format_.decode(element)).GetString();
  }

  Format format_;
  Buffer<uint8_t> bytes_;
};

/// Returns the status that some calls of the C++ API throw, if any.
template <class Calls>
ocblas_status_t status_of(const Calls& calls) {
  try {
    calls();
  } catch (const Error& error) {
    return error.status();
  }
  return OCBLAS_STATUS_SUCCESS;
}

}  // namespace ocblas::test
