#pragma once

#include <complex>
#include <limits>
#include <optional>

#include "support/guarded_array.hpp"

namespace ocblas::test {

using Complex = std::complex<Extended>;
using Complexes = std::vector<Complex>;

inline constexpr Extended kNotANumber = std::numeric_limits<Extended>::quiet_NaN();

/// This is one of the four types of the BLAS.
struct BlasType {
  bool is_complex() const { return dtype == OCBLAS_CF32 || dtype == OCBLAS_CF64; }
  bool is_double() const { return dtype == OCBLAS_F64 || dtype == OCBLAS_CF64; }
  BlasType real() const { return {is_double() ? OCBLAS_F64 : OCBLAS_F32}; }
  Format part() const { return is_double() ? kF64 : kF32; }
  Extended epsilon() const { return computed_epsilon(part()); }
  /// Every finite part is below 2 to this power.
  int max_exponent() const { return is_double() ? 1024 : 128; }
  /// The least positive part is 2 to this power.
  int min_exponent() const { return is_double() ? -1074 : -149; }
  Complex held(Complex x) const { return is_complex() ? x : x.real(); }

  friend std::ostream& operator<<(std::ostream& out, BlasType type) {
    return out << ocblas_dtype_name(type.dtype);
  }

  ocblas_dtype_t dtype;
};

inline constexpr std::array kComplexBlasTypes{BlasType{OCBLAS_CF32}, BlasType{OCBLAS_CF64}};
inline constexpr std::array kBlasTypes{BlasType{OCBLAS_F32}, BlasType{OCBLAS_F64},
                                       BlasType{OCBLAS_CF32}, BlasType{OCBLAS_CF64}};

inline std::string name_of_type_and_mode(
    const testing::TestParamInfo<std::tuple<BlasType, ocblas_pointer_mode_t>>& info) {
  const auto [type, mode] = info.param;
  return testing::PrintToString(type) + (mode == OCBLAS_POINTER_MODE_HOST ? "_host" : "_device");
}

/// This converts to whichever pointer a routine of the chosen type takes.
struct AnyPointer {
  template <class T>
  operator T*() const {
    return static_cast<T*>(address);
  }

  void* address;
};

/// Sums and products of such numbers are exact in any order, so results can be compared for
/// equality.
inline Complexes small_integers(std::mt19937& random, BlasType type, int64_t count) {
  Complexes values(static_cast<size_t>(count));
  for (Complex& value : values) {
    const auto real = static_cast<Extended>(random() % 15) - 7;
    value = type.held({real, static_cast<Extended>(random() % 15) - 7});
  }
  return values;
}

/// This is a GuardedArray of real or complex elements.
class ComplexArray {
 public:
  ComplexArray(const Handle& handle, BlasType type, Lines lines, const Complexes& values,
               int64_t shift = 0)
      : parts_(type.is_complex() ? 2 : 1),
        array_(handle, type.part(),
               {lines.count, parts_ * lines.step, parts_ * lines.length, lines.batch,
                parts_ * lines.stride},
               split(values), parts_ * shift),
        given_(read()) {}

  AnyPointer data() { return {array_.data()}; }
  /// Returns the element as it was when the array was made.
  Complex operator[](int64_t i) const { return given_[static_cast<size_t>(i)]; }
  const Complexes& given() const { return given_; }

  Complexes read() const {
    const Doubles parts = array_.read();
    Complexes values;
    for (size_t i = 0; i < parts.size(); i += static_cast<size_t>(parts_))
      values.emplace_back(parts[i], parts_ == 2 ? parts[i + 1] : 0);
    return values;
  }

 private:
  Doubles split(const Complexes& values) const {
    Doubles parts;
    for (const Complex value : values) {
      parts.push_back(static_cast<double>(value.real()));
      if (parts_ == 2) parts.push_back(static_cast<double>(value.imag()));
    }
    return parts;
  }

  int64_t parts_;
  GuardedArray array_;
  Complexes given_;
};

/// This is a scalar or a result where the handle's pointer mode wants it. On the host it has only
/// the alignment of its parts.
class ComplexScalar {
 public:
  ComplexScalar(const Handle& handle, BlasType type, Complex value = {kNotANumber, kNotANumber})
      : type_(type),
        floats_{0, static_cast<float>(value.real()), static_cast<float>(value.imag())},
        doubles_{0, static_cast<double>(value.real()), static_cast<double>(value.imag())} {
    if (handle.pointer_mode() == OCBLAS_POINTER_MODE_DEVICE)
      on_device_.emplace(handle, type, Lines{1, 1}, Complexes{value});
  }

  AnyPointer data() {
    if (on_device_) return on_device_->data();
    return type_.is_double() ? AnyPointer{&doubles_[1]} : AnyPointer{&floats_[1]};
  }

  Complex read() const {
    if (on_device_) return on_device_->read()[0];
    return type_.held(type_.is_double() ? Complex(doubles_[1], doubles_[2])
                                        : Complex(floats_[1], floats_[2]));
  }

 private:
  BlasType type_;
  alignas(16) std::array<float, 3> floats_;
  alignas(16) std::array<double, 3> doubles_;
  std::optional<ComplexArray> on_device_;
};

}  // namespace ocblas::test
