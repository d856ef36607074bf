// Greedy: each round tries every shape and set of axes that has work left, and the products that
// are ready, takes into each all that can go, and launches the one that is least likely to be
// needed again.

#include "templates/language/grouping.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "templates/language/checkpoints.hpp"

namespace ocblas::templates::language {
namespace {

/// Their states share a block's shared memory.
constexpr size_t kMostReductions = 64;
/// Their sums share a thread's registers.
constexpr int kMostProducts = 2;
/// In one round, so that a text with hundreds of products is scheduled soon.
constexpr int kMostProductsTried = 8;
/// Without checkpoints, each of them may repeat the whole text.
constexpr size_t kMostLaunchesWithoutCheckpoints = 12;
/// A bounded schedule looks only so far ahead, in tasks that may leave a full-sized temporary.
constexpr int kLookahead = 6;

using Kind = Task::Kind;
using Chosen = std::vector<bool>;

/// A launch that a round may choose.
struct Candidate {
  Along along;
  const Task* product = nullptr;  ///< its first
};

Candidate candidate_for(const Task& task) {
  return {task.along, task.kind == Kind::product ? &task : nullptr};
}

bool only_stores(const Task& task) {
  return task.kind == Kind::output || task.kind == Kind::stored || task.kind == Kind::dropped;
}

bool is_per_row(const Task& task, const Along& along) {
  return only_stores(task) &&
         task.along.shape.extents == along.shape.reduced_along(along.axes).extents;
}

bool suits(const Task& task, const Candidate& launch) {
  const bool has_shape = task.along.shape.extents == launch.along.shape.extents;
  if (only_stores(task)) return has_shape || is_per_row(task, launch.along);
  if (launch.product != nullptr)
    return has_shape && task.kind == Kind::product && task.family == launch.product->family;
  return has_shape && task.kind != Kind::product && task.along.axes == launch.along.axes;
}

/// Counts the arrays that a launch may take, as if it stored the result of every task. The first
/// family always has room, and brings fewer than 15 results to its kMostLeaves inputs.
class ArrayBudget {
 public:
  /// Counts the tasks in, unless that would be too many. They all need and read the same.
  bool admit(const Task& task, size_t results, const Chosen& chosen) {
    std::vector<size_t> needs = task.needs;
    std::erase_if(needs, [&](size_t k) { return chosen[k] || needs_.contains(k); });
    std::vector<NodeId> reads;
    for (const Task::Access& read : task.reads) {
      if (!reads_.contains(read.node)) reads.push_back(read.node);
    }
    const size_t more = needs.size() + reads.size() + results;
    if (count_ > 0 && count_ + more > kMostLeaves) return false;
    count_ += more;
    needs_.insert(needs.begin(), needs.end());
    reads_.insert(reads.begin(), reads.end());
    return true;
  }

 private:
  std::set<size_t> needs_;
  std::set<NodeId> reads_;
  size_t count_ = 0;
};

class Grouper {
 public:
  Grouper(std::vector<Task> tasks, std::span<const Binding> bindings, Reuse reuse,
          Strategy strategy)
      : tasks_(std::move(tasks)),
        bindings_(bindings),
        reuse_(reuse),
        is_bounded_(strategy == Strategy::bounded),
        is_done_(tasks_.size()) {
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (tasks_[i].kind == Kind::reduction) families_[tasks_[i].family].push_back(i);
    }
  }

  /// Nothing once no task can go.
  std::optional<Group> next() {
    find_open_tasks();
    std::optional<Group> best;
    Chosen best_tasks;
    std::pair best_merit(0, true);
    for (const Candidate& launch : candidates()) {
      Chosen chosen = gather(launch);
      const std::pair merit(merit_of(launch, chosen),
                            launch.product == nullptr || !leaves_a_product(chosen));
      if (merit <= best_merit) continue;
      best = {launch.along, {}};
      best_tasks = std::move(chosen);
      best_merit = merit;
    }
    for (size_t i = 0; best && i < tasks_.size(); ++i) {
      if (!best_tasks[i]) continue;
      is_done_[i] = true;
      best->tasks.push_back(tasks_[i]);
    }
    return best;
  }

  /// The old values that are still to be read. If no task can go, outputs wait on each other's.
  std::vector<NodeId> unread() const {
    std::vector<NodeId> nodes;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      for (const Task::Access& read : tasks_[i].reads) {
        if (!is_done_[i] && is_overwritten(read.view)) nodes.push_back(read.node);
      }
    }
    return nodes;
  }

 private:
  void find_open_tasks() {
    open_.clear();
    int large = 0;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Kind kind = tasks_[i].kind;
      if (is_done_[i] || (is_bounded_ && large >= kLookahead && kind != Kind::output)) continue;
      open_.push_back(i);
      if (kind != Kind::reduction) ++large;
    }
  }

  bool is_ready(const Task& task) const {
    return std::ranges::all_of(task.needs, [&](size_t k) -> bool { return is_done_[k]; });
  }

  std::vector<Candidate> candidates() const {
    std::vector<Candidate> all;
    std::set<std::pair<Shape::Extents, AxisSet>> tried;
    int products = 0;
    for (const size_t i : open_) {
      const Task& task = tasks_[i];
      if (task.kind == Kind::product
              ? is_ready(task) && ++products <= kMostProductsTried
              : tried.emplace(task.along.shape.extents, task.along.axes).second)
        all.push_back(candidate_for(task));
    }
    return all;
  }

  VariableId view_of(const Task& output) const {
    return bindings_[Storage::from_tag(output.tag).id].view;
  }

  bool is_overwritten(VariableId view) const {
    return std::ranges::any_of(tasks_, [&](const Task& task) {
      return task.kind == Kind::output && view_of(task) == view;
    });
  }

  /// One launch may read and write a tensor only if the same threads do both.
  bool spoils_a_read(const Task& output, const Chosen& chosen) const {
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const auto is_spoilt = [&](const Task::Access& read) {
        return read.view == view_of(output) &&
               (!chosen[i] || read.inserted != Storage::from_tag(output.tag).inserted);
      };
      if (!is_done_[i] && std::ranges::any_of(tasks_[i].reads, is_spoilt)) return true;
    }
    return false;
  }

  /// Whether all that the task needs is there, or can be had within the launch.
  bool can_follow(const Task& task, const Along& along, const Chosen& chosen) const {
    const bool may_reuse = reuse_ == Reuse::on_chip || along.axes == 0 || is_per_row(task, along);
    return std::ranges::all_of(task.needs, [&](size_t k) {
      const bool is_elementwise = tasks_[k].kind == Kind::stored && !is_per_row(tasks_[k], along);
      const bool is_on_chip = chosen[k] && tasks_[k].kind != Kind::dropped;
      return is_done_[k] || (is_on_chip && (may_reuse || is_elementwise));
    });
  }

  Chosen gather(const Candidate& launch) const {
    Chosen chosen(tasks_.size());
    size_t reductions = 0;
    int products = 0;
    ArrayBudget budget;
    for (const size_t& i : open_) {
      const Task& task = tasks_[i];
      if (chosen[i] || !suits(task, launch)) continue;
      // A family of reductions is never parted, since its results must come from the same sums.
      const bool reduces = task.kind == Kind::reduction;
      const std::span<const size_t> together =
          reduces ? std::span(families_.at(task.family)) : std::span(&i, 1);
      const bool can_go =
          task.kind == Kind::product
              ? &task >= launch.product && is_ready(task) && ++products <= kMostProducts
              : can_follow(task, launch.along, chosen) &&
                    (!reduces || reductions + together.size() <= kMostReductions);
      if (!can_go || (is_bounded_ && !budget.admit(task, together.size(), chosen))) continue;
      for (const size_t k : together) chosen[k] = true;
      if (reduces) reductions += together.size();
    }
    if (launch.along.axes != 0 && reductions == 0) return Chosen(tasks_.size());
    drop_spoilers(chosen);
    return chosen;
  }

  void drop_spoilers(Chosen& chosen) const {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const size_t i : open_) {
        if (!chosen[i] || tasks_[i].kind != Kind::output || !spoils_a_read(tasks_[i], chosen))
          continue;
        chosen[i] = false;
        has_changed = true;
      }
    }
  }

  /// Whether a chosen product would have to be kept for a later launch.
  bool leaves_a_product(const Chosen& chosen) const {
    const auto is_made = [&](size_t k) { return chosen[k] && tasks_[k].kind == Kind::product; };
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (!chosen[i] && std::ranges::any_of(tasks_[i].needs, is_made)) return true;
    }
    return false;
  }

  /// Whether outputs of this shape could wait, and go with a reduction or a product.
  bool can_ride(const Along& along) const {
    const Task output{Kind::output, 0, along};
    return std::ranges::any_of(open_, [&](size_t i) {
      const Task& task = tasks_[i];
      const bool carries = task.kind == Kind::reduction || task.kind == Kind::product;
      return carries && suits(output, candidate_for(task));
    });
  }

  /// 0 if there is nothing to do.
  int merit_of(const Candidate& launch, const Chosen& chosen) const {
    int values = 0;
    bool has_output = false;
    bool leaves_output = false;
    bool leaves_value = false;
    for (const size_t i : open_) {
      if (!suits(tasks_[i], launch)) continue;
      if (only_stores(tasks_[i])) {
        (chosen[i] ? has_output : leaves_output) = true;
      } else if (chosen[i]) {
        ++values;
      } else {
        leaves_value = true;
      }
    }
    const bool is_full = launch.product != nullptr && values == kMostProducts;
    if (values > 0) return 2 + (leaves_value && !is_full ? 0 : 2) + (leaves_output ? 0 : 1);
    if (!has_output) return 0;
    return leaves_output || leaves_value || can_ride(launch.along) ? 1 : 5;
  }

  std::vector<Task> tasks_;
  std::span<const Binding> bindings_;
  Reuse reuse_;
  bool is_bounded_;
  std::vector<bool> is_done_;
  std::vector<size_t> open_;                              ///< the tasks that this round may choose
  std::map<Task::Family, std::vector<size_t>> families_;  ///< of reductions
};

}  // namespace

std::optional<std::vector<Group>> group_tasks(const TypedProgram& program,
                                              std::span<const Binding> bindings,
                                              std::span<const Source> sources, Reuse reuse,
                                              Strategy strategy) {
  for (Keeping keeping{.has_checkpoints = strategy == Strategy::bounded};;) {
    Grouper grouper(tasks_of(program, bindings, sources, keeping), bindings, reuse, strategy);
    std::vector<Group> groups;
    while (std::optional<Group> group = grouper.next()) {
      groups.push_back(std::move(*group));
      if (!keeping.has_checkpoints && groups.size() > kMostLaunchesWithoutCheckpoints)
        return std::nullopt;
    }
    const std::vector<NodeId> unread = grouper.unread();
    if (unread.empty()) return groups;
    keeping.saved.insert(keeping.saved.end(), unread.begin(), unread.end());
  }
}

}  // namespace ocblas::templates::language
