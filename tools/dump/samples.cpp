#include "samples.hpp"

#include <algorithm>

#include "launches.hpp"
#include "templates/language/reductions.hpp"

namespace ocblas::dump {
namespace {

using templates::DType;
using templates::language::Reduction;

struct Sample {
  std::string_view function;
  DType dtype;
  std::string_view rows;
  std::string_view columns;
  int axis = -1;
};

constexpr auto kWays = std::to_array<Sample>({
    {"sum", DType::f32, "4096", "65536"},        // looped
    {"sum", DType::f32, "1", "16777216"},        // split
    {"sum", DType::f32, "4096", "1023"},         // ragged
    {"sum", DType::f32, "4", "1048576", 0},      // held, across
    {"sum", DType::f32, "1024", "1048576", 0},   // looped, across
    {"sum", DType::f32, "1048576", "256", 0},    // split, across
    {"argmax", DType::f32, "1", "16777215"},     // split, ragged
    {"softmax", DType::bf16, "4096", "65536"},   // a cluster
    {"softmax", DType::bf16, "4096", "50257"},   // a cluster, ragged
    {"softmax", DType::f32, "1024", "4194304"},  // a cluster, looped
    {"layer_norm", DType::bf16, "4096", "65536"},
});

ExpressionFlags flags_of(const Sample& sample) {
  const Reduction& reduction = *templates::language::find_reduction(sample.function);
  ExpressionFlags flags;
  flags.text = format_text("y = {}({}{})", reduction.name, reduction.parameters,
                           reduction.is_composite ? "" : format_text(", axis={}", sample.axis));
  // Whatever else a norm takes is as long as a row.
  flags.shapes = {format_text("x={}x{}", sample.rows, sample.columns), std::string(sample.columns)};
  if (reduction.parameters.ends_with("eps")) flags.scalars = {"eps"};
  return flags;
}

/// From the plan and not from the shape, so that it stays true on every target.
std::string entry_of(const Sample& sample, const templates::reduce::Spec& spec) {
  return format_text("reduction_{}_{}_{}_{}{}{}", sample.function, name_of(sample.dtype),
                     name_of(spec.form), spec.is_across ? "across" : "along",
                     spec.is_ragged ? "_ragged" : "", spec.cluster_blocks > 1 ? "_cluster" : "");
}

std::vector<Sample> all_samples() {
  std::vector<Sample> samples;
  for (const Reduction& reduction : templates::language::all_reductions()) {
    for (const templates::DTypeInfo& info : templates::kDTypes) {
      if (!reduction.is_composite || templates::kFloatTypes.has(info.dtype))
        samples.push_back({reduction.name, info.dtype, "4096", "1024"});
    }
  }
  samples.insert(samples.end(), kWays.begin(), kWays.end());
  return samples;
}

}  // namespace

std::vector<Subject> sample_reductions(templates::DTypeSet dtypes, const ptxgen::Target& target) {
  std::vector<Subject> subjects;
  for (const Sample& sample : all_samples()) {
    if (!dtypes.has(sample.dtype)) continue;
    Subject subject =
        plan_launches(read_expression(flags_of(sample), sample.dtype), sample.dtype, target).at(0);
    subject.entry = entry_of(sample, std::get<templates::reduce::Spec>(subject.spec));
    // Without clusters, two shapes may go the same way.
    if (std::ranges::find(subjects, subject.entry, &Subject::entry) == subjects.end())
      subjects.push_back(std::move(subject));
  }
  return subjects;
}

}  // namespace ocblas::dump
