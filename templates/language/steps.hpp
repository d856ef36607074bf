#pragma once

#include <variant>

#include "templates/elementwise/spec.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/language/course.hpp"
#include "templates/language/scratch_layout.hpp"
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

using StepSpec = std::variant<elementwise::Spec, reduce::Spec, gemm::Spec>;

std::string entry_name(const elementwise::Spec& spec);
std::string entry_name(const reduce::Spec& spec);
std::string entry_name(const gemm::Spec& spec);

/// A stage that has work, as planned for one set of shapes.
struct Step {
  struct Place {
    Storage storage;
    uint64_t offset;  ///< from its tensor's `data`, or from the start of scratch
  };

  /// It then takes the addresses of tickets and of records, which follow its tensor maps.
  bool is_split() const;
  size_t tickets_argument() const { return maps.size() * ptxgen::kTensorMapWords; }
  size_t records_argument() const { return tickets_argument() + 1; }

  const Stage* stage;
  int64_t count;
  StepSpec spec;
  int64_t blocks;  ///< perhaps more than a grid can have
  KernelArguments arguments;
  std::vector<Place> arrays;  ///< in the kernel's order
  std::vector<gemm::MapArgument> maps;
  std::optional<gemm::Summary> product;
};

/// For a log. The step must be a product's.
std::string describe_product(const Step& step);

/// The launches of an expression for one set of shapes, strides and alignments.
class Steps {
 public:
  /// It allocates only while it grows.
  void plan(const Compiled& compiled, const CallTensors& tensors, const Hardware& hardware);

  std::span<Step> all() { return {steps_.data(), count_}; }
  /// Temporaries come first in scratch, and then the records of a split launch.
  size_t records_offset() const { return temporary_bytes_; }
  size_t scratch_bytes() const { return temporary_bytes_ + record_bytes_; }

 private:
  /// These say whether the course with a launch for each sweep would be faster.
  bool plan(const Course& course, const CallTensors& tensors, const Hardware& hardware);
  bool plan(const Stage& stage, const CallTensors& tensors, const Hardware& hardware);

  /// A stage's arrays, with their axes lined up.
  class Operands;
  void plan_elementwise(const Stage& stage, const Operands& operands, const Hardware& hardware);
  bool plan_reduction(const Stage& stage, const Operands& operands, const View& space, AxisSet axes,
                      const Hardware& hardware);
  void plan_sums(const Stage& stage, Operands& operands, const gemm::Problem& problem,
                 const Hardware& hardware);
  void plan_product(const Stage& stage, Operands& operands, const CallTensors& tensors,
                    const Hardware& hardware);
  template <class Plan>
  Step& add_step(const Stage& stage, const Plan& plan, int64_t count);
  /// Steps are planned with every temporary at address 0. This moves each to its place in scratch.
  void place_temporaries();

  std::vector<Step> steps_;  ///< it never shrinks, so that their memory is used again
  size_t count_ = 0;
  std::vector<View> temporaries_;
  ScratchLayout scratch_;  ///< the temporaries by their numbers, and then the repacked factors
  size_t temporary_bytes_ = 0;
  size_t record_bytes_ = 0;
};

}  // namespace ocblas::templates::language
