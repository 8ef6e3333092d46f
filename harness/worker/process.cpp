#include "harness/worker/process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "harness/support/errors.h"
#include "harness/worker/group_clock.h"

namespace lockstep::harness {

Process::Process(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw MachineFailure("cannot open a channel to a worker: {}", std::strerror(errno));
  }
  channel_ = std::make_unique<Channel>(ends[0]);
  const Channel childs_end(ends[1]);

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kWorkerDescriptor);
  posix_spawn_file_actions_adddup2(&actions, progress_.descriptor(), kProgressDescriptor);
  // What tested code prints must not mix with the command's results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // In a group of its own, the child misses the terminal's Ctrl-C and can be killed with all that it started.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw MachineFailure("cannot start {}: {}", command[0], std::strerror(error));
}

Process::~Process() {
  stop(0);
}

bool Process::has_ended() const {
  // It is not reaped, so its id cannot pass to another process before the group is killed.
  siginfo_t ending{};
  return waitid(P_PID, static_cast<id_t>(id_), &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ending.si_pid != 0;
}

std::string Process::stop(double seconds) {
  constexpr int kNapsInALap = 50;
  if (id_ == 0) return {};
  channel_.reset();
  GroupClock clock(id_);
  for (int naps = 1; seconds > 0 && !has_ended(); ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (naps % kNapsInALap == 0) seconds -= clock.lap().seconds;
  }
  kill(-id_, SIGKILL);
  kill(id_, SIGKILL);  // It may have left its group.
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  if (WIFSIGNALED(status))
    return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace lockstep::harness
