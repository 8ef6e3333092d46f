#include "kernels/simt/radix_sort.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace lockstep::inline LOCKSTEP_TARGET::simt {
namespace {

/// Writes the pairs in [begin, end) to the spare arrays, in stable order.
template <class Key, class Value, class Order>
void sort_into_spares(const DoubleBuffer<Key>& keys, const DoubleBuffer<Value>& values, std::int64_t begin,
                      std::int64_t end, Order order) {
  std::vector<std::int64_t> sources(static_cast<std::size_t>(end - begin));
  std::iota(sources.begin(), sources.end(), begin);
  std::stable_sort(sources.begin(), sources.end(),
                   [&](std::int64_t a, std::int64_t b) { return order(keys.current[a], keys.current[b]); });
  for (std::int64_t target = begin; const std::int64_t source : sources) {
    keys.spare[target] = keys.current[source];
    values.spare[target] = values.current[source];
    ++target;
  }
}

}  // namespace

template <class Key>
std::size_t SegmentedSort<Key>::scratch_bytes() const {
  return 0;
}

template <class Key>
void SegmentedSort<Key>::run(Launcher& launcher, void* /*scratch*/) {
  launcher.enqueue([&] {
    for (int i = 0; i < segments; ++i)
      sort_into_spares(keys, values, is_one_run ? 0 : begins[i], is_one_run ? count : ends[i],
                       std::greater{});
    std::swap(keys.current, keys.spare);
    std::swap(values.current, values.spare);
  });
}

template <class Value>
std::size_t PairSort<Value>::scratch_bytes() const {
  return 0;
}

template <class Value>
void PairSort<Value>::run(Launcher& launcher, void* /*scratch*/) {
  launcher.enqueue([&] {
    const std::uint64_t mask = (std::uint64_t{1} << key_bits) - 1;
    sort_into_spares(keys, values, 0, count,
                     [&](std::uint32_t a, std::uint32_t b) { return (a & mask) < (b & mask); });
    std::swap(keys.current, keys.spare);
    std::swap(values.current, values.spare);
  });
}

template struct PairSort<std::uint8_t>;
template struct PairSort<std::uint16_t>;
template struct PairSort<std::uint32_t>;
template struct PairSort<std::uint64_t>;
template struct SegmentedSort<std::uint8_t>;
template struct SegmentedSort<std::uint16_t>;
template struct SegmentedSort<std::uint32_t>;
template struct SegmentedSort<std::uint64_t>;

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
