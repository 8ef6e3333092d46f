// What the four kernels of filter_split hand to each other through the workspace.
#pragma once

#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/sample.h"
#include "kernels/topk/parts/stored_entries.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::split {

/// One row's progress.
template <class Index>
struct Bracket {
  /// The splitters are neighbours in the sorted sample. An entry's bin is the number that outrank it, and
  /// one that all outrank is dropped.
  unsigned splitter_count;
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
    return histograms + position * max_splitters;
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::split
