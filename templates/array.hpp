#pragma once

#include <array>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"
#include "templates/elements.hpp"

/// A kernel's arrays: what the spec says of them, what a launch passes, and how they are accessed.
namespace ocblas::templates {

using Values = std::vector<ptxgen::Value>;

/// How a run of elements along a kernel's first axis lies in an array.
enum class Run : uint8_t {
  forward,
  backward,
  repeated,  ///< one element stands for all
  across,    ///< the array has no aligned runs along that axis
};

/// For each input, and then for each output.
class RunTable {
 public:
  Run operator[](size_t array) const {
    return static_cast<Run>(bits_[array / 32] >> (array % 32 * 2) & 3);
  }
  /// Once for an array.
  void set(size_t array, Run run) {
    bits_[array / 32] |= static_cast<uint64_t>(run) << (array % 32 * 2);
  }

 private:
  std::array<uint64_t, 2> bits_{};
};

/// A kernel's arguments, of which the scalars and addresses may change without a new plan.
struct KernelArguments {
  uint64_t& scalar(size_t position) { return all[first_scalar + position]; }
  uint64_t& address(size_t array) { return all[first_address + array * (1 + strides)]; }

  std::vector<uint64_t> all;
  size_t first_scalar;
  size_t first_address;
  size_t strides;  ///< after each address
};

/// An input or an output, inside a kernel.
struct Array {
  /// Declares its address and `rank` strides as parameters.
  static Array declare(ptxgen::Builder& builder, const std::string& name, DType dtype, Run run,
                       size_t rank, int index_bits);

  /// `offset` counts elements; a 32-bit one has a sign.
  ptxgen::Value at_offset(ptxgen::Value offset) const;
  /// The indices are those of the first axes.
  ptxgen::Value at(std::span<const ptxgen::Value> indices) const;

  /// `address` is that of the run's first element. One that lies across is a single element.
  Values load(ptxgen::Value address, int length) const;
  void store(ptxgen::Value address, Values values) const;

  DType dtype;
  Run run;
  ptxgen::Value start;
  Values strides;  ///< in elements
  Gate gate{};
};

/// For a thread's runs of one array, end to end.
void append(Values& runs, const Values& run);
Values run_in(const Values& runs, size_t position, size_t length);

}  // namespace ocblas::templates
