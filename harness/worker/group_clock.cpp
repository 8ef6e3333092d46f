#include "harness/worker/group_clock.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

namespace lockstep::harness {
namespace {

namespace fs = std::filesystem;

/// A longer gap between two samples means that this process was stopped, and knows nothing of it.
constexpr double kLongestLap = 0.5;

/// The processes or threads in a folder of /proc, any of which may be gone by now.
std::vector<pid_t> ids_in(const fs::path& folder) {
  std::vector<pid_t> ids;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (pid_t id = 0; std::from_chars(name.data(), name.data() + name.size(), id).ec == std::errc{})
      ids.push_back(id);
  }
  return ids;
}

struct ThreadState {
  char state = 0;
  std::int64_t ticks = 0;
};

std::optional<ThreadState> read_thread(const fs::path& folder) {
  constexpr int kFieldsBetween = 10;
  std::string line;
  std::getline(std::ifstream(folder / "stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));  // After its name, which may hold anything.
  ThreadState thread;
  fields >> thread.state;
  std::string skipped;
  for (int i = 0; i < kFieldsBetween; ++i) fields >> skipped;
  std::int64_t system_ticks = 0;
  if (!(fields >> thread.ticks >> system_ticks)) return std::nullopt;
  thread.ticks += system_ticks;
  return thread;
}

}  // namespace

GroupClock::Lap GroupClock::lap() {
  Lap lap{std::min(std::exchange(since_last_, {}).seconds(), kLongestLap)};
  bool wants_a_core = false;
  const std::int64_t ticks_before = most_ticks_;
  for (const pid_t process : ids_in("/proc")) {
    if (getpgid(process) != group_) continue;
    const fs::path threads = fs::path("/proc") / std::to_string(process) / "task";
    for (const pid_t id : ids_in(threads)) {
      const std::optional<ThreadState> thread = read_thread(threads / std::to_string(id));
      if (!thread) continue;
      if (!has_started_) ticks_at_start_[id] = thread->ticks;
      most_ticks_ = std::max(most_ticks_, thread->ticks - ticks_at_start_[id]);
      wants_a_core = wants_a_core || thread->state == 'R';
      lap.helped = lap.helped || thread->state == 'D' || (thread->state == 'R' && process != group_);
    }
  }
  if (!std::exchange(has_started_, true)) return {};
  const double cpu_seconds =
      static_cast<double>(most_ticks_ - ticks_before) / static_cast<double>(sysconf(_SC_CLK_TCK));
  if (wants_a_core) lap.seconds = std::clamp(cpu_seconds, kExcusedShare * lap.seconds, lap.seconds);
  return lap;
}

}  // namespace lockstep::harness
