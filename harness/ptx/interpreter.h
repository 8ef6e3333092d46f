// The PTX interpreter as a whole: one device for the process.
#pragma once

#include <lockstep/ptx_device.h>

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "harness/ptx/machine/session.h"
#include "harness/ptx/program/module.h"

namespace lockstep::ptx {

/// Threads may launch at once, each with a session of its own.
class Interpreter final : public Device {
 public:
  static Interpreter& instance();

  /// For this thread, and with `for_others`, for any that has none. Null undoes it. Without a session an
  /// error is printed, and ends the process with the command's exit status.
  void use(Session* session, bool for_others);
  [[nodiscard]] Session& session();
  [[nodiscard]] bool has_session() { return &session() != &unattended_; }
  [[nodiscard]] Heap& heap() { return heap_; }

  /// By file, the lines of the user's that have code and that no thread has reached.
  std::map<std::string, std::set<std::uint32_t>> unreached_lines();

  struct Work {
    std::uint64_t instructions = 0;
    double seconds = 0;  ///< Of processor time.
  };
  /// Of all launches that have ended well.
  Work work();

  bool has_failed() override;
  void lacks(const char* what) override;
  void* allocate(std::size_t bytes, bool is_mapped) override;
  void map(void* data, std::size_t bytes) override;
  bool release(void* data) override;
  Memory memory_at(const void* data) override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  void fill(void* target, int value, std::size_t bytes) override;
  void announce(const char* text) override;
  Kernel* kernel(const char* text, const char* name) override;
  void* variable(const char* text, const char* name) override;
  void launch(const Kernel& kernel, const LaunchShape& shape, void** arguments) override;

 private:
  Interpreter();
  void guarded(const std::function<void()>& action);
  Module& module(const char* text);

  Heap heap_;
  Session unattended_;
  std::atomic<Session*> usual_ = nullptr;
  std::recursive_mutex mutex_;
  std::map<const char*, std::unique_ptr<Module>> modules_;  ///< Null until one is needed.
  std::map<const Program*, Kernel> kernels_;
  Work work_;
};

}  // namespace lockstep::ptx
