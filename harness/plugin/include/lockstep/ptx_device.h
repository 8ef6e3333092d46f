// Between the stand-in for the CUDA runtime, which links into a plugin, and the PTX interpreter, which is in
// the command. Only lockstep's own code includes this.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace lockstep::ptx {

/// x, y and z.
using Extent = std::array<std::uint32_t, 3>;

inline std::uint64_t volume(const Extent& extent) {
  return std::uint64_t{extent[0]} * extent[1] * extent[2];
}

namespace card {

inline constexpr unsigned kMultiprocessors = 4;
inline constexpr unsigned kBlockThreads = 1024;
inline constexpr Extent kBlock{1024, 1024, 64};
inline constexpr Extent kGrid{2147483647, 65535, 65535};
inline constexpr std::size_t kDefaultSharedBytes = 49152;
inline constexpr std::size_t kSharedBytes = 232448;
inline constexpr std::size_t kReservedSharedBytes = 1024;
inline constexpr unsigned kMultiprocessorThreads = 2048;
inline constexpr unsigned kMultiprocessorBlocks = 32;

/// How many blocks a multiprocessor holds. PTX does not tell how many registers they take.
inline unsigned occupancy(std::uint64_t threads, std::size_t shared_bytes) {
  const std::uint64_t warps = std::max<std::uint64_t>((threads + 31) / 32, 1);
  return static_cast<unsigned>(std::min<std::uint64_t>(
      {kMultiprocessorBlocks, kMultiprocessorThreads / 32 / warps,
       (kSharedBytes + kReservedSharedBytes) / (shared_bytes + kReservedSharedBytes)}));
}

}  // namespace card

struct LaunchShape {
  Extent grid{1, 1, 1};
  Extent block{1, 1, 1};
  Extent cluster{};  ///< Zeros unless the launch gives one.
  std::size_t shared_bytes = 0;
  bool is_cooperative = false;
};

struct Program;

struct Kernel {
  const Program* program = nullptr;
  int target = 0;  ///< 90 for compute_90.
  unsigned max_threads = 0;
  std::size_t static_shared_bytes = 0;
  std::size_t local_bytes = 0;
  // As cudaFuncSetAttribute leaves them.
  std::atomic<std::size_t> max_dynamic_shared_bytes = 0;
  std::atomic<bool> allows_large_clusters = false;
};

/// All work is done before a call returns. Nothing throws: the device keeps its first error, and until
/// lockstep has taken that, calls do nothing. A module is known by the address of its text.
class Device {
 public:
  enum class Memory { Host, Device, Mapped };

  [[nodiscard]] virtual bool has_failed() = 0;
  /// Ends the run as one that proves nothing.
  virtual void lacks(const char* what) = 0;

  /// Null if there is no room. The host may touch mapped memory directly.
  virtual void* allocate(std::size_t bytes, bool is_mapped) = 0;
  virtual void map(void* data, std::size_t bytes) = 0;
  virtual bool release(void* data) = 0;
  [[nodiscard]] virtual Memory memory_at(const void* data) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void fill(void* target, int value, std::size_t bytes) = 0;

  /// Only so that its lines count among those that may go unreached.
  virtual void announce(const char* text) = 0;
  /// These give null after an error.
  virtual Kernel* kernel(const char* text, const char* name) = 0;
  virtual void* variable(const char* text, const char* name) = 0;
  virtual void launch(const Kernel& kernel, const LaunchShape& shape, void** arguments) = 0;

 protected:
  ~Device() = default;
};

}  // namespace lockstep::ptx

/// The number in its name changes with anything above.
extern "C" [[gnu::visibility("default")]] lockstep::ptx::Device* lockstep_ptx_device_1();
