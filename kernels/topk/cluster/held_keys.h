// A piece of a row of 16-bit floats, as pairs of keys in the registers of a block.
#pragma once

#include "kernels/simt/halves.h"
#include "kernels/topk/cluster/scores.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// A thread's run of neighbouring keys. The row is padded to whole vectors with the worst score.
template <FloatFormat Format>
class HeldKeys {
 public:
  static constexpr unsigned kVectors = 4;
  static constexpr unsigned kPerVector = simt::kPerVector<std::uint16_t>;
  static constexpr unsigned kKeys = kVectors * kPerVector;

  HeldKeys() = default;

  /// Shares out the row's vectors from `first` on, as many as the block holds.
  SIMT_DEVICE HeldKeys(const Row<std::uint16_t>& row, unsigned first) {
    const unsigned lead = lead_of(row);
    const unsigned left = vectors_of(row) - first;
    unsigned each = 1;
    SIMT_UNROLL
    for (unsigned v = 1; v < kVectors; ++v) each += left > v * simt::block_size() ? 1 : 0;
    count_ = simt::warp_index() * simt::kWarpSize * each < left ? each : 0;
    first_column_ = (first + simt::thread_index() * each) * kPerVector - lead;
    padding_ = first + simt::thread_index() == 0 ? lead : 0;
    const std::uint32_t worst = simt::in_both_halves(worst_of(row));
    SIMT_UNROLL
    for (unsigned v = 0; v < kVectors; ++v) {
      words_[v] = {{worst, worst, worst, worst}};
      const unsigned column = first_column_ + v * kPerVector;
      is_whole_[v] = v < each && column < row.length && row.length - column >= kPerVector;
      if (v < each && !is_whole_[v] && column + kPerVector - 1 < row.length + kPerVector - 1) partial_ = v;
    }
    data_ = simt::kept(row.data + static_cast<int>(first_column_));
  }

  [[nodiscard]] SIMT_DEVICE static unsigned vectors_of(const Row<std::uint16_t>& row) {
    return (lead_of(row) + row.length + kPerVector - 1) / kPerVector;
  }

  SIMT_DEVICE void load(const Row<std::uint16_t>& row) {
    SIMT_UNROLL
    for (unsigned v = 0; v < kVectors; ++v) {
      if (is_whole_[v]) words_[v] = simt::load_vector(reinterpret_cast<const Packed*>(data_)[v].at);
    }
    // A thread has at most one vector that the row does not fill.
    if (partial_ == kVectors) return;
    std::uint32_t halves[kPerVector];
    SIMT_UNROLL
    for (unsigned i = 0; i < kPerVector; ++i) {
      const unsigned at = partial_ * kPerVector + i;
      halves[i] = first_column_ + at < row.length ? data_[at] : worst_of(row);
    }
    SIMT_UNROLL
    for (unsigned i = 0; i < kVectors * kWords; ++i) {
      if (i / kWords == partial_)
        words_[i / kWords].at[i % kWords] = halves[i % kWords * 2 + 1] << 16 | halves[i % kWords * 2];
    }
  }

  /// Turns the scores into keys, of which the highest is the best and none is 0, and visits each pair.
  template <class Visit>
  SIMT_DEVICE void encode(bool largest, Visit visit) {
    const std::uint32_t direction = largest ? 1 : kAllOnes<std::uint32_t>;
    const std::uint32_t origin = largest ? 0 : 0x10000;
    for_each_pair([&](std::uint32_t& word) {
      word = simt::ordered_halves<Format>(word) * direction + origin;
      visit(word);
    });
  }

  template <class Visit>
  SIMT_DEVICE void for_each_pair(Visit visit) {
    SIMT_UNROLL
    for (unsigned v = 0; v < kVectors && v < count_; ++v) {
      SIMT_UNROLL
      for (std::uint32_t& word : words_[v].at) visit(word);
    }
  }

  /// A bit for each key, the first one's lowest.
  struct Comparison {
    std::uint32_t above;
    std::uint32_t equal;
  };

  [[nodiscard]] SIMT_DEVICE Comparison compare(std::uint32_t pivot) const {
    // Two bits a key, for 16 keys a word: 2 above the pivot, 1 at it, and 0 below it.
    std::uint32_t marks[2] = {};
    SIMT_UNROLL
    for (unsigned v = 0; v < kVectors && v < count_; ++v) {
      SIMT_UNROLL
      for (unsigned i = 0; i < kWords; ++i) {
        const std::uint32_t raised = simt::max_of_halves(words_[v].at[i], simt::in_both_halves(pivot - 1));
        marks[v / 2] += simt::distances_of_halves(raised, pivot - 1, 2) << 2 * (v % 2 * kWords + i);
      }
    }
    const auto bits = [&](unsigned shift) {
      return simt::weigh_halves(marks[1] >> shift & 0x55555555, 1, 2) << 16 |
             simt::weigh_halves(marks[0] >> shift & 0x55555555, 1, 2);
    };
    return {bits(1), bits(0) & kAllOnes<std::uint32_t> << padding_};
  }

  [[nodiscard]] SIMT_DEVICE unsigned first_column() const { return first_column_; }

 private:
  static constexpr unsigned kWords = kPerVector / 2;

  SIMT_DEVICE static std::uint32_t worst_of(const Row<std::uint16_t>& row) {
    return (row.codec.is_ascending() ? kMinusInfinity<Format> : kNan) >> 16;
  }

  SIMT_DEVICE static unsigned lead_of(const Row<std::uint16_t>& row) {
    return (kPerVector - simt::elements_to_boundary(row.data)) % kPerVector;
  }

  Packed words_[kVectors];
  bool is_whole_[kVectors];
  const std::uint16_t* data_;
  unsigned count_;         ///< Of vectors. A warp agrees on it.
  unsigned first_column_;  ///< It wraps round before the row's start.
  unsigned padding_;       ///< Before the row's start. What follows its end comes too late to win a tie.
  unsigned partial_ = kVectors;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
