// Greedy: each round tries every shape and set of axes that has work left, takes into it all that
// can go, and launches the one that is least likely to be needed again.

#include "templates/language/grouping.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ocblas::templates::language {
namespace {

/// Their states share a block's shared memory.
constexpr int kMostReductions = 64;

using Kind = Task::Kind;
using Chosen = std::vector<bool>;

bool is_per_row(const Task& task, const Along& along) {
  return task.kind == Kind::output &&
         task.along.shape.extents == along.shape.reduced_along(along.axes).extents;
}

bool suits(const Task& task, const Along& along) {
  const bool has_shape = task.along.shape.extents == along.shape.extents;
  return task.kind == Kind::output ? has_shape || is_per_row(task, along)
                                   : has_shape && task.along.axes == along.axes;
}

class Grouper {
 public:
  Grouper(std::vector<Task> tasks, std::span<const Binding> bindings, Reuse reuse)
      : tasks_(std::move(tasks)), bindings_(bindings), reuse_(reuse), is_done_(tasks_.size()) {}

  /// Nothing once no task can go.
  std::optional<Group> next() {
    std::optional<Group> best;
    Chosen best_tasks;
    int best_merit = 0;
    std::set<std::pair<Shape::Extents, AxisSet>> tried;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Along& along = tasks_[i].along;
      if (is_done_[i] || !tried.emplace(along.shape.extents, along.axes).second) continue;
      Chosen chosen = gather(along);
      const int merit = merit_of(along, chosen);
      if (merit <= best_merit) continue;
      best = {along, {}};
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

  Chosen gather(const Along& along) const {
    Chosen chosen(tasks_.size());
    int reductions = 0;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (is_done_[i] || !suits(task, along)) continue;
      const bool may_follow =
          reuse_ == Reuse::on_chip || along.axes == 0 || is_per_row(task, along);
      chosen[i] =
          std::ranges::all_of(task.needs,
                              [&](size_t k) { return is_done_[k] || (may_follow && chosen[k]); }) &&
          (task.kind != Kind::reduction || ++reductions <= kMostReductions);
    }
    if (along.axes != 0 && reductions == 0) return Chosen(tasks_.size());
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t i = 0; i < tasks_.size(); ++i) {
        if (!chosen[i] || tasks_[i].kind != Kind::output || !spoils_a_read(tasks_[i], chosen))
          continue;
        chosen[i] = false;
        has_changed = true;
      }
    }
    return chosen;
  }

  /// 0 if there is nothing to do.
  int merit_of(const Along& along, const Chosen& chosen) const {
    bool has_output = false;
    bool has_value = false;
    bool leaves_output = false;
    bool leaves_value = false;
    bool can_ride = false;  // its outputs could wait, and go with a reduction
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (is_done_[i]) continue;
      can_ride =
          can_ride || (task.kind == Kind::reduction && suits({Kind::output, 0, along}, task.along));
      if (!suits(task, along)) continue;
      const bool is_output = task.kind == Kind::output;
      (chosen[i] ? (is_output ? has_output : has_value)
                 : (is_output ? leaves_output : leaves_value)) = true;
    }
    if (has_value) return 2 + (leaves_value ? 0 : 2) + (leaves_output ? 0 : 1);
    if (!has_output) return 0;
    return leaves_output || leaves_value || can_ride ? 1 : 5;
  }

  std::vector<Task> tasks_;
  std::span<const Binding> bindings_;
  Reuse reuse_;
  std::vector<bool> is_done_;
};

}  // namespace

std::vector<Group> group_tasks(const TypedProgram& program, std::span<const Binding> bindings,
                               Reuse reuse) {
  for (std::vector<NodeId> saved;;) {
    Grouper grouper(tasks_of(program, bindings, saved), bindings, reuse);
    std::vector<Group> groups;
    while (std::optional<Group> group = grouper.next()) groups.push_back(std::move(*group));
    const std::vector<NodeId> unread = grouper.unread();
    if (unread.empty()) return groups;
    saved.insert(saved.end(), unread.begin(), unread.end());
  }
}

}  // namespace ocblas::templates::language
