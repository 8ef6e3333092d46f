// Runs the threads of a grid as fibers on one host thread, in a seeded order.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "harness/emulator/fiber.h"
#include "kernels/simt/host/emulator.h"

namespace lockstep::emulator {

/// A warp runs until it blocks, which pulls warps as far apart as their barriers allow: a missing barrier
/// shows at once. Several blocks, or one cluster, are alive together, so one can wait for another.
class Scheduler {
 public:
  void seed(std::uint64_t seed);
  /// Returns a description of the fault, or nothing.
  std::string run(const Launch& launch);

  // Called by emulated threads.
  void sync_block(Site site);
  void sync_warp(Site site);
  void arrive_in_cluster();
  void wait_for_cluster(Site site);
  const std::byte* shared_bytes_of(unsigned member);
  const std::uint64_t* exchange_in_warp(std::uint64_t value, Site site);
  void yield();

 private:
  static constexpr unsigned kLanes = 32;
  static constexpr std::size_t kResidentBlocks = 3;

  struct Block;
  struct Warp;

  struct Thread {
    ThreadView view;
    Warp* warp = nullptr;
    // Halves of the cluster's barrier that it has passed.
    unsigned arrivals = 0;
    unsigned waits = 0;
    Fiber fiber{&thread_main};
  };

  struct Warp {
    Block* block = nullptr;
    std::array<Thread*, kLanes> lanes{};
    // Sets of lanes.
    std::uint32_t present = 0;
    std::uint32_t ready = 0;
    std::uint32_t polling = 0;
    std::uint32_t meeting = 0;
    Site site;
    // Meetings alternate between two buffers, since a fast lane enters the next while others still read.
    unsigned phase = 0;
    std::array<std::array<std::uint64_t, kMaximumPlace + 1>, 2> values{};
  };

  struct Block {
    bool resident = false;
    std::deque<Thread> threads;  // Only grows: fibers are costly to make.
    std::array<Warp, kLanes> warps;
    std::vector<std::byte> shared;
    unsigned waiting = 0;
    unsigned finished = 0;
    /// The barrier of the cluster that this block must pass before it ends, since another reads from it.
    unsigned needed_until = 0;
    Site site;
    unsigned phase = 0;
    std::array<std::uint64_t, 2> barrier_tags{};
  };

  /// The barrier of the one cluster that is alive.
  struct Cluster {
    unsigned completed = 0;
    unsigned arrived = 0;
    std::vector<Thread*> waiting;
    Site site;
    std::array<std::uint64_t, 2> barrier_tags{};
  };

  /// Runs the kernel each time that its thread is admitted.
  [[noreturn]] static void thread_main();
  /// Starts a cluster, or a lone block, if there is room for it.
  bool admit_cluster(unsigned first_block);
  void admit(Block& block, unsigned index);
  /// False if no warp can run.
  bool pick_warp();
  Thread* pick_thread();
  Fiber& resume_next();
  const void* suspend(const void* result = nullptr);
  const void* suspend_warp(const void* result);
  /// The part of a barrier, or of a warp's operation, that only the first and the last thread to come take.
  void open_or_close(Block& block, Site site);
  const std::uint64_t* open_or_close(Warp& warp, Site site);
  void fail(std::string fault);
  void fail_at_two_places(const char* what, Site first, Site second);
  [[nodiscard]] std::string describe_deadlock() const;

  const Launch* launch_ = nullptr;
  std::array<Block, kMaxClusterSize> all_blocks_;
  std::span<Block> blocks_;  ///< Those that this launch uses.
  Cluster cluster_;
  std::vector<Warp*> runnable_;
  Warp* active_ = nullptr;
  Thread* running_ = nullptr;
  Fiber host_{Fiber::CallingThread{}};
  std::minstd_rand random_;
  unsigned lane_order_ = 0;
  std::int64_t polls_since_progress_ = 0;
  std::string fault_;
};

/// The calling host thread's scheduler.
Scheduler& scheduler();

}  // namespace lockstep::emulator
