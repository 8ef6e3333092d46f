// Lines of text between a command and its worker process.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::harness {

/// The worker's end. It is not standard output, which tested code may print to.
inline constexpr int kWorkerDescriptor = 3;

class Channel {
 public:
  /// Takes ownership of a connected socket.
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Holds a line back until the next send.
  void queue(const std::string& line) { outgoing_ += line + '\n'; }
  /// A closed channel shows at the next receive.
  void send(const std::string& line);
  /// Waits for a line. Returns nothing if the channel closes or `give_up()` says so. Throws Interrupted after
  /// Ctrl-C.
  std::optional<std::string> receive(const std::function<bool()>& give_up = [] { return false; });

 private:
  int descriptor_;
  std::string pending_;
  std::string outgoing_;
};

}  // namespace lockstep::harness
