// What a worker is doing, in memory that it shares with its command. It changes many times a case, which
// would be slow as messages, and it outlives a crash.
#pragma once

#include <string>

namespace lockstep::harness {

/// The worker's descriptor of that memory.
inline constexpr int kProgressDescriptor = 4;

class Progress {
 public:
  /// Makes new memory.
  Progress();
  explicit Progress(int descriptor);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// An empty name says that no tested code is running.
  void start(const std::string& algorithm, double allowed_seconds) const;
  [[nodiscard]] std::string algorithm() const;
  [[nodiscard]] double allowed_seconds() const;
  /// Whether the call has taken more than `factor` times what it is allowed.
  [[nodiscard]] bool is_overdue(double factor) const;

 private:
  struct Shared;
  int descriptor_;
  Shared* shared_ = nullptr;
};

}  // namespace lockstep::harness
