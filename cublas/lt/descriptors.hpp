#pragma once

#include <array>
#include <cstddef>

#include "cublas/core/abi.hpp"
#include "cublas/core/emulation.hpp"

/// This file has Lt's descriptors. A program may keep one in its own memory and copy it, so each is
/// plain data that fits the size in NVIDIA's header. Values are judged when they are used.
namespace ocblas::cublas {

enum class Order : int { column_major, row_major };
enum class BatchMode : int { strided, listed };

enum class ScalarMode : int {
  host,
  device,
  /// These have a scalar for each row of the output.
  vectors,
  alpha_vector_beta_zero,
  alpha_vector_beta_on_host,
};

struct Layout {
  static constexpr size_t kRoom = 64;

  DataType type = DataType::f32;
  Order order = Order::column_major;
  uint64_t rows = 0;
  uint64_t cols = 0;
  int64_t leading = 0;
  int batch = 1;
  BatchMode batch_mode = BatchMode::strided;
  int64_t batch_stride = 0;
  int64_t plane_offset = 0;
};

struct Matmul {
  static constexpr size_t kRoom = 256;
  static constexpr int kFullFill = 2;
  /// These are the places in `scales`. The first four are those in `scale_modes` too.
  enum Scale : uint8_t { kA, kB, kC, kD, kLargestOfD, kAux, kLargestOfAux, kBlocksOfD };
  /// In this mode A has a scale for each row of the output, or B for each column.
  static constexpr int kVectorOfScales = 3;

  ComputeType compute_type = ComputeType::f32;
  DataType scale_type = DataType::f32;
  ScalarMode scalar_mode = ScalarMode::host;
  Operation opa = OCBLAS_OP_N;
  Operation opb = OCBLAS_OP_N;
  Operation opc = OCBLAS_OP_N;
  int fill_mode = kFullFill;
  uint32_t epilogue = 1;
  void* bias = nullptr;
  int64_t bias_batch_stride = 0;
  void* aux = nullptr;
  int64_t aux_leading = 0;
  int64_t aux_batch_stride = 0;
  int64_t alpha_batch_stride = 0;
  DataType bias_type = DataType::unset;
  DataType aux_type = DataType::unset;
  const Emulation* emulation = nullptr;

  /// These are for the scales and largest values of 8-bit types.
  std::array<void*, 8> scales{};
  std::array<int, 6> scale_modes{};
  /// With these, cuBLAS 12 lets a product wait for another kernel's output.
  std::array<int, 2> chunks{};
  std::array<void*, 2> counters{};

  // The rest are hints.
  int multiprocessors = 0;
  int undocumented = 0;
  int8_t accumulates_fast = 0;
};

struct Transform {
  static constexpr size_t kRoom = 64;

  DataType scale_type = DataType::f32;
  ScalarMode scalar_mode = ScalarMode::host;
  Operation opa = OCBLAS_OP_N;
  Operation opb = OCBLAS_OP_N;
};

struct Preference {
  static constexpr size_t kRoom = 64;

  uint64_t allowed_methods = ~uint64_t{0};

  // The one algorithm needs no workspace and no more than its elements' alignment, and adds in f32.
  uint64_t max_workspace_bytes = 0;
  int search_mode = 0;
  uint32_t reduction_schemes = 7;
  std::array<uint32_t, 4> alignments{256, 256, 256, 256};
  float max_waves = 0;
};

struct Algorithm {
  static constexpr size_t kRoom = 64;

  static constexpr uint64_t kOurs = 0x6f63626c61730002;

  /// A program may pass an algorithm that it saved from cuBLAS, whose bytes mean nothing here.
  uint64_t mark = 0;
  /// These are the instructions, accumulators and inputs that it uses, as cuBLAS's flags.
  uint64_t methods = 0;
  /// A preference has ruled out TF32, or every use of tensor cores for f32.
  bool shuns_tf32 = false;
  bool shuns_tensor_cores = false;
  uint8_t element_bytes = 0;

  // The rest are hints.
  std::array<uint16_t, 2> shapes{};
  std::array<int, 7> settings{};
  std::array<char, 12> unused{};
};

}  // namespace ocblas::cublas
