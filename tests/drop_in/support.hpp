// This file gives the drop-in's tests a handle, and matrices on the device in any type and order.
#pragma once

#include <cublasLt.h>
#include <cublas_api.h>
#include <gmock/gmock.h>

#include <random>

#include "routines/operand.hpp"

namespace ocblas::test {

inline constexpr Type kHalf{kF16};
inline constexpr Type kBrain{kBf16};
inline constexpr Type kSingle{kF32};
inline constexpr Type kDouble{kF64};
inline constexpr Type kSingleComplex{kF32, true};
inline constexpr Type kDoubleComplex{kF64, true};

inline cudaDataType cuda_type(Type type) {
  switch (type.dtype()) {
    case OCBLAS_F16: return CUDA_R_16F;
    case OCBLAS_BF16: return CUDA_R_16BF;
    case OCBLAS_F32: return CUDA_R_32F;
    case OCBLAS_F64: return CUDA_R_64F;
    case OCBLAS_CF32: return CUDA_C_32F;
    case OCBLAS_CF64: return CUDA_C_64F;
    case OCBLAS_I8: return CUDA_R_8I;
    case OCBLAS_E4M3: return CUDA_R_8F_E4M3;
    case OCBLAS_E5M2: return CUDA_R_8F_E5M2;
    default: return CUDA_R_32I;
  }
}

/// This converts to a pointer of whichever type a function takes.
struct Address {
  template <class T>
  operator T*() const {
    return static_cast<T*>(value);
  }
  void* value;
};

/// This is a batch of matrices. Their lines have padding, which holds NaN, as does the space
/// between them. Nothing follows the last element.
class OnDevice {
 public:
  OnDevice(Type its_type, const Matrices& values, bool its_rows_are_contiguous = false,
           int64_t padding = 3)
      : type(its_type),
        rows(values[0].rows),
        columns(values[0].columns),
        batch(static_cast<int>(values.size())),
        is_row_major(its_rows_are_contiguous),
        leading((is_row_major ? columns : rows) + padding),
        stride(leading * (is_row_major ? rows : columns) + padding),
        memory_(bytes()) {
    Bytes image(static_cast<size_t>(bytes()), 0xFF);
    for_each([&](size_t b, int64_t i, int64_t j, int64_t at) {
      type.store(image.data() + at, values[b](i, j));
    });
    upload(memory_.data(), image);
  }
  OnDevice(Type its_type, const Matrix& values) : OnDevice(its_type, Matrices{values}) {}

  Address data(int index = 0) const { return {memory_.data() + index * stride * type.bytes()}; }
  int ld() const { return static_cast<int>(leading); }

  /// Also checks that the padding has not been written.
  Matrices all() const {
    require(ocblas_synchronize_device(shared_handle()));
    Bytes image = download(memory_.data(), bytes());
    Matrices values(static_cast<size_t>(batch), Matrix(rows, columns));
    for_each([&](size_t b, int64_t i, int64_t j, int64_t at) {
      values[b](i, j) = type.load(image.data() + at);
      std::fill_n(image.begin() + at, type.bytes(), 0xFF);
    });
    EXPECT_EQ(std::ranges::count(image, 0xFF), std::ssize(image)) << "the padding was written";
    return values;
  }
  Matrix get() const { return all()[0]; }

  /// Returns a list of the matrices' addresses, on the device.
  DeviceBytes list() const {
    std::vector<void*> addresses;
    addresses.reserve(static_cast<size_t>(batch));
    for (int i = 0; i < batch; ++i) addresses.push_back(data(i).value);
    return DeviceBytes(addresses.data(), 8 * batch);
  }

  Type type;
  int64_t rows;
  int64_t columns;
  int batch;
  bool is_row_major;
  int64_t leading;
  int64_t stride;

 private:
  int64_t offset(int64_t b, int64_t i, int64_t j) const {
    return (b * stride + (is_row_major ? i * leading + j : j * leading + i)) * type.bytes();
  }
  int64_t bytes() const {
    return rows * columns == 0 ? 16 : offset(batch - 1, rows - 1, columns - 1) + type.bytes();
  }
  void for_each(const std::function<void(size_t, int64_t, int64_t, int64_t)>& visit) const {
    for (int64_t n = 0; n < batch * rows * columns; ++n) {
      const int64_t b = n / (rows * columns);
      visit(static_cast<size_t>(b), n % rows, n / rows % columns,
            offset(b, n % rows, n / rows % columns));
    }
  }

  DeviceBytes memory_;
};

inline Address address_of(const DeviceBytes& bytes) { return {bytes.data()}; }

/// This is one number, in the host's memory and in the device's.
class Scalar {
 public:
  Scalar(Type type, Complex value) : type_(type), on_device_(type, Matrix(1, 1, value)) {
    type.store(on_host_.data(), value);
  }

  Address at(bool is_on_device) {
    return is_on_device ? on_device_.data() : Address{on_host_.data()};
  }
  Complex get(bool is_on_device) const {
    return is_on_device ? on_device_.get()(0, 0) : type_.load(on_host_.data());
  }

 private:
  Type type_;
  alignas(16) std::array<uint8_t, 16> on_host_{};
  OnDevice on_device_;
};

#define EXPECT_SERVED(call) EXPECT_EQ(call, CUBLAS_STATUS_SUCCESS)
#define ASSERT_SERVED(call) ASSERT_EQ(call, CUBLAS_STATUS_SUCCESS)

/// Checks the status, and what the call printed.
#define EXPECT_SAYS(call, status, text)                                            \
  do {                                                                             \
    testing::internal::CaptureStderr();                                            \
    const cublasStatus_t given_status = call;                                      \
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(text)); \
    EXPECT_EQ(given_status, CUBLAS_STATUS_##status);                               \
  } while (false)

inline testing::AssertionResult is_equal(const Matrix& got, const Matrix& expected) {
  return is_within(got, expected, 0.0);
}

class DropIn : public testing::Test {
 protected:
  DropIn() {
    shared_handle();
    EXPECT_SERVED(cublasCreate_v2(&handle_));
  }
  ~DropIn() override { EXPECT_SERVED(cublasDestroy_v2(handle_)); }

  /// The elements are from -2 to 2 and whole, so that short products are exact in every type.
  Matrix whole(Type type, int64_t rows, int64_t columns) {
    Matrix matrix(rows, columns);
    const auto draw = [&] { return static_cast<double>(random_() % 5) - 2; };
    for (Complex& element : matrix.elements) element = type.rounded(Complex{draw(), draw()});
    return matrix;
  }
  Matrices whole(Type type, int64_t rows, int64_t columns, size_t batch) {
    Matrices matrices;
    while (matrices.size() < batch) matrices.push_back(whole(type, rows, columns));
    return matrices;
  }

  void set_scalars_on_device(bool is_on_device) {
    ASSERT_SERVED(cublasSetPointerMode_v2(
        handle_, is_on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
  }

  cublasHandle_t handle_ = nullptr;
  std::mt19937 random_{1};
};

}  // namespace ocblas::test
