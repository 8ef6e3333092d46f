// A search by a team of a warp's lanes. Each round they probe evenly spaced entries at once, so a team of 32
// needs a fifth of the dependent reads of a binary search, and those are all that few queries cost.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/simt/simt.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {

/// The most entries that a 32-bit TeamSearch takes.
inline constexpr std::int64_t kMaxNarrowTeamTable = 1 << 26;

/// `Index` must hold 33 times the table's size.
template <class Index>
class TeamSearch {
 public:
  static constexpr unsigned kMaxThreads = 512;

  /// Larger teams read more sectors, so they shrink as the queries grow in number.
  TeamSearch(std::int64_t queries, std::int64_t size, const simt::Device& device)
      : queries_(queries), size_(static_cast<Index>(size)) {
    constexpr std::int64_t kLanesPerMultiprocessor = 1024;
    const std::int64_t affordable =
        device.multiprocessors * kLanesPerMultiprocessor / max_of<std::int64_t>(queries, 1);
    // A team need not outnumber the entries, and a table of one sector or two needs none.
    const unsigned lanes = std::bit_floor(static_cast<unsigned>(
        clamp_to<std::int64_t>(size <= 16 ? 1 : min_of(affordable, 2 * size), 1, simt::kWarpSize)));
    lane_bits_ = static_cast<unsigned>(std::countr_zero(lanes));
    // Small blocks spread over the device, but many take long to start.
    threads_ =
        (queries << lane_bits_) <= device.multiprocessors * kLanesPerMultiprocessor ? 128 : kMaxThreads;
    ways_ = Divisor<Index>(lanes + 1);
    while (first_step_ * (lanes + 1) <= size_) first_step_ *= lanes + 1;
  }

  [[nodiscard]] unsigned threads() const { return threads_; }
  [[nodiscard]] std::int64_t blocks() const {
    return ceil_div<std::int64_t>(queries_ << lane_bits_, threads_);
  }

  /// Teams past the last query repeat it, since every lane must take part.
  [[nodiscard]] SIMT_DEVICE std::int64_t query() const { return min_of(team(), queries_ - 1); }
  [[nodiscard]] SIMT_DEVICE bool stores() const { return member() == 0 && team() < queries_; }

  /// The number of entries for which `is_before` holds, if they are a prefix of the table.
  template <class Entry, class IsBefore>
  [[nodiscard]] SIMT_DEVICE Index count(const Entry* table, IsBefore is_before) const {
    if (lane_bits_ == 0) return count_alone(table, is_before);
    const unsigned team_lanes = kAllOnes<unsigned> >> (simt::kWarpSize - (1U << lane_bits_))
                                                          << (simt::lane_index() - member());
    Index found = 0;
    Index step = first_step_;
    Index probe = (member() + 1) * step - 1;
    // Read ahead of the loop, so that it need not wait for the caller's read of the query.
    Entry entry = probe < size_ ? table[probe] : Entry{};
    SIMT_NO_UNROLL
    for (;;) {
      const Index next_step = ways_.divide(step).quotient;
      found += step * simt::popcount(simt::ballot((probe < size_) & is_before(entry)) & team_lanes);
      if (step == 1) return found;
      step = next_step;
      probe = found + (member() + 1) * step - 1;
      if (probe < size_) entry = table[probe];
    }
  }

 private:
  /// Queries that leave no lanes to share are many enough for each instruction to count.
  template <class Entry, class IsBefore>
  [[nodiscard]] SIMT_DEVICE Index count_alone(const Entry* table, IsBefore is_before) const {
    if (size_ == 0) return 0;
    // Steps of a power of two would crowd the early probes into a few sets of the cache.
    Index answers = size_ + 1;
    Index found = 0;
    Entry entry = table[answers / 2 - 1];
    SIMT_NO_UNROLL
    for (;;) {
      found += is_before(entry) ? answers / 2 : 0;
      answers -= answers / 2;
      if (answers == 1) return found;
      entry = table[found + answers / 2 - 1];
    }
  }

  [[nodiscard]] SIMT_DEVICE std::int64_t team() const { return simt::grid_thread_index() >> lane_bits_; }
  [[nodiscard]] SIMT_DEVICE unsigned member() const {
    return simt::thread_index() & ((1U << lane_bits_) - 1);
  }

  std::int64_t queries_;
  Index size_;
  Index first_step_ = 1;
  Divisor<Index> ways_;
  unsigned lane_bits_;
  unsigned threads_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
