#include "cublas/run/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "cublas/run/witness.hpp"

namespace ocblas::cublas {
namespace {

int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

bool is_stop(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

/// The child has already had a signal that was sent to its group, or that it sent itself.
bool is_for_child(const siginfo_t& info, pid_t child, const Witness& witness) {
  if (witness.has_also_got(info.si_signo) && getpgid(child) == getpgrp()) return false;
  return info.si_code > 0 || info.si_pid != child;
}

int wait_for(pid_t child, const sigset_t& signals, const Witness& witness) {
  for (;;) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals, &info);
    if (signal == SIGCHLD) {
      int status = 0;
      if (checked(waitpid(child, &status, WNOHANG), "waitpid") == child) return status;
    } else if (signal > 0) {
      if (is_for_child(info, child, witness)) kill(child, signal);
      if (is_stop(signal)) raise(SIGSTOP);
    }
  }
}

}  // namespace

Ending run_child(char* const* command, char** command_line) {
  sigset_t all;
  sigset_t inherited;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited);
  // While this signal is ignored, a child leaves no status.
  const auto inherited_handler = signal(SIGCHLD, SIG_DFL);
  const Witness witness(command_line);
  // The pipe closes without a word once the command has started.
  std::array<int, 2> failure{};
  checked(pipe2(failure.data(), O_CLOEXEC), "pipe");

  const pid_t launcher = getpid();
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    // SIGKILL cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) _exit(126);
    signal(SIGCHLD, inherited_handler);
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    execvp(command[0], command);
    const int error = errno;
    std::fprintf(stderr, "ocblas-run: cannot run '%s': %s\n", command[0], std::strerror(error));
    _exit(write(failure[1], "", 1) == 1 && error == ENOENT ? 127 : 126);
  }
  close(failure[1]);
  char word = 0;
  const bool has_started = read(failure[0], &word, 1) == 0;
  // The other end of a pipe must see it close when the child closes it.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  return {wait_for(child, all, witness), has_started};
}

void end_like(const Ending& child) {
  if (WIFEXITED(child.status)) std::exit(WEXITSTATUS(child.status));
  const int cause = WTERMSIG(child.status);
  // A dump of the launcher would replace the child's.
  prctl(PR_SET_DUMPABLE, 0);
  signal(cause, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, cause);
  raise(cause);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  // The first process of a container outlives its own signals.
  std::exit(128 + cause);
}

}  // namespace ocblas::cublas
