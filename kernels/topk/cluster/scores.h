// The elements that `cluster` works on, and the sets of them that a block goes over.
//
// A source has `for_each_batch(visit, last_bin)`, and lanes call `visit(batch, lowest_bin)` on their own. A
// visit may note the batch's lowest bin, and a later pass may then skip the batch if that lies past
// `last_bin`.
#pragma once

#include "kernels/simt/floats.h"
#include "kernels/topk/parts/sources.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

using simt::FloatFormat;
using Ranked = Entry<std::uint32_t>;

/// Every thread pays for every step, so more would be slower; fewer would not hide each other's latency.
inline constexpr unsigned kThreads = 512;
inline constexpr unsigned kWarps = kThreads / simt::kWarpSize;

template <FloatFormat Format>
using BitsOf = std::conditional_t<Format == FloatFormat::Float32, std::uint32_t, std::uint16_t>;

template <FloatFormat Format>
inline constexpr DType kDType = Format == FloatFormat::Float32    ? DType::Float32
                                : Format == FloatFormat::BFloat16 ? DType::BFloat16
                                                                  : DType::Float16;

/// As the bits of a Score.
template <FloatFormat Format>
inline constexpr auto kMinusInfinity =
    static_cast<std::uint32_t>(0x80000000U | infinity_bits(kDType<Format>) << kKeyShift<BitsOf<Format>>);
inline constexpr std::uint32_t kNan = 0x7fff0000;

/// An element as it lies in the row, a 16-bit one in the upper half. Few are ever turned into keys.
struct alignas(8) Score {
  std::uint32_t bits;
  std::uint32_t index;
};

SIMT_DEVICE Ranked ranked(const Score& score, const KeyCodec& codec) {
  return {codec.encode(score.bits), score.index};
}

/// A vector as four words, whatever its elements' width.
using Packed = simt::Vector<std::uint32_t>;

/// A block's part of an array: whole vectors, and at most one more element a thread.
template <class Bits>
struct Stretch {
  static constexpr unsigned kPerVector = simt::kPerVector<Bits>;

  const Bits* data;
  unsigned vectors;
  std::uint32_t first_index;
  Batch<Score, 1> extra;

  [[nodiscard]] SIMT_DEVICE Packed load(unsigned vector) const {
    return simt::load_vector(reinterpret_cast<const Packed*>(data)[vector].at);
  }
};

template <class Bits>
SIMT_DEVICE Batch<Score, 1> score_if(bool live, const Bits* data, std::uint32_t index) {
  return {{{live ? std::uint32_t{data[index]} << kKeyShift<Bits> : 0, index}}, {live}};
}

/// Some of a stretch's groups, which are 2^bits vectors each.
struct Groups {
  const Score* list;
  unsigned count;
  unsigned bits;
  unsigned first;  ///< The index of the stretch's first group.
};

/// The scores of a stretch, or of some of its groups, in batches of neighbours. If they are few enough, they
/// are read once and stay in registers. Otherwise each pass starts with the piece that the last one ended
/// with.
template <class Bits, unsigned Slots>
class StretchScores {
 public:
  /// Before the first pass, call this or the next, and then `load`.
  SIMT_DEVICE void choose(const Stretch<Bits>& stretch) {
    stretch_ = stretch;
    count_ = stretch.vectors;
    is_listed_ = false;
    choose_piece(0);
  }

  SIMT_DEVICE void choose(const Stretch<Bits>& stretch, const Groups& groups) {
    stretch_ = stretch;
    groups_ = groups;
    count_ = groups.count << groups.bits;
    is_listed_ = true;
    choose_piece(0);
  }

  SIMT_DEVICE void load() {
    SIMT_UNROLL
    for (unsigned slot = 0; slot < Slots; ++slot) {
      if (vectors_[slot] < stretch_.vectors) packed_[slot] = stretch_.load(vectors_[slot]);
    }
  }

  SIMT_DEVICE void add(const Batch<Score, 1>& extra) { stretch_.extra = extra; }

  template <class Visit>
  SIMT_DEVICE void for_each_batch(Visit visit, unsigned last_bin = kAllOnes<unsigned>) {
    unsigned unused = 0;
    if (stretch_.extra.live[0]) visit(stretch_.extra, unused);
    for (unsigned seen = kPiece;; seen += kPiece) {
      SIMT_UNROLL
      for (unsigned slot = 0; slot < Slots; ++slot) {
        // A jump over a slot costs about as much as a visit, so the unused ones share one.
        if (slot > 0 && count_ <= slot * kThreads) return;
        if (vectors_[slot] < stretch_.vectors && lowest_bins_[slot] <= last_bin)
          visit(unpack(slot), lowest_bins_[slot]);
      }
      if (count_ <= seen) return;
      simt::mark<"topk.cluster_reads_again">();
      choose_piece(first_ + kPiece < count_ ? first_ + kPiece : 0);
      load();
    }
  }

 private:
  static constexpr unsigned kPiece = Slots * kThreads;

  SIMT_DEVICE void choose_piece(unsigned first) {
    first_ = first;
    SIMT_UNROLL
    for (unsigned slot = 0; slot < Slots; ++slot) {
      vectors_[slot] = first + slot * kThreads + simt::thread_index();
      lowest_bins_[slot] = 0;
    }
    if (!is_listed_) return;
    SIMT_UNROLL
    for (unsigned& vector : vectors_) {
      const unsigned group =
          groups_.list[min_of(vector >> groups_.bits, groups_.count)].index - groups_.first;
      vector =
          ((group << groups_.bits) + (vector & ((1U << groups_.bits) - 1))) | (vector < count_ ? 0 : ~0U);
    }
  }

  [[nodiscard]] SIMT_DEVICE auto unpack(unsigned slot) const {
    Batch<Score, Stretch<Bits>::kPerVector> batch;
    SIMT_UNROLL
    for (unsigned i = 0; i < batch.kSize; ++i) {
      batch.entries[i] = {simt::raised_element<Bits>(packed_[slot].at, i),
                          stretch_.first_index + vectors_[slot] * batch.kSize + i};
      batch.live[i] = true;
    }
    return batch;
  }

  Stretch<Bits> stretch_{};
  Groups groups_{};
  unsigned count_ = 0;
  unsigned first_ = 0;  ///< The position of the piece that is held.
  bool is_listed_ = false;
  Packed packed_[Slots] = {};
  unsigned vectors_[Slots] = {};
  unsigned lowest_bins_[Slots] = {};
};

/// Scores in shared memory.
struct ScoreList {
  const Score* scores;
  unsigned count;

  template <class Visit>
  SIMT_DEVICE void for_each_batch(Visit visit, unsigned /*last_bin*/ = 0) const {
    unsigned unused = 0;
    unsigned i = simt::thread_index();
    SIMT_NO_UNROLL
    for (; i + 3 * kThreads < count; i += 4 * kThreads) {
      visit(Batch<Score, 4>{{scores[i], scores[i + kThreads], scores[i + 2 * kThreads],
                             scores[i + 3 * kThreads]},
                            {true, true, true, true}},
            unused);
    }
    SIMT_NO_UNROLL
    for (; i < count; i += kThreads) visit(Batch<Score, 1>{{scores[i]}, {true}}, unused);
  }
};

/// The bits of a vector's best element. Those of a 16-bit one are in the lower half.
template <FloatFormat Format, bool Largest>
SIMT_DEVICE std::uint32_t best_of(const Packed& vector) {
  const auto better = [](std::uint32_t a, std::uint32_t b) { return simt::extreme<Format, Largest>(a, b); };
  const std::uint32_t best = better(better(vector.at[0], vector.at[1]), better(vector.at[2], vector.at[3]));
  return Format == FloatFormat::Float32 ? best : better(best, best >> 16);
}

/// Writes the best element of each group of the stretch. Of a long row, this is the one pass over all of it.
template <FloatFormat Format, bool Largest, class Bits>
SIMT_DEVICE void write_group_bests(const Stretch<Bits>& stretch, unsigned group_bits, Bits* bests) {
  // Enough bytes in flight for one block to draw its multiprocessor's part of the memory's bandwidth.
  constexpr unsigned kLoads = 8;
  const unsigned lanes = 1U << group_bits;
  SIMT_NO_UNROLL
  for (unsigned first = simt::warp_index() * kLoads * simt::kWarpSize; first < stretch.vectors;
       first += kLoads * kThreads) {
    const unsigned own = first + simt::lane_index();
    Packed loaded[kLoads];
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      // Past the end, the last vector again: it changes no group's best, and the loads need no branch.
      loaded[i] = stretch.load(min_of(own + i * simt::kWarpSize, stretch.vectors - 1));
    }
    std::uint32_t best[kLoads];
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) best[i] = best_of<Format, Largest>(loaded[i]);
    SIMT_NO_UNROLL
    for (unsigned distance = 1; distance < lanes; distance *= 2) {
      SIMT_UNROLL
      for (std::uint32_t& word : best)
        word = simt::extreme<Format, Largest>(word, simt::shuffle_xor(word, distance));
    }
    const unsigned end = (own & (lanes - 1)) == 0 ? stretch.vectors : 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < kLoads; ++i) {
      const unsigned vector = own + i * simt::kWarpSize;
      if (vector < end) bests[vector >> group_bits] = static_cast<Bits>(best[i]);
    }
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
