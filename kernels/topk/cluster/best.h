// `cluster` for k = 1, as in greedy decoding. The best score needs no histogram, only a maximum.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/common/report.h"
#include "kernels/topk/cluster/crew.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

template <FloatFormat Format, bool Largest>
struct BestKernel {
  using Bits = BitsOf<Format>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = 2;
  static constexpr unsigned kLoads = 8;

  /// A key above an inverted column, so that the highest word wins. No element's is 0.
  using Word = std::uint64_t;
  struct Memory {
    Word partials[kWarps];
    Word best;
  };

  Rows rows;
  DeviceStatus* status;
  Divisor<std::uint32_t> members;
  unsigned max_lone_length;

  SIMT_DEVICE void run() const {
    const auto [position, member] = members.divide(simt::block_index());
    const Row<Bits> row = rows.with_id<Bits>(position);
    const unsigned crew = row.length > max_lone_length ? members.value() : 1;
    if (member >= crew) return;

    Memory& memory = *simt::shared_memory<Memory>();
    Word best = simt::block_max(
        best_of_thread(row, member * kThreads + simt::thread_index(), crew * kThreads), memory.partials);
    if (crew > 1) {
      if (simt::thread_index() == 0) memory.best = best;
      sync_cluster();
      if (member == 0 && simt::warp_index() == 0)
        best = simt::warp_max(*simt::in_cluster_member(&memory.best, min_of(simt::lane_index(), crew - 1)));
      simt::arrive_in_cluster();
    }
    if (member == 0 && simt::thread_index() == 0) write(row, position, best);
    if (crew > 1) simt::wait_for_cluster();
  }

  SIMT_DEVICE void write(const Row<Bits>& row, unsigned position, Word best) const {
    if (row.k > 0)
      return row.write(0, {static_cast<std::uint32_t>(best >> 32), ~static_cast<std::uint32_t>(best)});
    if (rows.segmented && !rows.segments.at(position).valid) report(status, DeviceStatus::BadOffsets);
    row.fill_spare_slots(1, 0, 1);
  }

  SIMT_DEVICE static Word word_of(std::uint32_t key, std::uint32_t column) {
    return Word{key} << 32 | ~column;
  }

  /// Of the vectors `own`, `own + step` and so on, and of one element of the row's edges.
  SIMT_DEVICE static Word best_of_thread(const Row<Bits>& row, unsigned own, unsigned step) {
    const Stretch<Bits> body{row.data + row.head, row.vectors, row.head, {}};
    const Bits edge = own < row.edges() ? row.data[row.column_of_edge(own)] : Bits{0};
    std::uint32_t best_key = 0;
    unsigned best_vector = kAllOnes<unsigned>;
    Packed kept{};
    SIMT_NO_UNROLL
    for (unsigned first = own; first < row.vectors; first += kLoads * step) {
      Packed loaded[kLoads] = {};
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads; ++i) {
        if (first + i * step < row.vectors) loaded[i] = body.load(first + i * step);
      }
      SIMT_UNROLL
      for (unsigned i = 0; i < kLoads && first + i * step < row.vectors; ++i) {
        const std::uint32_t key = row.codec.encode(static_cast<Bits>(best_of<Format, Largest>(loaded[i])));
        if (key > best_key || best_vector == kAllOnes<unsigned>) {
          best_key = key;
          best_vector = first + i * step;
          kept = loaded[i];
        }
      }
    }

    simt::Vector<Bits> elements;
    memcpy(&elements, &kept, sizeof(kept));
    unsigned element = 0;
    SIMT_UNROLL
    for (unsigned i = row.kPerVector; i-- > 0;)
      element = row.codec.encode(elements.at[i]) == best_key ? i : element;
    return max_of(own < row.vectors ? word_of(best_key, row.column_of(best_vector) + element) : 0,
                  own < row.edges() ? word_of(row.codec.encode(edge), row.column_of_edge(own)) : 0);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
