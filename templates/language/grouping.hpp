#pragma once

#include "templates/language/tasks.hpp"

namespace ocblas::templates::language {

/// Whether a launch may use a reduction's result for the elements again.
enum class Reuse : uint8_t { on_chip, next_launch };

/// The tasks of one launch.
struct Group {
  Along along;
  std::vector<Task> tasks;
};

enum class Strategy : uint8_t {
  /// Each launch takes all that it can, and computes again whatever is not a task.
  fewest_launches,
  /// There are checkpoints, a launch takes no more arrays than it may, and work stays near the
  /// order of the text so that few temporaries live at once.
  bounded,
};

/// In an order that reads every old value before it is overwritten. `fewest_launches` gives nothing
/// if there would be so many that the repeated code outgrows the text. Throws LanguageError.
std::optional<std::vector<Group>> group_tasks(const TypedProgram& program,
                                              std::span<const Binding> bindings,
                                              std::span<const Source> sources, Reuse reuse,
                                              Strategy strategy);

}  // namespace ocblas::templates::language
