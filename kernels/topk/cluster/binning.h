// Ways to deal scores into bins so that a lower bin always holds better scores.
#pragma once

#include "kernels/topk/cluster/crew.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// Scores above the range that is split need no order. They share this many bins, so that lanes do not queue
/// for one.
inline constexpr unsigned kAbove = simt::kWarpSize;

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
    const float high = is_sparse ? 0 : fmaxf(sign * best, sign * worst);
    const float width = is_sparse ? 16 * fmaxf(fabsf(best), 1)
                                  : fmaxf(best - worst, fmaxf(fabsf(high) * 0x1p-20F, 1 / kHuge));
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

/// Splits a bin that ties or a mask have crowded, at about twice the cost: in equal steps of key, and those
/// at its worst key by position.
template <FloatFormat Format>
class KeyBins {
 public:
  /// Over the scores that `bins` put in `bin`, in the whole crew. Passes a barrier.
  template <class Source, class Binning>
  SIMT_DEVICE KeyBins(Source& source, const Binning& bins, unsigned bin, const KeyCodec& codec,
                      const Crew& crew)
      : codec_(&codec) {
    std::uint32_t highest = kMinusInfinity<Format>;
    std::uint32_t lowest = kNan;
    source.for_each_batch(
        [&](const auto& batch, unsigned& /*lowest_bin*/) {
          SIMT_UNROLL
          for (const Score& score : batch.entries) {
            if (bins.bin_of(score, batch.entries[0].index) != bin) continue;
            highest = simt::extreme<Format, true>(highest, score.bits);
            lowest = simt::extreme<Format, false>(lowest, score.bits);
          }
        },
        bin);
    const bool largest = codec.is_ascending();
    std::uint32_t ends[] = {codec.encode(largest ? highest : lowest),
                            ~codec.encode(largest ? lowest : highest)};
    crew.maxima(ends);
    worst_ = ~ends[1];
    shift_ = max_of(simt::bit_width(ends[0] - worst_), kStepBits) - kStepBits;
    const std::uint32_t best_step = ends[0] >> shift_;
    origin_ = best_step + kAbove;
    ceiling_ = best_step + min_of(kAbove - simt::lane_index(), ~best_step);
  }

  /// The same over one of these bins.
  template <class Source>
  [[nodiscard]] SIMT_DEVICE KeyBins within(Source& source, unsigned bin, const Crew& crew) const {
    KeyBins finer(source, *this, bin, *codec_, crew);
    if (bin >= kFirstTie) {
      const unsigned octave = max_of((bin - kFirstTie) >> kOctaveBits, 1) - 1;
      finer.first_tie_ = first_tie_ + ((bin - kFirstTie - (octave << kOctaveBits)) << octave) - 1;
    }
    return finer;
  }

  /// `run` is the position of the first of the neighbours that the score comes with.
  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score, std::uint32_t run) const {
    // At most k ties win, so wherever they end, a bin that grows with the distance holds about k/32.
    const unsigned distance = max_of(run + 1, first_tie_) - first_tie_;
    const unsigned octave = simt::bit_width(distance >> (kOctaveBits + 1));
    const unsigned tie_bin = kFirstTie + (octave << kOctaveBits) + (distance >> octave);

    const std::uint32_t key = codec_->encode(score.bits);
    const unsigned unless_better = key == worst_ ? tie_bin : kBins - 1;
    return key > worst_ ? origin_ - min_of(key >> shift_, ceiling_) : unless_better;
  }

 private:
  static constexpr unsigned kStepBits = 10;
  static constexpr unsigned kOctaveBits = 5;
  static constexpr unsigned kFirstTie = kAbove + (1U << kStepBits) + 1;
  static_assert(kFirstTie + ((33 - kOctaveBits) << kOctaveBits) < kBins);

  const KeyCodec* codec_;
  std::uint32_t worst_;
  unsigned shift_;
  std::uint32_t origin_;
  std::uint32_t ceiling_;
  std::uint32_t first_tie_ = 0;  ///< Ties before this position are known to win.
};

/// For ranking a list: equal steps of key and then of position, which leave few scores in every bin. The
/// worst key, which a mask would be, has bins of its own.
template <class Bits>
class WindowBins {
 public:
  /// Over the scores that `is_member`. Passes a barrier.
  template <class IsMember>
  SIMT_DEVICE WindowBins(const ScoreList& list, IsMember is_member, const KeyCodec& codec) : codec_(&codec) {
    std::uint32_t ends[4] = {};
    list.for_each_batch([&](const auto& batch, unsigned& /*lowest_bin*/) {
      SIMT_UNROLL
      for (const Score& score : batch.entries) {
        const Ranked entry = ranked(score, codec);
        const std::uint32_t own[] = {entry.key, ~entry.index, ~entry.key, entry.index};
        const bool counts = is_member(score);
        SIMT_UNROLL
        for (unsigned i = 0; i < 4; ++i) ends[i] = max_of(ends[i], counts ? own[i] : 0);
      }
    });
    block_maxima(ends);
    window_ = {{ends[0], ~ends[1]}, {~ends[2], ends[3]}};
    position_shift_ = 31 - simt::bit_width((window_.worst.index - window_.best.index) | 1);
    // Either a bin has several keys, or a key has several bins.
    const unsigned width = simt::bit_width((window_.best.key - window_.worst.key) >> kKeyShift<Bits>);
    const unsigned spare_bits = kStepBits - min_of(width, kStepBits);
    key_shift_ = kKeyShift<Bits> + width + spare_bits - kStepBits;
    bins_per_step_ = 1U << spare_bits;
    other_shift_ = 31 - spare_bits;
  }

  /// The same over one of these bins.
  [[nodiscard]] SIMT_DEVICE WindowBins within(const ScoreList& list, unsigned bin,
                                              const Crew& /*alone*/) const {
    return {list, [&](const Score& score) { return bin_of(score) == bin; }, *codec_};
  }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score, std::uint32_t /*run*/ = 0) const {
    const Ranked entry = ranked(score, *codec_);
    // Rounded up, so that only the worst key takes no step.
    const unsigned steps = (entry.key + ((1U << key_shift_) - 1 - window_.worst.key)) >> key_shift_;
    const std::uint32_t position = (entry.index - window_.best.index) << position_shift_;
    const unsigned inside =
        kFirstTie - steps * bins_per_step_ + (position >> (steps == 0 ? 31 - kTieBits : other_shift_));
    const unsigned unless_above = reaches(entry, window_.worst) ? inside : kBins - 1;
    return outranks(entry, window_.best) ? simt::lane_index() : unless_above;
  }

 private:
  static constexpr unsigned kStepBits = 10;
  static constexpr unsigned kTieBits = 9;
  static constexpr unsigned kFirstTie = kAbove + (1U << kStepBits);

  const KeyCodec* codec_;
  Window<Ranked> window_;
  unsigned position_shift_;
  unsigned other_shift_;
  unsigned key_shift_;
  unsigned bins_per_step_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
