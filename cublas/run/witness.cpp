#include "cublas/run/witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

namespace ocblas::cublas {
namespace {

[[noreturn]] void answer_questions(int socket) {
  for (int signal = 0; recv(socket, &signal, sizeof signal, 0) == sizeof signal;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec at_once{};
    const bool has_got = sigtimedwait(&asked, nullptr, &at_once) == signal;
    send(socket, &has_got, sizeof has_got, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Witness::Witness(char** command_line) {
  std::array<int, 2> ends{};
  process_ = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (process_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  socket_ = ends[0];
  if (process_ != 0) {
    close(ends[1]);
    return;
  }
  prctl(PR_SET_NAME, "signal-witness");
  for (char** word = command_line; *word != nullptr; ++word)
    std::memset(*word, 0, std::strlen(*word));
  for (const int file : {ends[0], STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(file);
  answer_questions(ends[1]);
}

Witness::~Witness() {
  close(socket_);
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

bool Witness::has_also_got(int signal) const {
  // The group may have been stopped, and the launcher alone continued.
  if (signal == SIGCONT) {
    kill(process_, SIGCONT);
    return false;
  }
  bool has_got = false;
  send(socket_, &signal, sizeof signal, MSG_NOSIGNAL);
  recv(socket_, &has_got, sizeof has_got, 0);
  return has_got;
}

}  // namespace ocblas::cublas
