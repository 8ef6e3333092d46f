// Ways to split a bin that is too full.
#pragma once

#include <bit>

#include "kernels/topk/cluster/value_bins.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// Scores above the range that is split need no order. They share this many bins, so that lanes do not queue
/// for one.
inline constexpr unsigned kAbove = simt::kWarpSize;

/// Bins for equal scores, by their distance from a position. At most k of them win, so wherever those end, a
/// bin that grows with the distance holds about k/32.
template <unsigned FirstBin>
class Distances {
 public:
  [[nodiscard]] SIMT_DEVICE unsigned bin_of(std::uint32_t position) const {
    const auto distance = static_cast<float>(max_of(position + 1, start_) - start_ + kLeast);
    return (simt::bits_of(distance) >> kShift) - kOrigin;
  }

  /// Earlier positions then share the first bin. So may a few that were rounded up into `bin`, and if that
  /// proves too many, starting at the first bin takes a step back.
  SIMT_DEVICE void start_at(unsigned bin) {
    start_ += static_cast<std::uint32_t>(simt::float_of((bin + kOrigin) << kShift)) - (kLeast + 1);
  }

 private:
  /// A bin is the exponent and five more bits, so the least distances have one each.
  static constexpr unsigned kShift = 18;
  static constexpr unsigned kLeast = 32;
  static constexpr unsigned kOrigin = (std::bit_cast<std::uint32_t>(float{kLeast}) >> kShift) - FirstBin;
  static_assert((std::bit_cast<std::uint32_t>(0x1p32F) >> kShift) - kOrigin < kBins - 1);

  std::uint32_t start_ = 0;
};

/// For a bin of equal scores. It needs no keys, and so costs half of what KeyBins does.
template <FloatFormat Format>
struct TieBins {
  const ValueBins<Format>& bins;
  unsigned split;

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score, std::uint32_t run) const {
    const unsigned tie_bin = Distances<kAbove>().bin_of(run);
    const unsigned bin = bins.bin_of(score);
    const unsigned unless_better = bin == split ? tie_bin : kBins - 1;
    return bin < split ? simt::lane_index() : unless_better;
  }
};

/// For any bin: equal steps of key, and then by position those at its worst key, which a mask would be.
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
    has_one_key_ = ends[0] == worst_;
    shift_ = max_of(simt::bit_width(ends[0] - worst_), kStepBits) - kStepBits;
    const std::uint32_t best_step = ends[0] >> shift_;
    origin_ = best_step + kAbove;
    // Better keys stop here, in the bin of the lane.
    ceiling_ = best_step + min_of(kAbove - simt::lane_index(), ~best_step);
  }

  /// The same over one of these bins.
  template <class Source>
  [[nodiscard]] SIMT_DEVICE KeyBins within(Source& source, unsigned bin, const Crew& crew) const {
    KeyBins finer(source, *this, bin, *codec_, crew);
    finer.ties_ = ties_;
    if (bin >= kFirstTie) finer.ties_.start_at(bin);
    return finer;
  }

  [[nodiscard]] SIMT_DEVICE bool has_one_key() const { return has_one_key_; }

  [[nodiscard]] SIMT_DEVICE unsigned bin_of(const Score& score, std::uint32_t run) const {
    const unsigned tie_bin = ties_.bin_of(run);
    const std::uint32_t key = codec_->encode(score.bits);
    const unsigned unless_better = key == worst_ ? tie_bin : kBins - 1;
    return key > worst_ ? origin_ - min_of(key >> shift_, ceiling_) : unless_better;
  }

 private:
  static constexpr unsigned kStepBits = 10;
  static constexpr unsigned kFirstTie = kAbove + (1U << kStepBits) + 1;

  const KeyCodec* codec_;
  std::uint32_t worst_;
  unsigned shift_;
  std::uint32_t origin_;
  std::uint32_t ceiling_;
  Distances<kFirstTie> ties_;
  bool has_one_key_;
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
