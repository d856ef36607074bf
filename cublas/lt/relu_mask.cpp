#include "cublas/lt/relu_mask.hpp"

#include <span>

#include "cublas/core/addresses.hpp"

namespace ocblas::cublas {
namespace {

/// Covers `bytes` of each column's mask from byte `first`, with `bits` rows to a byte.
void write_part(Formula& formula, const Problem& problem, const Frame& frame, void* d,
                int64_t first, int64_t bytes, int bits) {
  if (bytes == 0 || bits == 0) return;
  constexpr std::array kNames{"D0", "D1", "D2", "D3", "D4", "D5", "D6", "D7"};
  constexpr std::array kWeights{"1", "2", "4", "8", "16", "32", "64", "128"};
  const Matmul& descriptor = problem.descriptor;
  const Matrix mask{OCBLAS_U8,
                    {problem.d.batch.size, descriptor.aux_batch_stride / 8},
                    {bytes, 1},
                    {problem.d.cols.size, descriptor.aux_leading / 8}};
  formula.bind("aux", frame.tensor(advanced(descriptor.aux, first, 1, 1), mask));

  Matrix every_eighth = problem.d;
  every_eighth.rows = {bytes,
                       static_cast<int64_t>(8 * static_cast<uint64_t>(problem.d.rows.stride))};
  for (int bit = 0; bit < bits; ++bit) {
    const char* name = kNames[static_cast<size_t>(bit)];
    const char* weight = kWeights[static_cast<size_t>(bit)];
    const void* start =
        advanced(d, 8 * first + bit, problem.d.rows.stride, bytes_of(problem.d.dtype));
    formula.bind(name, frame.tensor(start, every_eighth));
    if (problem.epilogue.is_backward) {
      formula.write(name)
          .write(" = where(aux & ")
          .write(weight)
          .write(", ")
          .write(name)
          .write(", 0)\n");
    } else {
      formula.write(bit == 0 ? "aux = (" : " + (").write(name).write(" >= 0) * ").write(weight);
    }
  }
  if (problem.epilogue.is_backward) return;
  for (const char* name : std::span(kNames).first(static_cast<size_t>(bits)))
    formula.write("\n").write(name).write(" = relu(").write(name).write(")");
}

}  // namespace

ReluMask::ReluMask(const Problem& problem, const Frame& frame, void* d) {
  if (problem.descriptor.aux_leading % 8 != 0 || problem.descriptor.aux_batch_stride % 8 != 0)
    refuse_value("the mask's leading dimension and batch stride count bits, and must fill bytes");
  const int64_t rows = problem.d.rows.size;
  write_part(parts_[0], problem, frame, d, 0, rows / 8, 8);
  write_part(parts_[1], problem, frame, d, rows / 8, 1, static_cast<int>(rows % 8));
}

void ReluMask::prepare(const Call& call) const {
  for (const Formula& part : parts_) {
    if (!part.is_empty()) part.prepare(call);
  }
}

void ReluMask::run(const Call& call) const {
  for (const Formula& part : parts_) {
    if (!part.is_empty()) part.run(call);
  }
}

}  // namespace ocblas::cublas
