#include "proof/table.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace ocblas::test {
namespace {

/// The error is rounded up, so that the table never claims too little.
std::string ulps(double error) {
  std::ostringstream text;
  if (error < 1000) {
    text << std::ceil(error * 1000) / 1000;
  } else {
    text << std::setprecision(2) << error;
  }
  return text.str();
}

std::string title(const Verdict& verdict) {
  std::ostringstream text;
  text << verdict.operation->name;
  if (verdict.operation->scalars.size() == 1) return text.str();
  text << " (" << std::setprecision(verdict.problem.op == Op::powi ? 10 : 6) << verdict.problem.s;
  if (verdict.problem.op == Op::axpby) text << ", " << verdict.problem.t;
  text << ")";
  return text.str();
}

std::string coverage(const Verdict& verdict) {
  if (verdict.swept == 0) return "sample";
  return verdict.sampled == 0 ? "all" : "all x";
}

std::string error_and_input(const Worst& worst, const Format& format) {
  if (worst.finite.error < 0) return " | ";
  return ulps(worst.finite.error) + " | " +
         (worst.finite.error > 0 ? worst.finite.where(format) : "");
}

void write_floats(std::ostream& page, std::span<const Verdict> verdicts, const Format& format) {
  page << "\n## " << format.name << "\n\n"
       << "| Operation | Inputs | Bound | Worst | At | PyTorch's worst | At | PyTorch's special "
          "value differs at |\n"
       << "| --- | --- | --- | --- | --- | --- | --- | --- |\n";
  for (const Verdict& verdict : verdicts) {
    if (verdict.problem.from.dtype != format.dtype || verdict.problem.op == Op::cast ||
        verdict.operation->narrows)
      continue;
    page << "| " << title(verdict) << (verdict.holds() ? "" : " **BROKEN**") << " | "
         << coverage(verdict) << " | " << verdict.problem.bound << " | "
         << error_and_input(verdict.ours, format) << " | "
         << error_and_input(verdict.theirs, format) << " | " << verdict.theirs.special.where(format)
         << " |\n";
  }
}

void write_narrowing(std::ostream& page, std::span<const Verdict> verdicts) {
  page << "\n## Expressions that read f32 and store 16 bits\n\n"
       << "| Operation | Stores | Inputs | Bound | Worst | At |\n| --- | --- | --- | --- | --- | "
          "--- |\n";
  for (const Verdict& verdict : verdicts) {
    if (!verdict.operation->narrows) continue;
    page << "| " << title(verdict) << (verdict.holds() ? "" : " **BROKEN**") << " | "
         << verdict.problem.to.name << " | " << coverage(verdict) << " | " << verdict.problem.bound
         << " | " << error_and_input(verdict.ours, kF32) << " |\n";
  }
}

void write_exact(std::ostream& page, std::span<const Verdict> verdicts) {
  page << "\n## Integers and casts\n\n"
       << "| Kind | Checked on all inputs | Checked on a sample | With a wrong result |\n"
       << "| --- | --- | --- | --- |\n";
  for (const bool casts : {false, true}) {
    std::array<int, 3> counts{};
    for (const Verdict& verdict : verdicts) {
      if ((verdict.problem.op == Op::cast) != casts || (!casts && verdict.problem.from.is_float()))
        continue;
      ++counts[verdict.sampled == 0 ? 0 : 1];
      if (!verdict.holds()) ++counts[2];
    }
    page << (casts ? "| casts, by pair of types | " : "| integer operations, by type | ")
         << counts[0] << " | " << counts[1] << " | " << counts[2] << " |\n";
  }
}

}  // namespace

std::string summary(const Verdict& verdict) {
  const Finding& finding =
      verdict.ours.special.error < 0 ? verdict.ours.finite : verdict.ours.special;
  return verdict.operation->describe(verdict.problem) + ": " + ulps(finding.error) + " ULP at " +
         finding.where(verdict.problem.from) + (verdict.holds() ? "" : "  BROKEN");
}

std::string markdown(std::span<const Verdict> verdicts, const std::string& device) {
  std::ostringstream page;
  page << "# Measured errors\n\nWritten by `scripts/prove --table docs/errors.md` on " << device
       << ".\nErrors are in ULP. [Accuracy](accuracy.md) explains the method and the columns.\n";
  for (const Format& format : kFloatFormats) write_floats(page, verdicts, format);
  write_narrowing(page, verdicts);
  write_exact(page, verdicts);
  return page.str();
}

}  // namespace ocblas::test
