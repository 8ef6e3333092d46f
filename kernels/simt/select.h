// Device-wide selection for the classic `where`: CUB on the GPU, a loop on the emulator.
#pragma once

#include <cstdint>

#include "kernels/simt/simt.h"

#ifndef LOCKSTEP_EMULATED
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>

#include <cub/device/device_select.cuh>
#endif

namespace lockstep::inline LOCKSTEP_TARGET::simt {

/// CUB counts in int up to CUDA 12.8, and steps past the end by up to a tile.
inline constexpr int kMaxSelectSize = 1 << 30;

/// Adds to a list of positions that earlier selections may have begun.
struct AppendPosition {
  std::int64_t* positions;
  std::int64_t capacity;
  const std::int64_t* count_before;  ///< Null if the list is empty.

  [[nodiscard]] SIMT_HOST_DEVICE std::int64_t first_slot() const {
    return count_before != nullptr ? *count_before : 0;
  }
  SIMT_HOST_DEVICE void operator()(std::int64_t selected, std::int64_t position) const {
    if (const std::int64_t slot = first_slot() + selected; slot < capacity) positions[slot] = position;
  }
};

struct StoreCount {
  AppendPosition list;
  std::int64_t* count;

  SIMT_HOST_DEVICE void operator()(std::int64_t /*slot*/, std::int64_t selected) const {
    *count = list.first_slot() + selected;
  }
};

/// Appends, in order, those of `size` positions from `first` on for which `keep` holds.
template <class Keep>
struct Select {
  std::int64_t first;
  int size;
  Keep keep;
  AppendPosition list;
  std::int64_t* count_after;  ///< Not the same word as the count before.

#ifdef LOCKSTEP_EMULATED
  [[nodiscard]] std::size_t scratch_bytes() const { return 0; }

  void run(Launcher& launcher, void* /*scratch*/) const {
    launcher.enqueue([&] {
      std::int64_t selected = 0;
      for (std::int64_t position = first; position < first + size; ++position) {
        if (keep(position)) list(selected++, position);
      }
      StoreCount{list, count_after}(0, selected);
    });
  }
#else
  [[nodiscard]] std::size_t scratch_bytes() const {
    std::size_t bytes = 0;
    call_cub(nullptr, bytes, nullptr);  // A failure recurs in run(), which reports it.
    return bytes;
  }

  void run(Launcher& launcher, void* scratch) const {
    std::size_t bytes = scratch_bytes();
    launcher.enqueue([&](Stream stream) { return call_cub(scratch, bytes, stream); });
  }

  cudaError_t call_cub(void* scratch, std::size_t& bytes, Stream stream) const {
    return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<std::int64_t>(first),
                                 thrust::make_tabulate_output_iterator(list),
                                 thrust::make_tabulate_output_iterator(StoreCount{list, count_after}), size,
                                 keep, stream);
  }
#endif
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
