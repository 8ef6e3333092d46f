// Where implementations run: the GPU, the host, or the PTX interpreter.
#pragma once

#include <lockstep/plugin.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace lockstep::harness {

inline constexpr const char* kEmulatorName = "emulated (host CPU)";

struct DeviceInfo {
  lockstep_backend backend = LOCKSTEP_BACKEND_HOST;
  std::string name;
  std::string driver;
  std::string toolkit;
  std::int64_t l2_bytes = 0;
  std::int64_t max_shared_bytes = 0;  ///< For one block, after opting in.
};

/// As --backend takes it.
inline const char* backend_name(lockstep_backend backend) {
  return backend == LOCKSTEP_BACKEND_CUDA ? "cuda" : backend == LOCKSTEP_BACKEND_PTX ? "ptx" : "host";
}

class Inspector;
using DeviceMemory = std::shared_ptr<std::byte>;

/// Work is ordered on one stream. Any function may throw DeviceFault for work enqueued earlier.
class Backend {
 public:
  Backend() = default;
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual void* stream() const = 0;

  /// Aligned to 256 bytes, and null for none. Throws BadInput if the device cannot hold it.
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual void upload(std::byte* target, const std::byte* source, std::size_t bytes) = 0;
  virtual void download(std::byte* target, const std::byte* source, std::size_t bytes) = 0;
  virtual void copy(std::byte* target, const std::byte* source, std::size_t bytes) = 0;
  virtual void fill(std::byte* target, std::byte value, std::size_t bytes) = 0;

  /// Raises `flag`, one of the lowest 8 bits, if the two differ by the next wait. Comparing on the device
  /// spares a correct result the trip to the host.
  virtual void compare(const std::byte* a, const std::byte* b, std::size_t bytes, unsigned flag) = 0;
  /// Waits for all work, and returns the flags raised since the last wait.
  virtual unsigned wait() = 0;

  /// Records what `enqueue` does as a CUDA graph, and returns what replays it. Returns null if the work
  /// cannot be captured. On the host, replaying simply calls `enqueue`.
  virtual std::function<void()> capture(const std::function<void()>& enqueue) = 0;

  /// Keeps the stream busy for a moment, so that work on any other stream overtakes what is enqueued next.
  virtual void stall() = 0;
  /// Calls each function with a stream of its own. Both start together after the work so far, and later work
  /// waits for both.
  virtual void side_by_side(const std::function<void(void* stream)>& first,
                            const std::function<void(void* stream)>& second) = 0;

  /// Leaves nothing of use in the L2 cache for the work that follows.
  virtual void empty_cache() = 0;
  /// Seconds for one run of what `enqueue` enqueues. While the stream is
  /// held the host enqueues everything, so its own delays stay out of the time. Work that synchronises cannot
  /// gain from that.
  virtual double time(const std::function<void()>& enqueue, bool hold_stream) = 0;
  /// Another backend on the same device, for another host thread. Its `wait` covers its own stream only.
  [[nodiscard]] virtual std::unique_ptr<Backend> sibling() const = 0;
  /// Enqueues the smallest possible launch.
  virtual void launch_nothing() = 0;
  /// Null unless the backend sees every access of the tested code.
  [[nodiscard]] virtual Inspector* inspector() { return nullptr; }
};

std::unique_ptr<Backend> make_host_backend();

/// With `exact`, no allocation comes from a pool, so compute-sanitizer knows where each one ends. Throws
/// MachineFailure that says why there is no GPU.
std::unique_ptr<Backend> make_cuda_backend(bool exact);

}  // namespace lockstep::harness
