#pragma once

#include <variant>

#include "templates/elementwise/spec.hpp"
#include "templates/language/course.hpp"
#include "templates/reduce/plan.hpp"

namespace ocblas::templates::language {

/// What a plan needs to know of a call's tensors.
class CallTensors {
 public:
  virtual const View& view_of(VariableId variable) const = 0;
  /// Whether the stage's outputs have elements.
  virtual bool has_work(const Stage& stage) const = 0;
  virtual const Sizes& sizes() const = 0;

 protected:
  ~CallTensors() = default;
};

using StepSpec = std::variant<elementwise::Spec, reduce::Spec>;

std::string entry_name(const elementwise::Spec& spec);
std::string entry_name(const reduce::Spec& spec);

/// A stage that has work, as planned for one set of shapes.
struct Step {
  bool is_split() const {
    const auto* reducing = std::get_if<reduce::Spec>(&spec);
    return reducing != nullptr && reducing->form == reduce::Form::split;
  }

  const Stage* stage;
  int64_t count;
  StepSpec spec;
  int64_t blocks;  ///< perhaps more than a grid can have
  KernelArguments arguments;
  /// To each array's address: from its tensor's `data`, or from the start of scratch.
  std::vector<uint64_t> offsets;
};

/// The launches of an expression for one set of shapes, strides and alignments.
class Steps {
 public:
  /// It allocates only while it grows.
  void plan(const Compiled& compiled, const CallTensors& tensors, reduce::Hardware hardware);

  std::span<Step> all() { return {steps_.data(), count_}; }
  /// Temporaries come first in scratch, and then the records of a split launch.
  size_t records_offset() const { return temporary_bytes_; }
  size_t scratch_bytes() const { return temporary_bytes_ + record_bytes_; }

 private:
  /// These say whether the course with a launch for each sweep would be faster.
  bool plan(const Course& course, const CallTensors& tensors, reduce::Hardware hardware);
  bool plan(Step& step, const CallTensors& tensors, reduce::Hardware hardware);

  std::vector<Step> steps_;  ///< it never shrinks, so that their memory is used again
  size_t count_ = 0;
  std::vector<View> temporaries_;
  size_t temporary_bytes_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace ocblas::templates::language
