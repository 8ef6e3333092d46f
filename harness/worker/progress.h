// What a worker is doing, in memory that it shares with its command. It changes many times a case, which
// would be slow as messages, and it outlives a crash.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace lockstep::harness {

/// The worker's descriptor of that memory.
inline constexpr int kProgressDescriptor = 4;

/// The name of a step in which a declared operation's own code runs. It is no algorithm's.
inline constexpr const char* kDefinitionStep = "the operation's reference, judge or prepare";

class Progress {
 public:
  /// Makes new memory.
  Progress();
  explicit Progress(int descriptor);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// Begins a step of the tested code: a call of an algorithm, or the loading of an implementation. An empty
  /// name says that none is running.
  void start(const std::string& name, double allowed_seconds) const;
  [[nodiscard]] std::string name() const;
  [[nodiscard]] double allowed_seconds() const;
  /// Changes with every start.
  [[nodiscard]] std::uint64_t step() const;

  /// Which of a case's calls the buffers hold the data of.
  [[nodiscard]] std::atomic<std::int64_t>& call() const;
  /// Counts the blocks that an emulator has finished.
  [[nodiscard]] std::atomic<std::uint64_t>& heartbeat() const;

 private:
  struct Shared;
  int descriptor_;
  Shared* shared_ = nullptr;
};

}  // namespace lockstep::harness
