// The grouping is greedy. Each round tries every domain that has work left, and the anchors that
// are ready to lead an epilogue. It takes into each all the tasks that can go, and launches the one
// that is least likely to be needed again.

#include "compiler/fusion/grouping.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <utility>

#include "compiler/fusion/checkpoints.hpp"

namespace ocblas::compiler {
namespace {

/// A round tries only so many leading anchors, so that a text with hundreds is scheduled soon.
constexpr int kMostLeadersTried = 8;
/// Without checkpoints, each launch may repeat the whole text.
constexpr size_t kMostLaunchesWithoutCheckpoints = 12;
/// A bounded schedule looks only so far ahead, in tasks that may leave a full-sized temporary.
constexpr int kLookahead = 6;

using Chosen = std::vector<bool>;

bool only_stores(const Task& task) {
  return task.kind == Task::Kind::output || task.kind == Task::Kind::stored ||
         task.kind == Task::Kind::dropped;
}

bool is_per_row(const Task& task, const Domain& domain) {
  return only_stores(task) &&
         task.domain.shape.extents == domain.shape.reduced_along(domain.axes).extents;
}

/// Counts the arrays that a launch may take, as if it stored the result of every task. The first
/// task always has room, and brings fewer than 15 results to its kMostLeaves inputs.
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
  Grouper(const Graph& graph, std::vector<Task> tasks, std::span<const Binding> bindings,
          Reuse reuse, Strategy strategy)
      : graph_(graph),
        tasks_(std::move(tasks)),
        bindings_(bindings),
        reuse_(reuse),
        is_bounded_(strategy == Strategy::bounded),
        is_done_(tasks_.size()) {
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (tasks_[i].reduces()) siblings_[sibling_key(tasks_[i])].push_back(i);
    }
  }

  /// Returns the next group, or nothing once no task can go.
  std::optional<Group> next() {
    std::optional<Group> group = next_within(is_bounded_ ? kLookahead : INT_MAX);
    // The nearest tasks may all wait for a store that a far one holds up.
    return group || !is_bounded_ ? group : next_within(INT_MAX);
  }

  /// Returns the old values that are still to be read. If no task can go, each output would
  /// overwrite a value that another still needs.
  std::vector<NodeId> unread() const {
    std::vector<NodeId> nodes;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      for (const Task::Access& read : tasks_[i].reads) {
        const auto overwrites_it = [&](const Task& task) { return overwrites(task, read.storage); };
        if (!is_done_[i] && std::ranges::any_of(tasks_, overwrites_it)) nodes.push_back(read.node);
      }
    }
    return nodes;
  }

  bool is_finished() const { return std::ranges::count(is_done_, false) == 0; }

 private:
  std::optional<Group> next_within(int lookahead) {
    find_open_tasks(lookahead);
    std::optional<Group> best;
    Chosen best_tasks;
    std::pair best_merit(0, true);
    for (const Task* first : candidates()) {
      Chosen chosen = gather(*first);
      const std::pair merit(merit_of(*first, chosen), !leaves_a_leader(chosen));
      if (merit <= best_merit) continue;
      best = {first->family, first->domain, {}};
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

  /// Reductions of one operand over one domain may share their running state, as the parts of a
  /// variance do.
  using SiblingKey = std::pair<NodeId, Domain>;
  SiblingKey sibling_key(const Task& task) const {
    return {graph_.nodes()[task.node].operands[0], task.domain};
  }

  /// Returns true if the task could be in the launch that `first` starts.
  bool suits(const Task& task, const Task& first) const {
    const bool has_shape = task.domain.shape.extents == first.domain.shape.extents;
    if (task.takes_addresses && !first.family->fusion_rules().takes_addresses) return false;
    if (task.scatters && first.family != &templates::default_family()) return false;
    if (only_stores(task)) return has_shape || is_per_row(task, first.domain);
    return has_shape && task.family == first.family && task.domain.axes == first.domain.axes &&
           first.family->can_fuse(graph_, graph_.nodes()[first.node], graph_.nodes()[task.node]);
  }

  void find_open_tasks(int lookahead) {
    open_.clear();
    int large = 0;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const Task::Kind kind = tasks_[i].kind;
      if (is_done_[i] || (large >= lookahead && kind != Task::Kind::output)) continue;
      open_.push_back(i);
      if (!tasks_[i].reduces()) ++large;
    }
  }

  bool are_done(std::span<const size_t> tasks) const {
    return std::ranges::all_of(tasks, [&](size_t k) -> bool { return is_done_[k]; });
  }

  bool is_ready(const Task& task) const { return are_done(task.needs) && are_done(task.follows); }

  /// Returns the first task of each launch that this round may choose.
  std::vector<const Task*> candidates() const {
    std::vector<const Task*> all;
    std::set<std::tuple<const Family*, Shape::Extents, AxisSet>> tried;
    int leaders = 0;
    for (const size_t i : open_) {
      const Task& task = tasks_[i];
      if (task.leads_an_epilogue()
              ? is_ready(task) && ++leaders <= kMostLeadersTried
              : tried.emplace(task.family, task.domain.shape.extents, task.domain.axes).second)
        all.push_back(&task);
    }
    return all;
  }

  VariableId view_of(Storage storage) const { return bindings_[storage.id].view; }

  bool overwrites(const Task& task, Storage read) const {
    return task.kind == Task::Kind::output && view_of(task.storage) == view_of(read) &&
           task.storage.version > read.version;
  }

  /// Returns true if an output of the read's tensor stores to just the elements that it reads.
  bool has_elements_of(const Task& output, Storage read) const {
    const auto is_whole = [&](Storage storage) { return bindings_[storage.id].is_tensor(); };
    return !output.scatters && !read.addressed &&
           (read.id == output.storage.id || (is_whole(read) && is_whole(output.storage)));
  }

  /// The parts of one store share no element, so a read of one is safe from the others.
  bool is_of_another_part(const Task& output, Storage read) const {
    return !bindings_[output.storage.id].is_tensor() && read.id != output.storage.id &&
           std::ranges::any_of(tasks_, [&](const Task& other) {
             return overwrites(other, read) && other.storage.version == output.storage.version &&
                    has_elements_of(other, read);
           });
  }

  /// One launch may read and write a tensor only if the same threads do both.
  bool spoils_a_read(const Task& output, const Chosen& chosen) const {
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const auto is_spoilt = [&](const Task::Access& read) {
        if (!overwrites(output, read.storage)) return false;
        const bool has_same_threads = chosen[i] && !tasks_[i].leads_an_epilogue() &&
                                      has_elements_of(output, read.storage) &&
                                      read.storage.inserted == output.storage.inserted;
        return !has_same_threads && !is_of_another_part(output, read.storage);
      };
      if (!is_done_[i] && std::ranges::any_of(tasks_[i].reads, is_spoilt)) return true;
    }
    return false;
  }

  /// Returns true if all that the task needs is done, or can be computed within the launch.
  bool can_follow(const Task& task, const Domain& domain, const Chosen& chosen) const {
    const bool may_reuse = reuse_ == Reuse::on_chip || domain.axes == 0 || is_per_row(task, domain);
    return are_done(task.follows) && std::ranges::all_of(task.needs, [&](size_t k) {
             const bool is_elementwise =
                 tasks_[k].leads_an_epilogue() ||
                 (tasks_[k].kind == Task::Kind::stored && !is_per_row(tasks_[k], domain));
             const bool is_on_chip = chosen[k] && tasks_[k].kind != Task::Kind::dropped;
             return is_done_[k] || (is_on_chip && (may_reuse || is_elementwise));
           });
  }

  Chosen gather(const Task& first) const {
    const size_t most_anchors = first.family->fusion_rules().most_anchors;
    Chosen chosen(tasks_.size());
    size_t anchors = 0;
    size_t leaders = 0;
    ArrayBudget budget;
    for (const size_t& i : open_) {
      const Task& task = tasks_[i];
      if (chosen[i] || !suits(task, first)) continue;
      // Siblings are never separated, since their results must come from the same accumulators.
      const std::span<const size_t> together =
          task.reduces() ? std::span(siblings_.at(sibling_key(task))) : std::span(&i, 1);
      const bool can_go =
          task.leads_an_epilogue()
              ? &task >= &first && is_ready(task) && ++leaders <= most_anchors
              : can_follow(task, first.domain, chosen) &&
                    (only_stores(task) || anchors + together.size() <= most_anchors);
      if (!can_go || (is_bounded_ && !budget.admit(task, together.size(), chosen))) continue;
      for (const size_t k : together) chosen[k] = true;
      if (!only_stores(task)) anchors += together.size();
    }
    // Only the default family has kernels without an anchor.
    if (anchors == 0 && first.family != &templates::default_family()) return Chosen(tasks_.size());
    drop_spoilers(chosen);
    return chosen;
  }

  void drop_spoilers(Chosen& chosen) const {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const size_t i : open_) {
        if (!chosen[i] || tasks_[i].kind != Task::Kind::output || !spoils_a_read(tasks_[i], chosen))
          continue;
        chosen[i] = false;
        has_changed = true;
      }
    }
  }

  /// Returns true if the value of a leading anchor would have to be kept for a later launch.
  bool leaves_a_leader(const Chosen& chosen) const {
    const auto is_made = [&](size_t k) { return chosen[k] && tasks_[k].leads_an_epilogue(); };
    for (size_t i = 0; i < tasks_.size(); ++i) {
      if (!chosen[i] && std::ranges::any_of(tasks_[i].needs, is_made)) return true;
    }
    return false;
  }

  /// Returns true if outputs of this shape could wait, and go with another family's launch.
  bool can_ride(const Domain& domain) const {
    const Task output{Task::Kind::output, 0, domain};
    return std::ranges::any_of(open_, [&](size_t i) {
      const Task& task = tasks_[i];
      return task.family != &templates::default_family() && suits(output, task);
    });
  }

  /// Scores a launch, where higher is better. It returns 0 if there is nothing to do.
  int merit_of(const Task& first, const Chosen& chosen) const {
    size_t anchors = 0;
    bool has_output = false;
    bool leaves_output = false;
    bool leaves_anchor = false;
    for (const size_t i : open_) {
      if (!suits(tasks_[i], first)) continue;
      if (only_stores(tasks_[i])) {
        (chosen[i] ? has_output : leaves_output) = true;
      } else if (chosen[i]) {
        ++anchors;
      } else {
        leaves_anchor = true;
      }
    }
    const bool is_full =
        first.leads_an_epilogue() && anchors == first.family->fusion_rules().most_anchors;
    if (anchors > 0) return 2 + (leaves_anchor && !is_full ? 0 : 2) + (leaves_output ? 0 : 1);
    if (!has_output) return 0;
    return leaves_output || leaves_anchor || can_ride(first.domain) ? 1 : 5;
  }

  const Graph& graph_;
  std::vector<Task> tasks_;
  std::span<const Binding> bindings_;
  Reuse reuse_;
  bool is_bounded_;
  std::vector<bool> is_done_;
  /// This round may choose from these tasks.
  std::vector<size_t> open_;
  std::map<SiblingKey, std::vector<size_t>> siblings_;
};

}  // namespace

std::optional<std::vector<Group>> group_tasks(const Graph& graph, std::span<const Binding> bindings,
                                              Reuse reuse, Strategy strategy) {
  for (Keeping keeping{.has_checkpoints = strategy == Strategy::bounded};;) {
    Grouper grouper(graph, tasks_of(graph, bindings, keeping), bindings, reuse, strategy);
    std::vector<Group> groups;
    while (std::optional<Group> group = grouper.next()) {
      groups.push_back(std::move(*group));
      if (!keeping.has_checkpoints && groups.size() > kMostLaunchesWithoutCheckpoints)
        return std::nullopt;
    }
    if (grouper.is_finished()) return groups;
    const size_t before = keeping.saved.size();
    for (const NodeId id : grouper.unread()) {
      if (std::ranges::count(keeping.saved, id) == 0) keeping.saved.push_back(id);
    }
    if (keeping.saved.size() == before) throw std::logic_error("the stores have no order");
  }
}

}  // namespace ocblas::compiler
