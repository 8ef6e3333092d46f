// Takes descriptors of a call's parts from the host to the device.
//
// They travel as kernel parameters, which a graph captures by value, so the caller's arrays need not outlive
// the call. A few ride with the kernel that uses them. More are first written to the workspace, by one
// launch for every 32,000 bytes.
#pragma once

#include "kernels/common/execution.h"

namespace lockstep::inline LOCKSTEP_TARGET {

/// Items that cover consecutive ranges. Each has the member `first`, and one more marks the end of the last.
template <class Item>
struct RangeTable {
  static constexpr std::int64_t kMaxInline = 32;

  const Item* uploaded;
  std::uint32_t count;
  Item inlined[kMaxInline + 1];

  [[nodiscard]] SIMT_DEVICE const Item* items() const { return uploaded != nullptr ? uploaded : inlined; }

  /// The item whose range holds `position`.
  [[nodiscard]] SIMT_DEVICE const Item* find(std::int64_t position) const {
    const Item* all = items();
    return all + partition_point(1U, count, [&](std::uint32_t i) { return all[i].first <= position; }) - 1;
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
  RangeTable<Item> table{uploaded, static_cast<std::uint32_t>(count), {}};
  if (execution.is_rehearsal()) return table;
  if (uploaded == nullptr) {
    for (std::int64_t i = 0; i <= count; ++i) table.inlined[i] = next();
  } else if ((count + 1) * sizeof(Item) <= kSmallUpload) {
    upload_items<kSmallUpload>(uploaded, count + 1, next, execution);
  } else {
    upload_items<kLargeUpload>(uploaded, count + 1, next, execution);
  }
  return table;
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
