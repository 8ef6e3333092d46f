// What the four kernels of filter_split hand to each other through the workspace.
#pragma once

#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sample.h"
#include "kernels/topk/parts/stored_entries.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

/// One row's progress.
template <class Index>
struct Bracket {
  /// The splitters are neighbours in the sorted sample. An entry that all outrank is dropped.
  unsigned splitter_count;
  unsigned bin_count;
  /// Whether bin 0 is taken to hold winners only, which then go straight to the output.
  bool has_sure_bin;
  Index sure_count;
  Index candidate_count;
  Index promoted_count;
  Index finalist_count;
  /// Winners still to be chosen among the finalists, or 0 if the sample misled.
  Index missing;
};

/// A block's part of a row.
struct Share {
  std::int64_t position;  ///< The row's place among the rows; negative if the block has no work.
  unsigned part;
  unsigned parts;
};

template <class Bits, class Index>
struct State {
  using Row = selection::Row<Bits, Index>;
  using Entry = typename Row::Entry;

  Rows rows;
  SegmentShares shares;
  unsigned parts_per_matrix_row;
  unsigned max_splitters;
  unsigned bin_bits;  ///< A gap between two splitters has 2^bin_bits bins.
  std::int64_t candidates_per_share;
  std::int64_t finalists_per_share;
  Bracket<Index>* brackets;
  Entry* splitters;
  Index* histograms;
  StoredEntries<Bits, Index> candidates;
  StoredEntries<Bits, Index> finalists;

  [[nodiscard]] SIMT_DEVICE Row row(std::int64_t position) const { return rows.at<Bits, Index>(position); }

  /// Segments that overlap can outgrow the workspace. Those left over are selected by one block each.
  [[nodiscard]] SIMT_DEVICE bool has_shares(std::int64_t position) const {
    if (!rows.segmented) return !rows.ragged || row(position).k > 0;
    return position < shares.max_rows && shares.first_share[position] != kAllOnes<std::uint32_t>;
  }

  [[nodiscard]] SIMT_DEVICE std::int64_t first_share(std::int64_t position) const {
    return rows.segmented ? shares.first_share[position] : position * parts_per_matrix_row;
  }

  [[nodiscard]] SIMT_DEVICE Share share(std::int64_t index) const {
    if (!rows.segmented) {
      const std::int64_t position = index / parts_per_matrix_row;
      return {has_shares(position) ? position : -1, static_cast<unsigned>(index % parts_per_matrix_row),
              parts_per_matrix_row};
    }
    const std::int64_t position = std::int64_t{shares.row_of_share[index]} - 1;
    if (position < 0) return {position, 0, 0};
    const auto length = static_cast<std::int64_t>(row(position).length);
    return {position, static_cast<unsigned>(index - first_share(position)),
            static_cast<unsigned>(ceil_div(length, shares.share_elements))};
  }

  [[nodiscard]] SIMT_DEVICE Index candidate_room(const Share& share) const {
    return static_cast<Index>(min_of(candidates_per_share * share.parts, rows.longest));
  }
  [[nodiscard]] SIMT_DEVICE Index finalist_room(const Share& share) const {
    return static_cast<Index>(min_of(finalists_per_share * share.parts, rows.longest));
  }
  [[nodiscard]] SIMT_DEVICE StoredEntries<Bits, Index> candidates_of(std::int64_t position) const {
    return candidates.from(first_share(position) * candidates_per_share);
  }
  [[nodiscard]] SIMT_DEVICE StoredEntries<Bits, Index> finalists_of(std::int64_t position) const {
    return finalists.from(first_share(position) * finalists_per_share);
  }
  [[nodiscard]] SIMT_DEVICE Entry* splitters_of(std::int64_t position) const {
    return splitters + position * max_splitters;
  }
  [[nodiscard]] SIMT_DEVICE Index* histogram_of(std::int64_t position) const {
    return histograms + position * max_bins();
  }
  [[nodiscard]] SIMT_HOST_DEVICE unsigned max_bins() const { return (max_splitters << bin_bits) + 1; }

  /// An entry's bin is the first whose end it reaches. The bins of a gap take equal steps of key.
  [[nodiscard]] SIMT_DEVICE Entry end_of_bin(std::int64_t position, unsigned bin) const {
    using Key = typename Entry::Key;
    const Bracket<Index>& bracket = brackets[position];
    const Entry* all = splitters_of(position);
    const unsigned lower = (bin >> bin_bits) + (bracket.has_sure_bin ? 1 : 0);
    const Entry last = all[bracket.splitter_count - 1];
    Entry end = all[max_of(lower, 1) - 1];
    const Key lower_key = all[min_of(lower, bracket.splitter_count - 1)].key;
    // The row's best lie above the sample's, and seldom by four times as much as the splitters span.
    if (lower == 0) end.key += 4 * min_of<Key>(end.key - last.key, (kAllOnes<Key> - end.key) / 4);
    end.key -= ((end.key - lower_key) >> bin_bits) * (bin & ((1U << bin_bits) - 1));
    return end;
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
