#pragma once

#include <optional>

#include "compiler/fusion/tasks.hpp"

/// This file groups a graph's tasks into launches.
namespace ocblas::compiler {

/// This says whether a launch may use a reduction's result for the elements again.
enum class Reuse : uint8_t { on_chip, next_launch };

/// These are the tasks of one launch.
struct Group {
  const Family* family;
  Domain domain;
  std::vector<Task> tasks;
};

enum class Strategy : uint8_t {
  /// Each launch takes all that it can, and computes again whatever is not a task.
  fewest_launches,
  /// There are checkpoints, a launch takes no more arrays than it may, and work stays near the
  /// order of the text so that few temporaries live at once.
  bounded,
};

/// Returns the groups in an order that reads every old value before it is overwritten.
/// `fewest_launches` gives nothing if there would be so many that repeated code outgrows the text.
std::optional<std::vector<Group>> group_tasks(const Graph& graph, std::span<const Binding> bindings,
                                              Reuse reuse, Strategy strategy);

}  // namespace ocblas::compiler
