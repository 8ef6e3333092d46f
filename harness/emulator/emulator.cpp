// The emulator's entry points, and the launch limits of a real card.
#include "kernels/simt/host/emulator.h"

#include <algorithm>
#include <string>

#include "harness/emulator/scheduler.h"

namespace lockstep::emulator {
namespace {

/// Spares the calls of emulated threads the check whether their scheduler has been made.
constinit thread_local Scheduler* running = nullptr;

std::string check_limits(const Launch& launch) {
  const auto exceeds = [](auto amount, const char* what, auto limit) {
    return "invalid launch: " + std::to_string(amount) + " " + what + ", where the limit is " +
           std::to_string(limit);
  };
  constexpr std::int64_t kMaxBlocks = 0x7fffffff;
  const unsigned max_threads = std::min(launch.max_threads, 1024U);
  if (launch.blocks < 1 || launch.threads < 1) return "invalid launch: no blocks or no threads";
  if (launch.blocks > kMaxBlocks) return exceeds(launch.blocks, "blocks", kMaxBlocks);
  if (launch.threads > max_threads) return exceeds(launch.threads, "threads a block", max_threads);
  if (launch.shared_bytes > card().max_shared_bytes) {
    return exceeds(launch.shared_bytes, "bytes of shared memory", card().max_shared_bytes);
  }
  if (launch.cluster_size > card().max_cluster_size)
    return exceeds(launch.cluster_size, "blocks a cluster", card().max_cluster_size);
  if (launch.cluster_size < 1 || launch.blocks % launch.cluster_size != 0)
    return "invalid launch: the blocks do not make whole clusters";
  return {};
}

}  // namespace

constinit thread_local const ThreadView* current_thread = nullptr;

Card& card() {
  static thread_local Card instance;
  return instance;
}

const char* run_grid(const Launch& launch) {
  static thread_local std::string fault;
  fault = check_limits(launch);
  running = &scheduler();
  if (fault.empty()) fault = running->run(launch);
  return fault.empty() ? nullptr : fault.c_str();
}

void set_schedule(std::uint64_t seed) {
  scheduler().seed(seed);
}
void sync_block(Site site) {
  running->sync_block(site);
}
void sync_warp(Site site) {
  running->sync_warp(site);
}
void arrive_in_cluster() {
  running->arrive_in_cluster();
}
void wait_for_cluster(Site site) {
  running->wait_for_cluster(site);
}
const std::byte* shared_bytes_of(unsigned member) {
  return running->shared_bytes_of(member);
}
void yield() {
  running->yield();
}

const std::uint64_t* exchange_in_warp(std::uint64_t value, Site site) {
  return running->exchange_in_warp(value, site);
}

}  // namespace lockstep::emulator
