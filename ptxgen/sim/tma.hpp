// Encodes tensor maps for the simulator, and finds the global memory that a TMA box covers.

#pragma once

#include <optional>
#include <span>

#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/ir/tensor_map.hpp"

namespace ocblas::ptxgen::sim {

/// Writes a map as a kernel's argument. It throws std::invalid_argument for a map that the driver
/// would refuse.
void encode(const TensorMap& map, uint64_t address, std::span<uint64_t, kTensorMapWords> words);

/// Describes one box of an encoded tensor.
class TensorBox {
 public:
  static constexpr size_t kRowBytes = TensorMap::kBoxBytes;

  /// Describes the part of a row that lies inside the tensor, which may be empty.
  struct Span {
    uint64_t address = 0;
    size_t offset = 0;
    size_t bytes = 0;
  };

  /// Traps if `encode` did not write the words, or if the box's rows are not aligned.
  TensorBox(std::span<const uint64_t, kTensorMapWords> words, std::array<int32_t, 3> corner,
            std::optional<int32_t> far = {});

  size_t rows() const { return static_cast<size_t>(map_.box_rows); }
  Span inside(size_t row) const;
  /// Applies the conversion that a load makes, if the map asks for one.
  void convert(std::span<std::byte, kRowBytes> row) const;

 private:
  uint64_t address_;
  TensorMap map_;
  std::array<int32_t, 3> corner_;
};

}  // namespace ocblas::ptxgen::sim
