// Greedy: each round tries every shape and set of axes that has work left, and the products that
// are ready, takes into each all that can go, and launches the one that is least likely to be
// needed again.

#include "templates/language/grouping.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace ocblas::templates::language {
namespace {

/// Their states share a block's shared memory.
constexpr int kMostReductions = 64;
/// Their sums share a thread's registers.
constexpr int kMostProducts = 2;
/// In one round, so that a text with hundreds of products is scheduled soon.
constexpr int kMostProductsTried = 8;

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
  return task.kind == Kind::output || task.kind == Kind::factor;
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

class Grouper {
 public:
  Grouper(std::vector<Task> tasks, std::span<const Binding> bindings, Reuse reuse)
      : tasks_(std::move(tasks)), bindings_(bindings), reuse_(reuse), is_done_(tasks_.size()) {}

  /// Nothing once no task can go.
  std::optional<Group> next() {
    std::optional<Group> best;
    Chosen best_tasks;
    std::pair best_merit(0, true);
    for (const Candidate& launch : candidates()) {
      Chosen chosen = gather(launch);
      const std::pair merit(merit_of(launch, chosen), !leaves_a_product(chosen));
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
  bool is_ready(const Task& task) const {
    return std::ranges::all_of(task.needs, [&](size_t k) -> bool { return is_done_[k]; });
  }

  std::vector<Candidate> candidates() const {
    std::vector<Candidate> all;
    std::set<std::pair<Shape::Extents, AxisSet>> tried;
    int products = 0;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (is_done_[i]) continue;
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
      const bool is_elementwise = tasks_[k].kind == Kind::factor && !is_per_row(tasks_[k], along);
      return is_done_[k] || (chosen[k] && (may_reuse || is_elementwise));
    });
  }

  Chosen gather(const Candidate& launch) const {
    Chosen chosen(tasks_.size());
    int reductions = 0;
    int products = 0;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (is_done_[i] || !suits(task, launch)) continue;
      if (task.kind == Kind::product) {
        chosen[i] = &task >= launch.product && is_ready(task) && ++products <= kMostProducts;
      } else {
        chosen[i] = can_follow(task, launch.along, chosen) &&
                    (task.kind != Kind::reduction || ++reductions <= kMostReductions);
      }
    }
    if (launch.along.axes != 0 && reductions == 0) return Chosen(tasks_.size());
    drop_spoilers(chosen);
    return chosen;
  }

  void drop_spoilers(Chosen& chosen) const {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t i = 0; i < tasks_.size(); ++i) {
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
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      const bool carries = task.kind == Kind::reduction || task.kind == Kind::product;
      if (!is_done_[i] && carries && suits({Kind::output, 0, along}, candidate_for(task)))
        return true;
    }
    return false;
  }

  /// 0 if there is nothing to do.
  int merit_of(const Candidate& launch, const Chosen& chosen) const {
    int values = 0;
    bool has_output = false;
    bool leaves_output = false;
    bool leaves_value = false;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (is_done_[i] || !suits(tasks_[i], launch)) continue;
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
