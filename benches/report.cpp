#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "ocblas/ocblas.h"
#include "ptxgen/text.hpp"

namespace ocblas::bench {

std::optional<double> Row::score() const {
  if (goal == Goal::excess) return ours - theirs.value_or(0);
  if (!theirs) return std::nullopt;
  return unit.ends_with("/s") ? ours / *theirs : *theirs / ours;
}

bool Row::misses() const {
  if (!target || !score()) return false;
  return goal == Goal::speedup ? *score() < *target : *score() > *target;
}

Row geometric_mean(std::string name, const std::vector<Row>& rows, double target) {
  const double weight = 1 / static_cast<double>(rows.size());
  Row mean{std::move(name), rows.at(0).unit, 1, rows[0].peer, {}, Row::Goal::speedup, target};
  for (const Row& row : rows) {
    mean.ours *= std::pow(row.ours, weight);
    if (row.theirs) mean.theirs = mean.theirs.value_or(1) * std::pow(*row.theirs, weight);
  }
  return mean;
}

void Report::begin_group(std::string name) {
  group_ = std::move(name);
  std::cout << '\n' << group_ << '\n';
}

void Report::add(const Row& row) {
  rows_.emplace_back(group_, row);
  const bool speedup = row.goal == Row::Goal::speedup;
  std::string line = format_text("  {:<40}{:>9.4g} {:<7}", row.name, row.ours, row.unit);
  if (row.theirs) {
    line += format_text(" {:>8} {:<7.4g} {} {:.3f}", row.peer, *row.theirs,
                        speedup ? "ratio" : "extra", *row.score());
  }
  if (row.target && row.score()) {
    line += format_text("  target {} {}{}", speedup ? ">=" : "<=", *row.target,
                        row.misses() ? "  MISSED" : "");
  } else if (row.target) {
    line += format_text("  {} is not there", row.peer);
  }
  std::cout << line << std::endl;
}

int Report::misses() const {
  return static_cast<int>(std::count_if(rows_.begin(), rows_.end(),
                                        [](const auto& entry) { return entry.second.misses(); }));
}

std::string Report::json(const std::string& device) const {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const auto& [group, row] : rows_) {
    const bool speedup = row.goal == Row::Goal::speedup;
    Json entry{{"group", group}, {"name", row.name}, {"unit", row.unit}, {"ours", row.ours}};
    if (row.theirs) {
      entry["peer"] = row.peer;
      entry["theirs"] = *row.theirs;
      entry[speedup ? "ratio" : "extra"] = *row.score();
    }
    if (row.target && row.score()) {
      entry[speedup ? "at_least" : "at_most"] = *row.target;
      entry["met"] = !row.misses();
    }
    rows.push_back(entry);
  }
  return Json{{"device", device}, {"version", ocblas_version()}, {"rows", rows}}.dump(1) + "\n";
}

}  // namespace ocblas::bench
