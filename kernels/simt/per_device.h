// A fact about each device, asked for until it is known.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "kernels/simt/base.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

/// Safe from any number of threads, and never blocks: those that come at once each ask for themselves.
template <class T>
class PerDevice {
 public:
  /// `query()` returns a std::optional<T>. A failure may pass, as a lack of memory does, so it is not kept.
  template <class Query>
  std::optional<T> get(int ordinal, Query query) {
    if (ordinal < 0) return std::nullopt;
    if (ordinal >= kRemembered) return query();
    Slot& slot = slots_[static_cast<unsigned>(ordinal)];
    if (slot.state.load(std::memory_order_acquire) == State::Known) return slot.value;
    const std::optional<T> answer = query();
    if (State expected = State::Unknown;
        answer && slot.state.compare_exchange_strong(expected, State::Writing)) {
      slot.value = *answer;
      slot.state.store(State::Known, std::memory_order_release);
    }
    return answer;
  }

 private:
  static constexpr int kRemembered = 64;
  enum class State : std::uint8_t { Unknown, Writing, Known };

  struct Slot {
    std::atomic<State> state{State::Unknown};
    T value{};
  };

  std::array<Slot, kRemembered> slots_{};
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
