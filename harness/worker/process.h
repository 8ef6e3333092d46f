// A child process with a channel to it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "harness/worker/channel.h"
#include "harness/worker/progress.h"

namespace lockstep::harness {

class Process {
 public:
  /// Throws MachineFailure if the program cannot be started.
  explicit Process(const std::vector<std::string>& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Also that of its group, which holds whatever it starts.
  [[nodiscard]] pid_t id() const { return id_; }
  /// Its channel does not tell, since a child of its own may keep that open.
  [[nodiscard]] bool has_ended() const;
  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] Channel& channel() const { return *channel_; }

  /// Closes the channel, gives the process `seconds` to end, and then kills its group. Returns how it ended,
  /// or an empty string if it ended well.
  std::string stop(double seconds);

 private:
  pid_t id_ = 0;
  Progress progress_;
  std::unique_ptr<Channel> channel_;
};

}  // namespace lockstep::harness
