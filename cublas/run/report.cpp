#include "cublas/run/report.hpp"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <ostream>
#include <tuple>
#include <utility>
#include <vector>

namespace ocblas::cublas {
namespace {

/// A process that has outlived the command may still be writing a row.
template <size_t kSize>
std::string_view text_in(const std::array<char, kSize>& field) {
  return {field.data(), strnlen(field.data(), kSize)};
}

struct Line {
  auto place() const { return std::tuple(status != Status::success, function, ~calls, shape); }

  uint64_t calls;
  Status status;
  std::string_view function;
  std::string_view shape;
  std::string_view cause;
};

}  // namespace

void pass_outward(const Record& record) {
  if (!is_listing_calls()) return record_call("");
  for (const Record::Row& row : record.rows) {
    if (row.calls != 0)
      record_call(text_in(row.function), text_in(row.shape), row.status, text_in(row.cause),
                  row.calls);
  }
}

void print_report(const Record& record, std::ostream& out) {
  std::vector<Line> lines;
  uint64_t calls = 0;
  uint64_t refused = 0;
  for (const Record::Row& row : record.rows) {
    if (row.calls == 0) continue;
    const Line& line = lines.emplace_back(
        Line{row.calls, row.status, text_in(row.function), text_in(row.shape), text_in(row.cause)});
    calls += line.calls;
    if (line.status != Status::success) refused += line.calls;
  }
  std::ranges::sort(lines, {}, &Line::place);

  out << "ocblas-run: " << calls << (calls == 1 ? " call, " : " calls, ") << refused
      << " refused\n";
  bool is_past_served = false;
  for (const Line& line : lines) {
    const bool is_refused = line.status != Status::success;
    if (is_refused && !std::exchange(is_past_served, true)) out << "Refused:\n";
    out << std::setw(10) << line.calls << "  " << line.function;
    if (!line.shape.empty()) out << "  " << line.shape;
    if (is_refused) out << "\n            " << text_of(line.status).name << ": " << line.cause;
    out << '\n';
  }
}

}  // namespace ocblas::cublas
