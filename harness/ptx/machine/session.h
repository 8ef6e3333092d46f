// What lasts from one launch to the next.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace lockstep::ptx {

struct Instruction;

struct Session {
  /// A store of unwritten bits to an output. It is harmless if they are overwritten, or if nothing is
  /// promised there.
  struct Spill {
    const Instruction* store;
    const std::byte* address;
    std::size_t bytes;
    std::string detail;
  };

  std::mt19937_64 schedule;
  std::atomic<std::uint64_t>* finished_blocks = nullptr;
  std::uint64_t ticks = 0;  ///< What a kernel reads as the time.
  std::vector<Spill> spills;
  std::exception_ptr error;
  /// Called with each error before the tested code hears of it.
  std::function<void(const std::exception&)> on_error;
};

}  // namespace lockstep::ptx
