// Takes descriptors of a call's parts from the host to the device.
//
// They travel as kernel parameters, which a graph captures by value, so the caller's arrays need not outlive
// the call. A few ride with the kernel that uses them. More are first written to the workspace, by one
// launch for every 32,000 bytes.
#pragma once

#include "kernels/common/execution.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// Items that cover consecutive ranges, none empty. Each has the member `first`, and one more marks the end
/// of the last.
template <class Item>
struct RangeTable {
  static constexpr std::int64_t kMaxInline = 32;

  const Item* uploaded;
  std::uint32_t count;
  std::uint64_t items_per_position;  ///< As a fraction of 2^64, rounded down.
  Item inlined[kMaxInline + 1];

  [[nodiscard]] SIMT_DEVICE const Item* items() const { return uploaded != nullptr ? uploaded : inlined; }

  /// The item whose range holds `position`. The first guess is right if the ranges are equally long.
  [[nodiscard]] SIMT_DEVICE const Item* find(std::int64_t position) const {
    const Item* all = items();
    const auto guess = static_cast<std::uint32_t>(
        simt::multiply_high(static_cast<std::uint64_t>(position + 1), items_per_position));
    const bool is_earlier = position < all[guess].first;
    const bool is_later = position >= all[guess + 1].first;
    const auto starts_by = [&](std::uint32_t i) { return all[i].first <= position; };
    return all + partition_point(is_earlier ? 1 : guess + 1, is_later ? count : guess, starts_by) - 1;
  }
};

template <unsigned Bytes>
struct UploadKernel {
  static constexpr unsigned kMaxThreads = 64;
  std::uint64_t* target;
  std::uint32_t count;
  std::uint64_t words[Bytes / sizeof(std::uint64_t)];

  SIMT_DEVICE void run() const {
    const std::int64_t i = simt::grid_thread_index();
    if (i < count) target[i] = words[i];
  }
};

template <unsigned Bytes, class Item, class Next>
void upload_items(Item* target, std::int64_t count, Next& next, Execution& execution) {
  static_assert(sizeof(Item) % sizeof(std::uint64_t) == 0);
  constexpr auto kPerLaunch = static_cast<std::int64_t>(Bytes / sizeof(Item));
  constexpr std::size_t kWordsPerItem = sizeof(Item) / sizeof(std::uint64_t);
  UploadKernel<Bytes> kernel{};
  for (std::int64_t first = 0; first < count; first += kPerLaunch) {
    kernel.target = reinterpret_cast<std::uint64_t*>(target + first);
    kernel.count = static_cast<std::uint32_t>(min_of(count - first, kPerLaunch) * kWordsPerItem);
    for (std::size_t word = 0; word < kernel.count; word += kWordsPerItem) {
      const Item item = next();
      memcpy(&kernel.words[word], &item, sizeof(item));
    }
    execution.launch({ceil_div(kernel.count, kernel.kMaxThreads), kernel.kMaxThreads}, kernel);
  }
}

/// `next()` gives the `count` items and then the end mark. A rehearsal never calls it.
template <class Item, class Next>
RangeTable<Item> make_range_table(std::int64_t count, std::int64_t max_inline, Next next,
                                  Execution& execution) {
  constexpr unsigned kSmallUpload = 4000;
  constexpr unsigned kLargeUpload = 32000;
  Item* uploaded = count > max_inline ? execution.scratch<Item>(count + 1) : nullptr;
  RangeTable<Item> table{uploaded, static_cast<std::uint32_t>(count), 0, {}};
  if (execution.is_rehearsal()) return table;
  std::int64_t end = 0;
  auto next_item = [&] {
    const Item item = next();
    end = item.first;
    return item;
  };
  if (uploaded == nullptr) {
    for (std::int64_t i = 0; i <= count; ++i) table.inlined[i] = next_item();
  } else if ((count + 1) * sizeof(Item) <= kSmallUpload) {
    upload_items<kSmallUpload>(uploaded, count + 1, next_item, execution);
  } else {
    upload_items<kLargeUpload>(uploaded, count + 1, next_item, execution);
  }
  if (count > 0)
    table.items_per_position = kAllOnes<std::uint64_t> / static_cast<std::uint64_t>(end) * table.count;
  return table;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
