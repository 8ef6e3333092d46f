// How a worker's command can tell a slow grid from a stuck one.
#pragma once

#include <atomic>
#include <cstdint>

/// Null, or where finished blocks are counted. A plugin has its own copy of the emulator, and whoever loads
/// it finds this by name.
extern "C" [[gnu::visibility("default")]] std::atomic<std::uint64_t>* lockstep_heartbeat;

namespace lockstep::emulator {

inline void note_finished_block() {
  if (lockstep_heartbeat != nullptr) lockstep_heartbeat->fetch_add(1, std::memory_order_relaxed);
}

}  // namespace lockstep::emulator
