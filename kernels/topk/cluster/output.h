// Writes a row's winners. Unlike Row::write, it works out the addresses once, and needs no key.
#pragma once

#include "kernels/topk/cluster/scores.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

template <class Bits>
class Output {
 public:
  SIMT_DEVICE explicit Output(const Row<Bits>& row)
      : row_(row),
        values_(row.winners.values == nullptr ? nullptr
                                              : static_cast<Bits*>(row.winners.values) + row.first_slot),
        words_(row.winners.indices.wide ? 2 : 1),
        indices_(static_cast<std::uint32_t*>(row.winners.indices.data) + row.first_slot * words_) {}

  SIMT_DEVICE void write(unsigned rank, const Score& score) const {
    std::uint32_t* index = indices_ + std::size_t{rank * words_};
    index[0] = score.index;
    if (words_ == 2) index[1] = 0;
    if (values_ != nullptr) values_[rank] = static_cast<Bits>(score.bits >> kKeyShift<Bits>);
  }

  SIMT_DEVICE void write(unsigned rank, const Ranked& entry) const { row_.write(rank, entry); }

  /// From the last thread down, since the first ones are busy ranking.
  SIMT_DEVICE void write_all(unsigned first_rank, const ScoreList& list) const {
    SIMT_NO_UNROLL
    for (unsigned i = kThreads - 1 - simt::thread_index(); i < list.count; i += kThreads)
      write(first_rank + i, list.scores[i]);
  }

 private:
  const Row<Bits>& row_;
  Bits* values_;
  unsigned words_;
  std::uint32_t* indices_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
