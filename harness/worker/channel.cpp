#include "harness/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "harness/support/interrupt.h"

namespace lockstep::harness {

Channel::~Channel() {
  close(descriptor_);
}

void Channel::send(const std::string& line) {
  queue(line);
  const std::string text = std::exchange(outgoing_, {});
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
}

std::optional<std::string> Channel::receive(const std::function<bool()>& give_up) {
  constexpr int kPollMilliseconds = 50;

  std::size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    throw_if_interrupted();
    pollfd watched{descriptor_, POLLIN, 0};
    if (poll(&watched, 1, kPollMilliseconds) <= 0) {
      // Last words may have come meanwhile.
      if (give_up() && poll(&watched, 1, 0) <= 0) return std::nullopt;
      continue;
    }
    std::array<char, 65536> buffer;
    const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
    if (count <= 0) return std::nullopt;
    const std::size_t searched = pending_.size();
    pending_.append(buffer.data(), static_cast<std::size_t>(count));
    end = pending_.find('\n', searched);
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

}  // namespace lockstep::harness
