#include <cub/device/device_radix_sort.cuh>

#include "kernels/simt/radix_sort.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {
namespace {

template <class Value>
cudaError_t call_cub(PairSort<Value>& sort, void* scratch, std::size_t& scratch_bytes, Stream stream) {
  cub::DoubleBuffer<std::uint32_t> keys(sort.keys.current, sort.keys.spare);
  cub::DoubleBuffer<Value> values(sort.values.current, sort.values.spare);
  const cudaError_t error = cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, keys, values, sort.count,
                                                            0, sort.key_bits, stream);
  sort.keys = {keys.Current(), keys.Alternate()};
  sort.values = {values.Current(), values.Alternate()};
  return error;
}

}  // namespace

template <class Value>
std::size_t PairSort<Value>::scratch_bytes() const {
  PairSort query = *this;
  std::size_t bytes = 0;
  call_cub(query, nullptr, bytes, nullptr);  // A failure recurs in run(), which reports it.
  return bytes;
}

template <class Value>
void PairSort<Value>::run(Launcher& launcher, void* scratch) {
  std::size_t bytes = scratch_bytes();
  launcher.enqueue([&](Stream stream) { return call_cub(*this, scratch, bytes, stream); });
}

template struct PairSort<std::uint8_t>;
template struct PairSort<std::uint16_t>;
template struct PairSort<std::uint32_t>;
template struct PairSort<std::uint64_t>;

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
