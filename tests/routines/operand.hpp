// This file puts matrices of any layout on the device, with NaN in all that is not referenced.
#pragma once

#include <memory>

#include "oracle/formats.hpp"
#include "routines/layout.hpp"
#include "routines/matrix.hpp"

namespace ocblas::test {

using Bytes = std::vector<uint8_t>;

struct Type {
  Format part;
  bool is_complex = false;

  static Type of(char letter);

  ocblas_dtype_t dtype() const;
  int64_t bytes() const { return is_complex ? 2 * part.bytes : part.bytes; }
  Type real() const { return {part}; }
  /// Returns the type of the sums and the scalars.
  Type computed() const { return part.bytes == 2 ? Type{kF32} : *this; }
  /// Returns the spacing of the numbers above 1.
  double epsilon() const { return std::ldexp(1, -part.fraction_bits); }

  /// Rounds the value. A real type takes its real part.
  void store(uint8_t* to, Complex value) const;
  Complex load(const uint8_t* from) const;
  Complex rounded(Complex value) const;
};

/// All the tests of a process share this handle.
ocblas_handle_t shared_handle();
/// Throws the last error unless the status is a success.
void require(ocblas_status_t status);

class DeviceBytes {
 public:
  explicit DeviceBytes(int64_t size);
  explicit DeviceBytes(const void* contents, int64_t size);

  uint8_t* data() const { return static_cast<uint8_t*>(memory_.get()); }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_;
};

void upload(void* to, const Bytes& bytes);
Bytes download(const void* from, int64_t size);

enum class Placement {
  /// Each column starts at a multiple of 16 bytes.
  aligned,
  /// The leading dimension is odd, and the start is off alignment.
  odd,
  /// The leading dimension is aligned, but the entries of a list start 0, 5 and 11 elements off
  /// alignment, and anything else 5.
  shifted,
  /// The leading dimension is the least allowed, and the buffer ends at the last referenced
  /// element.
  tight
};

int64_t leading_dimension(const Layout& layout, Type type, Placement placement);

/// This is a batch of vectors or matrices in one buffer. Signalling NaNs lie around them and in all
/// their gaps, so a stray read spoils a result, and a stray write is seen even if it stores a NaN.
class Operand {
 public:
  Operand(const Layout& layout, Type type, Placement placement = Placement::aligned,
          int64_t batch = 1, bool is_list = false);

  const Layout& layout() const { return layout_; }
  Type type() const { return type_; }
  /// Returns the list, or else the first entry.
  uint8_t* argument() const;
  /// So many elements lie from the start of one entry to that of the next, unless it is a list.
  int64_t stride() const { return stride_; }
  /// Counts the elements of the whole batch, up to the last that is referenced.
  int64_t reach() const { return starts_.back() - starts_.front() + layout_.reach(); }

  /// Rounds and stores the referenced elements.
  void assign(Matrices matrices);
  /// Stores them again.
  void restore() const { upload(memory_.data(), image_); }

  /// Returns what was assigned, after rounding and with zeros in all that is not referenced.
  const Matrices& given() const { return given_; }
  /// Returns the matrix that an entry stands for, with its other triangle or its unit diagonal.
  Matrix whole(size_t entry) const;
  /// Returns the referenced elements as they are now. It fails the test if any other has changed.
  Matrices read() const;
  /// Puts zeros in all that is not referenced.
  Matrix referenced(const Matrix& matrix) const;

  Bytes bytes() const { return download(memory_.data(), std::ssize(image_)); }
  bool is_unchanged() const { return bytes() == image_; }

 private:
  int64_t offset(size_t entry, int64_t row, int64_t column) const {
    return (starts_[entry] + layout_.place(row, column)) * type_.bytes();
  }

  Layout layout_;
  Type type_;
  int64_t stride_;
  std::vector<int64_t> starts_;
  Bytes image_;
  DeviceBytes memory_;
  std::unique_ptr<DeviceBytes> list_;
  Matrices given_;
};

}  // namespace ocblas::test
