// The top-k algorithms, over the rows of a matrix or a list of segments. Each returns Unsupported past its
// limits, before it has launched anything.
#pragma once

#include <lockstep/topk.h>

#include <functional>

#include "kernels/common/arguments.h"
#include "kernels/common/execution.h"
#include "kernels/topk/parts/rows.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

inline constexpr std::int64_t kMaxWarpCols = 512;
inline constexpr std::int64_t kMaxNetworkCols = 1024;
inline constexpr std::int64_t kMaxMaximaK = 2048;
inline constexpr std::int64_t kMaxClusterK = 8192;

Status check_tuning(const SelectionTuning& tuning);

// These five take a matrix only, and the first two only one that is not ragged.
Status heap(const Rows& rows, std::int64_t shared_bytes, Execution& execution);
Status sort(const Rows& rows, Execution& execution);
Status network(const Rows& rows, Execution& execution);
Status maxima_split(const Rows& rows, Execution& execution);
Status radix(const Rows& rows, Execution& execution);

Status warp(const Rows& rows, const SelectionTuning& tuning, Execution& execution);
Status maxima(const Rows& rows, Execution& execution);

// Quicker ways of `warp` and `filter` for some rows. For the others they return false, with nothing
// launched.
bool try_best_eight(const Rows& rows, Execution& execution);
bool try_counting_ranks(const Rows& rows, const SelectionTuning& tuning, Execution& execution);

/// `longest` is the length to be ready for; a longer segment takes a slow path. Reports bad offsets to
/// `status`. The winners of a segment longer than `longest_taken` are left to the caller.
Status cluster(const Rows& rows, DType dtype, std::int64_t longest, DeviceStatus* status,
               const SelectionTuning& tuning, Execution& execution,
               std::uint32_t longest_taken = kAllOnes<std::uint32_t>);

/// Leaves the winners unsorted if they are too many for one block.
Status filter(const Rows& rows, const SelectionTuning& tuning, Execution& execution);

/// How filter_split's blocks are dealt out to segments, as an earlier kernel decided. A block's part of a row
/// is a share. Without it, every row of a matrix gets the same number.
struct SegmentShares {
  std::int64_t shortest = 0;        ///< No listed segment is shorter.
  std::int64_t share_elements = 0;  ///< A segment has ceil(length / share_elements) shares.
  std::int64_t max_rows = 0;        ///< Listed segments past this many get no shares.
  std::int64_t max_shares = 0;
  std::uint32_t* first_share = nullptr;   ///< For each listed segment; kAllOnes if it got none.
  std::uint32_t* row_of_share = nullptr;  ///< A position in the list, plus 1; 0 for an unused share.
};

/// Always leaves the winners unsorted. It calls `beside_scan` right after launching its pass over the data,
/// for other work to overlap with.
void filter_split(
    const Rows& rows, const SelectionTuning& tuning, Execution& execution, const SegmentShares& shares = {},
    const std::function<void()>& beside_scan = [] {});

/// The winners that fill half of a block's shared memory, which leaves room for other candidates.
inline std::int64_t block_room(const Rows& rows, const simt::Device& device) {
  return static_cast<std::int64_t>(device.max_shared_bytes) / (rows.element_bytes == 8 ? 32 : 16);
}

inline bool fits_block_sort(const Rows& rows, const SelectionTuning& tuning, const simt::Device& device) {
  // Wide positions make entries as large as wide keys do.
  const bool has_wide_entries = rows.element_bytes < 8 && rows.longest > tuning.max_narrow_cols;
  return rows.most_winners() <=
         min_of(tuning.max_block_sort, block_room(rows, device) / (has_wide_entries ? 2 : 1));
}

/// Sorts each row's winners where they lie in the outputs. It needs scratch unless fits_block_sort holds.
void sort_winners(const Rows& rows, const SelectionTuning& tuning, Execution& execution);

/// Calls `function(Bits{}, Index{})`.
template <class Function>
void with_bits_and_index(const Rows& rows, const SelectionTuning& tuning, Function function) {
  with_unsigned(rows.element_bytes, [&](auto bits) {
    with_position_type(rows.longest > tuning.max_narrow_cols, [&](auto index) { function(bits, index); });
  });
}

/// For an algorithm that gives each row a whole block, most of which would then have nothing to do.
inline bool has_many_short_rows(const Rows& rows, const simt::Device& device) {
  const std::int64_t mean_length = rows.segmented ? rows.longest / rows.count : rows.longest;
  return mean_length < 512 && rows.count > 10 * device.multiprocessors;
}

inline Status check_narrow(const Rows& rows) {
  return rows.longest <= std::int64_t{1} << 31 ? Status{}
                                               : unsupported("rows longer than 2^31 need filter_split");
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
