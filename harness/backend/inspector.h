// What the PTX interpreter needs to know of a call, and what it can tell beyond its faults.
#pragma once

#include <lockstep/plugin.h>

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "harness/backend/backend.h"

namespace lockstep::harness {

struct Inspection {
  std::map<std::string, std::set<std::uint32_t>> unreached_lines;  ///< By file.
  std::uint64_t thread_instructions = 0;
  double seconds = 0;  ///< Of processor time, in launches.
};

class Inspector {
 public:
  /// Just before a call. Its outputs and its workspace count as never written, unless they hold its inputs or
  /// zeros.
  virtual void begin_call(const lockstep_call& call, std::uint64_t schedule, bool workspace_is_zeroed) = 0;
  /// Which line stored a value that was never written in an output, if one is still there.
  [[nodiscard]] virtual std::optional<std::string> unwritten_output() const = 0;
  /// `action` hears of an error before the tested code does, which may then end the process.
  virtual void on_error(std::function<void(const std::exception&)> action) = 0;
  /// Of all calls in this process.
  [[nodiscard]] virtual Inspection inspection() const = 0;

 protected:
  ~Inspector() = default;
};

/// It counts finished blocks in `heartbeat`. Throws MachineFailure in a build without the interpreter.
std::unique_ptr<Backend> make_ptx_backend(std::atomic<std::uint64_t>* heartbeat);

}  // namespace lockstep::harness
