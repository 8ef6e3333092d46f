// Sorts a thread's own items, best first, with Batcher's odd-even merge network.
#pragma once

#include <utility>

#include "kernels/simt/simt.h"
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

template <class Entry>
SIMT_DEVICE void order_pair(Entry& first, Entry& second, unsigned /*step*/) {
  const Entry a = first;
  const Entry b = second;
  const bool swap = outranks(b, a);
  first = choose(swap, b, a);
  second = choose(swap, a, b);
}

/// In three steps of four, the lower word is the sum less the higher, which keeps two pipes equally busy.
SIMT_DEVICE void order_pair(PackedEntry& first, PackedEntry& second, unsigned step) {
  const std::uint32_t sum = simt::add_multiple<1>(first.key, second.key);
  const std::uint32_t higher = max_of(first.key, second.key);
  second.key = step % 4 == 0 ? min_of(first.key, second.key) : simt::add_multiple<-1>(sum, higher);
  first.key = higher;
}

// Positions are template arguments, which keeps the items in registers.
template <unsigned First, unsigned Second, unsigned Step, class Item>
SIMT_DEVICE void apply_step(Item* items) {
  order_pair(items[First], items[Second], Step);
}

template <class Item, unsigned Size, unsigned... Steps>
SIMT_DEVICE void apply_network(Item (&items)[Size], std::integer_sequence<unsigned, Steps...> /*steps*/) {
  (apply_step<kSortingNetwork<Size>.first[Steps], kSortingNetwork<Size>.second[Steps], Steps>(items), ...);
}

template <class Item, unsigned Size>
SIMT_DEVICE void sort_in_registers(Item (&items)[Size]) {
  apply_network(items, std::make_integer_sequence<unsigned, kSortingNetwork<Size>.count>{});
}

/// Sorts each run of `length` words, which must fall and then rise, or the other way round.
template <unsigned Size>
SIMT_DEVICE void sort_bitonic(PackedEntry (&words)[Size], unsigned length = Size) {
  SIMT_UNROLL
  for (unsigned gap = Size / 2; gap > 0; gap /= 2) {
    if (gap >= length) continue;
    SIMT_UNROLL
    for (unsigned step = 0; step < Size / 2; ++step) {
      const unsigned i = step + step / gap * gap;
      order_pair(words[i], words[i + gap], step);
    }
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
