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

/// In an order that reads every old value before it is overwritten. Throws LanguageError.
std::vector<Group> group_tasks(const TypedProgram& program, std::span<const Binding> bindings,
                               Reuse reuse);

}  // namespace ocblas::templates::language
