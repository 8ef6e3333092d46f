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

struct BoundedStore {
  std::int64_t* positions;
  std::int64_t capacity;

  SIMT_HOST_DEVICE void operator()(std::int64_t slot, std::int64_t position) const {
    if (slot < capacity) positions[slot] = position;
  }
};

/// Stores, in order, the positions in [0, size) for which `keep` holds, and their number.
template <class Keep>
struct Select {
  std::int64_t size;
  Keep keep;
  BoundedStore store;
  std::int64_t* count;

#ifdef LOCKSTEP_EMULATED
  [[nodiscard]] std::size_t scratch_bytes() const { return 0; }

  void run(Launcher& launcher, void* /*scratch*/) const {
    launcher.enqueue([&] {
      *count = 0;
      for (std::int64_t position = 0; position < size; ++position) {
        if (keep(position)) store((*count)++, position);
      }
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
    auto positions = thrust::counting_iterator<std::int64_t>(0);
    auto selected = thrust::make_tabulate_output_iterator(store);
#if CUB_VERSION >= 200800
    return cub::DeviceSelect::If(scratch, bytes, positions, selected, count, size, keep, stream);
#else
    // CUDA 12.8's DeviceSelect::If takes its size as an int. This is what it calls, with wider offsets.
    using Dispatch = cub::DispatchSelectIf<decltype(positions), cub::NullType*, decltype(selected),
                                           std::int64_t*, Keep, cub::NullType, std::int64_t, false>;
    return Dispatch::Dispatch(scratch, bytes, positions, nullptr, selected, count, keep, {}, size, stream);
#endif
  }
#endif
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
