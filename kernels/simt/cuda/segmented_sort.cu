#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "kernels/simt/radix_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {
namespace {

template <class Key>
cudaError_t call_cub(SegmentedSort<Key>& sort, void* scratch, std::size_t& scratch_bytes, Stream stream) {
  cub::DoubleBuffer<Key> keys(sort.keys.current, sort.keys.spare);
  cub::DoubleBuffer<std::uint32_t> values(sort.values.current, sort.values.spare);
  constexpr int kBits = 8 * sizeof(Key);
  const cudaError_t error = sort.is_one_run
                                ? cub::DeviceRadixSort::SortPairsDescending(
                                      scratch, scratch_bytes, keys, values, sort.count, 0, kBits, stream)
                                : cub::DeviceSegmentedRadixSort::SortPairsDescending(
                                      scratch, scratch_bytes, keys, values, sort.count, sort.segments,
                                      sort.begins, sort.ends, 0, kBits, stream);
  sort.keys = {keys.Current(), keys.Alternate()};
  sort.values = {values.Current(), values.Alternate()};
  return error;
}

}  // namespace

template <class Key>
std::size_t SegmentedSort<Key>::scratch_bytes() const {
  SegmentedSort query = *this;
  std::size_t bytes = 0;
  call_cub(query, nullptr, bytes, nullptr);  // A failure recurs in run(), which reports it.
  return bytes;
}

template <class Key>
void SegmentedSort<Key>::run(Launcher& launcher, void* scratch) {
  std::size_t bytes = scratch_bytes();
  launcher.enqueue([&](Stream stream) { return call_cub(*this, scratch, bytes, stream); });
}

template struct SegmentedSort<std::uint8_t>;
template struct SegmentedSort<std::uint16_t>;
template struct SegmentedSort<std::uint32_t>;
template struct SegmentedSort<std::uint64_t>;

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
