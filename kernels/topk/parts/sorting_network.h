// Sorts a thread's own items, best first, with Batcher's odd-even merge network.
#pragma once

#include <utility>

#include "kernels/topk/parts/entry.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

template <unsigned Size>
struct SortingNetwork {
  unsigned count = 0;
  unsigned first[Size * Size] = {};
  unsigned second[Size * Size] = {};

  constexpr SortingNetwork() {
    for (unsigned run = 1; run < Size; run *= 2) {
      for (unsigned gap = run; gap > 0; gap /= 2) {
        for (unsigned i = 0; i + gap < Size; ++i) {
          const bool same_merge = i / (2 * run) == (i + gap) / (2 * run);
          if (!same_merge || ((i & gap) == 0) != (gap == run)) continue;
          first[count] = i;
          second[count++] = i + gap;
        }
      }
    }
  }
};

template <unsigned Size>
inline constexpr SortingNetwork<Size> kSortingNetwork{};

SIMT_DEVICE void order_words(PackedEntry& first, PackedEntry& second) {
  const std::uint32_t lower = min_of(first.key, second.key);
  first.key = max_of(first.key, second.key);
  second.key = lower;
}

template <unsigned First, unsigned Second, class Item>
SIMT_DEVICE void order_pair(Item* items) {
  const Item a = items[First];
  const Item b = items[Second];
  const bool swap = outranks(b, a);
  items[First] = choose(swap, b, a);
  items[Second] = choose(swap, a, b);
}

// Positions are template arguments, which keeps the items in registers.
template <class Item, unsigned Size, unsigned... Steps>
SIMT_DEVICE void apply_network(Item (&items)[Size], std::integer_sequence<unsigned, Steps...> /*steps*/) {
  (order_pair<kSortingNetwork<Size>.first[Steps], kSortingNetwork<Size>.second[Steps]>(items), ...);
}

template <class Item, unsigned Size>
SIMT_DEVICE void sort_in_registers(Item (&items)[Size]) {
  apply_network(items, std::make_integer_sequence<unsigned, kSortingNetwork<Size>.count>{});
}

/// Sorts words that fall and then rise, or the other way round.
template <unsigned Size>
SIMT_DEVICE void sort_bitonic(PackedEntry (&words)[Size]) {
  SIMT_UNROLL
  for (unsigned gap = Size / 2; gap > 0; gap /= 2) {
    SIMT_UNROLL
    for (unsigned i = 0; i < Size; ++i) {
      if ((i & gap) == 0) order_words(words[i], words[i + gap]);
    }
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
