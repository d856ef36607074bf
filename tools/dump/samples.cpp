#include "samples.hpp"

#include <algorithm>

#include "launches.hpp"

namespace ocblas::dump {

std::vector<Subject> samples_of(const templates::Family& family, graph::DTypeSet dtypes,
                                const ptxgen::Target& target) {
  std::vector<Subject> subjects;
  for (const templates::Sample& sample : family.samples()) {
    if (!dtypes.has(sample.dtype)) continue;
    const ExpressionFlags flags{
        sample.text, {}, sample.scalars, sample.arrays, sample.shapes, sample.column_major};
    const Expression expression = read_expression(flags, sample.dtype);
    Subject subject = plan_launches(expression, sample.dtype, target, sample.math).back();
    // The name comes from the plan and not from the shape, so that it is true on every target.
    subject.entry = sample.name + "_" + subject.family->describe(subject.spec).traits;
    // On some targets, two samples get the same kernel.
    if (std::ranges::find(subjects, subject.entry, &Subject::entry) == subjects.end())
      subjects.push_back(std::move(subject));
  }
  return subjects;
}

}  // namespace ocblas::dump
