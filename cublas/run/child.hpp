#pragma once

/// This file runs a command so that, from outside, the launcher behaves as the command would.
namespace ocblas::cublas {

struct Ending {
  /// This is as `waitpid` gives it.
  int status;
  bool has_started;
};

/// Runs the command to its end, and passes on the signals that the launcher gets meanwhile.
/// `command_line` is the launcher's own.
Ending run_child(char* const* command, char** command_line);

/// Ends this process with the child's exit status, or by its signal.
[[noreturn]] void end_like(const Ending& child);

}  // namespace ocblas::cublas
