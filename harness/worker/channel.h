// Lines of text between a command and its worker process.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::harness {

/// The worker's end. It is not standard output, which tested code may print to.
inline constexpr int kWorkerDescriptor = 3;

class Channel {
 public:
  enum class Silence { Closed, TimedOut };

  /// Takes ownership of a connected socket.
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// A closed channel shows at the next receive.
  void send(std::string line) const;
  /// Waits for a line, for ever if there is no limit. Throws Interrupted after Ctrl-C.
  std::optional<std::string> receive(std::optional<double> seconds = std::nullopt);
  /// Why the last receive returned nothing.
  [[nodiscard]] Silence silence() const { return silence_; }

 private:
  int descriptor_;
  std::string pending_;
  Silence silence_ = Silence::Closed;
};

}  // namespace lockstep::harness
