#pragma once

#include <sys/types.h>

namespace ocblas::cublas {

/// A signal does not say whether it was sent to a process or to its whole group. This is a second
/// process of the group, which only the latter kind reaches.
class Witness {
 public:
  /// Every signal must be blocked. The witness erases its copy of the command line, so that nobody
  /// signals it by the launcher's name.
  explicit Witness(char** command_line);
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  /// The kernel signals a group's newest process first, so the answer is never early.
  bool has_also_got(int signal) const;

 private:
  int socket_;
  pid_t process_;
};

}  // namespace ocblas::cublas
