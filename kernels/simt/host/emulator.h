// What the host build of the SIMT layer needs from an emulator. harness/emulator provides it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::emulator {

// The emulated card is small, so that small inputs fill it. Its limits are an H100's.
inline constexpr std::int64_t kMultiprocessors = 2;
inline constexpr std::size_t kMaxSharedBytes = 232448;
inline constexpr unsigned kMaxClusterSize = 16;

/// The limits that differ between cards.
struct Card {
  std::size_t max_shared_bytes = kMaxSharedBytes;
  unsigned max_cluster_size = kMaxClusterSize;
};

/// The card of this host thread. Tests may make it an older one.
Card& card();

struct ThreadView {
  unsigned thread = 0;
  unsigned block = 0;
  unsigned block_size = 0;
  unsigned grid_size = 0;
  std::byte* shared = nullptr;
};

/// The emulated thread that is running.
extern constinit thread_local const ThreadView* current_thread;

/// The place in the source of a barrier or warp operation. Threads that meet must come from the same one.
struct Site {
  const char* file = "";
  int line = 0;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

struct Launch {
  std::int64_t blocks = 0;
  unsigned threads = 0;
  unsigned max_threads = 0;
  std::size_t shared_bytes = 0;
  void (*body)(const void* kernel) = nullptr;
  const void* kernel = nullptr;
  unsigned cluster_size = 1;
};

/// Runs a grid to its end. Returns null, or a description of the fault that lasts until the next launch.
const char* run_grid(const Launch& launch);

/// Seeds the order in which blocks, warps and lanes run in this host thread's later launches.
void set_schedule(std::uint64_t seed);

void sync_block(Site site);
void sync_warp(Site site);
void arrive_in_cluster();
void wait_for_cluster(Site site);
/// The shared memory of a block of the running thread's cluster.
const std::byte* shared_bytes_of(unsigned member);
/// Waits for the whole warp and returns its 32 values, then their sum and their maximum. They last until the
/// caller's next warp operation.
const std::uint64_t* exchange_in_warp(std::uint64_t value, Site site);
inline constexpr unsigned kSumPlace = 32;
inline constexpr unsigned kMaximumPlace = 33;
/// Lets other warps and blocks run.
void yield();

/// The flag that a kernel sets when it takes the rare branch of this name.
bool* register_mark(const char* name) noexcept;

}  // namespace lockstep::emulator
