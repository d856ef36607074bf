#pragma once

#include <random>
#include <string>
#include <string_view>

/// The targets are what libFuzzer runs, and the tests replay. A finding is a std::logic_error or a
/// sanitizer's report.
namespace ocblas::fuzz {

struct Target {
  /// Takes any bytes, and says whether their call passed every check and was planned.
  bool (*run)(std::string_view input);
  /// Returns an input that is likely to get far.
  std::string (*sample)(std::mt19937& random);
};

/// This fuzzes the parser, with typing, scheduling and planning behind it.
extern const Target kText;
/// This fuzzes descriptions of tensors, and the sizes and strides of the BLAS routines.
extern const Target kTensors;

}  // namespace ocblas::fuzz
