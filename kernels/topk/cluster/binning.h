// Two ways to deal scores into bins so that a lower bin always holds better scores.
#pragma once

#include "kernels/topk/cluster/crew.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// Equal steps of value, at two multiplications a score. Any range is correct, since what lies outside it
/// joins an end bin, and NaN joins +inf. A good one leaves few scores in each bin.
template <FloatFormat Format>
class ValueBins {
 public:
  /// A warp's part of the range, in words that rise away from its middle. 0 stands for none.
  struct Ends {
    std::uint32_t best;
    std::uint32_t worst;
  };

  /// Each thread brings one score of a sample. If `wants_few`, at most a 32nd of the scores, the range leaves
  /// out most. Those then share the last bin, and lanes that count in the same bin cost no more than one.
  SIMT_DEVICE static Ends ends_of(std::uint32_t sampled_bits, bool largest, bool wants_few) {
    const float value = (largest ? 1.0F : -1.0F) * simt::float_of<Format>(sampled_bits);
    const bool counts = fabsf(value) < kHuge;
    const std::uint32_t upward = simt::warp_max(counts ? to_ordered(value) : 0);
    const std::uint32_t downward = counts ? ~to_ordered(value) : 0;
    // A warp's worst value may be a mask far below the rest, so it never sets the range.
    const std::uint32_t low_end = wants_few ? ~upward : downward;
    return {upward, simt::warp_max(low_end >= simt::warp_max(downward) ? 0 : low_end)};
  }

  /// Over the range of the whole block's sample. Passes one barrier.
  SIMT_DEVICE ValueBins(const Ends& ends, bool largest, bool wants_few)
      : span_(largest ? kLastBin : -kLastBin), origin_(largest ? 0 : kLastBin) {
    const float sign = largest ? 1 : -1;
    std::uint32_t words[] = {ends.best, ends.worst};
    maxima_of_warps(words);
    // None becomes a NaN, which the maxima below leave out.
    const float best = from_ordered(words[0]);
    const float worst = from_ordered(~words[1]);

    // The slope must be finite and not 0, or an infinity would turn into a NaN.
    const float high = fmaxf(fmaxf(sign * best, sign * worst), -kHuge);
    const float width = fmaxf(best - worst, fmaxf(fabsf(high) * 0x1p-20F, 1 / kHuge));
    // The row reaches further than its sample, which matters most at the best end.
    const float before_best = wants_few ? 0.55F : 0.25F;
    slope_ = (before_best + kAfterWorst - 1) * simt::rough_inverse(width);
    offset_ = fmaf(-high, slope_, largest ? before_best : kAfterWorst);
  }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score) const {
    const float depth = simt::saturate(fmaf(simt::float_of<Format>(score.bits), slope_, offset_));
    return simt::bits_of(fmaf(depth, span_, origin_));
  }

 private:
  static constexpr float kHuge = 1e29F;
  static constexpr float kAfterWorst = 0.1F;
  /// The bits of a subnormal float are an integer, so a bin needs no conversion.
  static constexpr float kLastBin = (kBins - 1) * 0x1p-149F;

  SIMT_DEVICE static std::uint32_t to_ordered(float value) {
    const std::uint32_t bits = simt::bits_of(value);
    return bits ^ ((0 - (bits >> 31)) | 0x80000000U);
  }
  SIMT_DEVICE static float from_ordered(std::uint32_t word) {
    return simt::float_of(word ^ (((word >> 31) - 1) | 0x80000000U));
  }

  float span_;
  float origin_;
  float slope_;
  float offset_;
};

/// Equal steps of key and then of position, across a window. This splits any data, at several times the cost.
/// The worst key, which a mask would be, has bins of its own.
template <class Bits>
class WindowBins {
 public:
  /// Scores above the window need no order. They share this many bins, so that lanes do not queue for one.
  static constexpr unsigned kAbove = simt::kWarpSize;

  /// The window has 2^key_bits bins for its other keys, 9 or 10, and the worst key has the other number.
  SIMT_DEVICE WindowBins(const Window<Ranked>& window, unsigned key_bits, const KeyCodec& codec)
      : window_(window),
        position_shift_(31 - simt::bit_width((window.worst.index - window.best.index) | 1)),
        tie_shift_(31 - (19 - key_bits)),
        first_tie_bin_(kAbove + (1U << key_bits)),
        codec_(codec) {
    // Either a bin has several keys, or a key has several bins.
    const unsigned width = simt::bit_width((window.best.key - window.worst.key) >> kKeyShift<Bits>);
    const unsigned spare_bits = key_bits - min_of(width, key_bits);
    key_shift_ = kKeyShift<Bits> + width + spare_bits - key_bits;
    bins_per_step_ = 1U << spare_bits;
    other_shift_ = 31 - spare_bits;
  }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score) const {
    const Ranked entry = ranked(score, codec_);
    // Rounded up, so that only the worst key takes no step.
    const unsigned steps = (entry.key + ((1U << key_shift_) - 1 - window_.worst.key)) >> key_shift_;
    const std::uint32_t position = (entry.index - window_.best.index) << position_shift_;
    const unsigned inside =
        first_tie_bin_ - steps * bins_per_step_ + (position >> (steps == 0 ? tie_shift_ : other_shift_));
    const unsigned unless_above = reaches(entry, window_.worst) ? inside : kBins - 1;
    return outranks(entry, window_.best) ? simt::lane_index() : unless_above;
  }

 private:
  Window<Ranked> window_;
  unsigned position_shift_;
  unsigned tie_shift_;
  unsigned other_shift_;
  unsigned key_shift_;
  unsigned bins_per_step_;
  unsigned first_tie_bin_;
  const KeyCodec& codec_;
};

/// The ranges of key and position of the scores that `is_member`, in the whole crew. It may reach a vector
/// further at each end. Passes a barrier.
template <class Source, class IsMember>
SIMT_DEVICE Window<Ranked> window_around(Source& source, IsMember is_member, const KeyCodec& codec,
                                         const Crew& crew) {
  Window<Ranked> window{Ranked::lowest(), Ranked::highest()};
  source.for_each_batch([&](const auto& batch, unsigned& /*lowest_bin*/) {
    const auto widen = [&](bool counts, std::uint32_t first, std::uint32_t last) {
      window.best.index = min_of(window.best.index, counts ? first : kAllOnes<std::uint32_t>);
      window.worst.index = max_of(window.worst.index, counts ? last : 0);
    };
    bool any_counts = false;
    SIMT_UNROLL
    for (const Score& score : batch.entries) {
      const bool counts = is_member(score);
      const std::uint32_t key = ranked(score, codec).key;
      window.best.key = max_of(window.best.key, counts ? key : 0);
      window.worst.key = min_of(window.worst.key, counts ? key : kAllOnes<std::uint32_t>);
      any_counts |= counts;
      if constexpr (!Source::kHasRuns) widen(counts, score.index, score.index);
    }
    if constexpr (Source::kHasRuns)
      widen(any_counts, batch.entries[0].index, batch.entries[batch.kSize - 1].index);
  });
  std::uint32_t ends[] = {window.best.key, ~window.best.index, ~window.worst.key, window.worst.index};
  crew.maxima(ends);
  return {{ends[0], ~ends[1]}, {~ends[2], ends[3]}};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
