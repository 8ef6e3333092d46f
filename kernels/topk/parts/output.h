// Writes a row's winners. Unlike Row::write, it works out the addresses once, which pays for many.
#pragma once

#include "kernels/topk/parts/rows.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <class Bits>
class Output {
 public:
  SIMT_DEVICE explicit Output(const Row<Bits>& row)
      : row_(row),
        values_(row.winners.values == nullptr ? nullptr
                                              : static_cast<Bits*>(row.winners.values) + row.first_slot),
        words_(row.winners.indices.wide ? 2 : 1),
        indices_(
            simt::kept(static_cast<std::uint32_t*>(row.winners.indices.data) + row.first_slot * words_)) {}

  SIMT_DEVICE void write(unsigned rank, Bits value, std::uint32_t column) const {
    write_column(rank, column);
    if (values_ != nullptr) values_[rank] = value;
  }

  SIMT_DEVICE void write(unsigned rank, const typename Row<Bits>::Entry& entry) const {
    write_column(rank, entry.index);
    if (values_ != nullptr) values_[rank] = row_.bits_of(entry);
  }

  /// Reads the value from the row, if it is wanted.
  SIMT_DEVICE void copy(unsigned rank, std::uint32_t column) const {
    write_column(rank, column);
    if (values_ != nullptr) values_[rank] = row_.data[column];
  }

 private:
  SIMT_DEVICE void write_column(unsigned rank, std::uint32_t column) const {
    std::uint32_t* index = indices_ + std::size_t{rank * words_};
    index[0] = column;
    if (words_ == 2) index[1] = 0;
  }

  const Row<Bits>& row_;
  Bits* values_;
  unsigned words_;
  std::uint32_t* indices_;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
