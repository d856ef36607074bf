#pragma once

#include <variant>

#include "blas/arguments.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/reduce/plan.hpp"

namespace ocblas::blas {

using templates::reduce::Hardware;

/// A stage that has work, as planned for one set of shapes.
struct Step {
  bool is_split() const {
    const auto* reducing = std::get_if<templates::reduce::Spec>(&spec);
    return reducing != nullptr && reducing->form == templates::reduce::Form::split;
  }

  const Stage* stage;
  int64_t count;
  std::variant<templates::elementwise::Spec, templates::reduce::Spec> spec;
  uint32_t blocks;
  templates::KernelArguments arguments;
  /// To each array's address: from its tensor's `data`, or from the start of scratch.
  std::vector<uint64_t> offsets;
};

/// The launches of an expression for one set of shapes, strides and alignments.
class Steps {
 public:
  /// It allocates only while it grows.
  void plan(const Compiled& compiled, const Arguments& arguments, Hardware hardware);

  std::span<Step> all() { return {steps_.data(), count_}; }
  /// Temporaries come first in scratch, and then the records of a split launch.
  size_t records_offset() const { return temporary_bytes_; }
  size_t scratch_bytes() const { return temporary_bytes_ + record_bytes_; }

 private:
  /// These say whether the course with a launch for each sweep would be faster.
  bool plan(const Course& course, const Arguments& arguments, Hardware hardware);
  bool plan(Step& step, const Arguments& arguments, Hardware hardware);

  std::vector<Step> steps_;  ///< it never shrinks, so that their memory is used again
  size_t count_ = 0;
  std::vector<templates::View> temporaries_;
  size_t temporary_bytes_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace ocblas::blas
