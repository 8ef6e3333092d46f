// How a block gets ready for its row while the stream's last kernel may still run. That kernel seldom changes
// the row's bounds, so the block reads them early, and again beside its first scores.
#pragma once

#include "kernels/common/report.h"
#include "kernels/topk/parts/rows.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// Getting ready takes about as long as a read from memory, so the L2 cache is asked for the scores first.
class Prefetch {
 public:
  /// Only where the host knows the rows' lengths.
  Prefetch(const Rows& rows, unsigned members, const simt::Device& device)
      : share_bytes_(rows.longest * rows.element_bytes / members) {
    // If two blocks a multiprocessor all start at once, their first reads would queue behind so much.
    const bool is_crowded = is_within(rows.count, device.multiprocessors + 1, 2 * device.multiprocessors);
    if (!rows.segmented && !rows.ragged)
      bytes_ = static_cast<unsigned>(min_of(share_bytes_, is_crowded ? kMaxBytes / 4 : kMaxBytes));
  }

  template <class Bits>
  SIMT_DEVICE void start(const Rows& rows, unsigned id, unsigned member) const {
    if (simt::thread_index() != 0 || bytes_ == 0) return;
    const Bits* row = static_cast<const Bits*>(rows.data) + id * rows.stride;
    simt::prefetch(reinterpret_cast<const std::byte*>(row) + member * share_bytes_, bytes_);
  }

 private:
  /// What a block has in flight at once.
  static constexpr std::int64_t kMaxBytes = 65536;

  std::int64_t share_bytes_;
  unsigned bytes_ = 0;
};

/// Each lane watches 32 bits of the bounds, so reading them again takes one load.
class BoundsWatch {
 public:
  SIMT_DEVICE BoundsWatch(const Rows& rows, unsigned id, const Rows::Bounds& bounds) {
    const bool is_second = simt::lane_index() % 2 != 0;
    const unsigned half = rows.segmented ? simt::lane_index() / 2 % 2 : 0;
    const std::int32_t* counts = is_second ? rows.ks : rows.lengths;
    if (rows.segmented) {
      const std::int64_t* offsets = is_second ? rows.segments.ends : rows.segments.begins;
      word_ = reinterpret_cast<const std::int32_t*>(offsets + id * rows.segments.stride) + half;
    } else if (rows.ragged && counts != nullptr) {
      word_ = counts + id;
    }
    is_in_memory_ = word_ != nullptr;
    word_ = simt::kept(word_);
    now_ = seen_ = static_cast<std::int32_t>((is_second ? bounds.second : bounds.first) >> 32 * half);
  }

  SIMT_DEVICE void look_again() {
    if (is_in_memory_) now_ = simt::load_vector<std::int32_t, 1>(word_).at[0];
  }

  [[nodiscard]] SIMT_DEVICE bool saw_change() const { return simt::ballot(now_ != seen_) != 0; }

 private:
  const std::int32_t* word_ = nullptr;
  bool is_in_memory_;
  std::int32_t seen_;
  std::int32_t now_;
};

/// Calls `open(row, when_ready)`, and again if the bounds changed. That works out its addresses and hands its
/// loads to `when_ready`. Warps may start over alone, so it must not write memory or pass a barrier.
template <class Bits, class Open>
SIMT_DEVICE Row<Bits> open_row(const Rows& rows, unsigned id, Open open) {
  SIMT_NO_UNROLL
  while (true) {
    const Rows::Bounds bounds = rows.bounds_of(id);
    const Row<Bits> row = rows.with_bounds<Bits>(id, bounds);
    BoundsWatch watch(rows, id, bounds);
    bool has_changed = false;
    open(row, [&](auto load) {
      simt::load_after_predecessor([&] {
        watch.look_again();
        load();
        has_changed = watch.saw_change();
      });
    });
    if (!has_changed) return row;
  }
}

/// One block of each row fills the slots that no winner takes, and reports bad offsets.
template <class Bits>
SIMT_DEVICE void fill_short_row(const Rows& rows, unsigned id, const Row<Bits>& row, DeviceStatus* status) {
  if (row.k == rows.k && row.k > 0) return;
  if (rows.segmented && !rows.segments.at(id).valid) report(status, DeviceStatus::BadOffsets);
  row.fill_spare_slots(rows.k, simt::thread_index(), simt::block_size());
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
