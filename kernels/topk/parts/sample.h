// A sample of a row, and the ranks in it between which the row's k-th entry almost surely lies.
#pragma once

#include <lockstep/topk.h>

#include <cmath>
#include <cstdint>

#include "kernels/topk/parts/sources.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Entries held in a block's registers, PerThread a thread.
template <class EntryType, unsigned PerThread>
struct Sample {
  using Entry = EntryType;
  Batch<Entry, PerThread> batch;

  template <class Visit>
  SIMT_DEVICE void for_each_batch(Visit visit) const {
    visit(batch);
  }
};

/// Draws a run of `run` neighbours from each of size / run equal stretches of the row. The stretches make
/// sorted rows easy, and a hashed place within each keeps periodic rows from fooling it. `size` and `run`
/// are powers of two, and `size` is at most the row's length.
template <unsigned PerThread, class Row>
SIMT_DEVICE Sample<typename Row::Entry, PerThread> draw_sample(const Row& row, unsigned size, unsigned run) {
  using Index = typename Row::Index;
  run = min_of(run, size);
  const unsigned run_bits = simt::bit_width(run) - 1;
  const unsigned stretch_bits = simt::bit_width(size) - 1 - run_bits;
  const auto stretch = static_cast<std::uint32_t>(row.length >> stretch_bits);

  Sample<typename Row::Entry, PerThread> sample;
  SIMT_UNROLL
  for (unsigned i = 0; i < PerThread; ++i) {
    const unsigned position = i * simt::block_size() + simt::thread_index();
    const std::uint32_t draw = position >> run_bits;
    std::uint32_t hash = (draw + 1) * 0x9e3779b9U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    const auto begin = static_cast<Index>(std::uint64_t{row.length} * draw >> stretch_bits);
    const Index column =
        begin + (simt::multiply_high(hash, stretch >> run_bits) << run_bits) + (position & (run - 1));
    sample.batch.live[i] = position < size;
    sample.batch.entries[i] = position < size ? row.at(column) : Row::Entry::lowest();
  }
  return sample;
}

/// Counts in a sample are binomial. The margins are Bernstein's bound at four standard deviations.
class SampleMargins {
 public:
  SampleMargins() = default;
  explicit SampleMargins(const SelectionTuning& tuning)
      : deviations_(4.0F * static_cast<float>(tuning.margin_percent) / 100.0F) {}

  struct Ranks {
    unsigned sure;  ///< Fewer than k of the row reach the sample's entry of this rank. 0 if there is none.
    unsigned cut;   ///< At least k reach this one. It may lie past the sample's end.
  };

  /// Ranks count from 1. `share` is k over the row's length.
  [[nodiscard]] SIMT_HOST_DEVICE Ranks ranks(float share, unsigned sample_size) const {
    const float mean = share * static_cast<float>(sample_size);
    const float margin = spread(mean * (1.0F - share));
    return {static_cast<unsigned>(max_of(mean - margin - 1.0F, 0.0F)),
            static_cast<unsigned>(mean + margin) + 1};
  }

  /// A bound on the entries of a row that lie within `gaps` gaps between neighbours in the sorted sample.
  [[nodiscard]] std::int64_t most_entries(unsigned gaps, std::int64_t length, unsigned sample_size) const {
    const auto mean = static_cast<float>(gaps);
    const double per_gap = static_cast<double>(length) / sample_size;
    return min_of(static_cast<std::int64_t>((mean + spread(mean)) * per_gap) + 1, length);
  }

 private:
  [[nodiscard]] SIMT_HOST_DEVICE float spread(float variance) const {
    return deviations_ * (sqrtf(max_of(variance, 0.0F)) + deviations_ / 3.0F);
  }

  float deviations_ = 0;
};

template <class Index>
SIMT_HOST_DEVICE float share_of(Index k, Index length) {
  return static_cast<float>(k) / static_cast<float>(length);
}

/// The largest power of two that is at most `limit` and `length`, which are at least 1.
template <class Index>
SIMT_HOST_DEVICE unsigned sample_size_for(Index length, unsigned limit) {
  unsigned size = 8192;
  while (size > limit || size > length) size /= 2;
  return size;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
