// The first way to deal scores into bins. In every way, a lower bin holds better scores, and
// `bin_of(score, run)` also gets the position of the first of the neighbours that the score comes with.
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
    std::uint32_t count;  ///< Of the scores that it rests on.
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
    return {upward, simt::warp_max(low_end >= simt::warp_max(downward) ? 0 : low_end),
            simt::popcount(simt::ballot(counts))};
  }

  /// Over the range of the whole block's sample. Passes one barrier.
  SIMT_DEVICE ValueBins(const Ends& ends, bool largest, bool wants_few)
      : span_(largest ? kLastBin : -kLastBin), origin_(largest ? 0 : kLastBin) {
    const float sign = largest ? 1 : -1;
    std::uint32_t words[] = {ends.best, ends.worst, ends.count};
    maxima_of_warps(words);
    // None becomes a NaN, which the maxima below leave out.
    const float best = from_ordered(words[0]);
    const float worst = from_ordered(~words[1]);

    // A sample that is nearly all mask says little of the other scores. They are few, so wide bins will do.
    const bool is_sparse = words[2] < kLeastPerWarp;
    // The slope must be finite and not 0, or an infinity would turn into a NaN.
    const float high = fmaxf(fmaxf(sign * best, sign * worst), is_sparse ? 0 : -kHuge);
    const float least_width = fmaxf(fabsf(best) * (is_sparse ? 16 : 0x1p-20F), is_sparse ? 16 : 1 / kHuge);
    const float width = fmaxf(best - worst, least_width);
    // The row reaches further than its sample, which matters most at the best end.
    const float before_best = wants_few ? 0.55F : 0.25F;
    slope_ = (before_best + kAfterWorst - 1) * simt::rough_inverse(width);
    offset_ = fmaf(-high, slope_, largest ? before_best : kAfterWorst);
  }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score, std::uint32_t /*run*/ = 0) const {
    const float depth = simt::saturate(fmaf(simt::float_of<Format>(score.bits), slope_, offset_));
    return simt::bits_of(fmaf(depth, span_, origin_));
  }

 private:
  static constexpr float kHuge = 1e29F;
  static constexpr unsigned kLeastPerWarp = 6;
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

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
