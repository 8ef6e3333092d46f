// The rows that a kernel selects from, and where their winners go. Rows are those of a matrix or the
// segments of an array, so top-k and segmented top-k run the same kernels.
#pragma once

#include <cstdint>

#include "kernels/common/index_array.h"
#include "kernels/common/ordered_key.h"
#include "kernels/simt/vector.h"
#include "kernels/topk/parts/entry.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {

/// Two arrays of [rows, k]. The values are null if nobody wants them.
struct Winners {
  void* values = nullptr;
  IndexOutput indices{};
};

/// One row: `head` elements, then `vectors` aligned vectors, then a tail.
template <class BitsType, class IndexType = std::uint32_t>
struct Row {
  using Bits = BitsType;
  using Index = IndexType;
  using Key = KeyOf<Bits>;
  using Entry = selection::Entry<Key, Index>;
  static constexpr unsigned kPerVector = simt::kPerVector<Bits>;

  const Bits* data;
  Index length;
  Index head;
  Index vectors;
  Index k;  ///< The number of winners: the caller's k, or the length if that is less.
  std::int64_t first_slot;
  KeyCodec codec;
  Winners winners;

  [[nodiscard]] SIMT_DEVICE Entry at(Index column) const { return {codec.encode(data[column]), column}; }
  [[nodiscard]] SIMT_DEVICE Index column_of(Index vector) const { return head + vector * kPerVector; }
  [[nodiscard]] SIMT_DEVICE simt::Vector<Bits> load(Index vector) const {
    return simt::load_vector(data + column_of(vector));
  }

  /// The elements of the head and the tail, which are fewer than a warp's lanes.
  [[nodiscard]] SIMT_DEVICE unsigned edges() const {
    return static_cast<unsigned>(length - vectors * kPerVector);
  }
  [[nodiscard]] SIMT_DEVICE Index column_of_edge(unsigned edge) const {
    return edge + (edge < head ? 0 : vectors * kPerVector);
  }

  SIMT_DEVICE void write(Index rank, Bits value, Index column) const {
    const std::int64_t slot = first_slot + static_cast<std::int64_t>(rank);
    if (winners.values != nullptr) static_cast<Bits*>(winners.values)[slot] = value;
    winners.indices.store(slot, static_cast<std::int64_t>(column));
  }

  /// Only a zero or a NaN has to be read again to get its bits back.
  [[nodiscard]] SIMT_DEVICE Bits bits_of(const Entry& entry) const {
    Bits bits = codec.decode<Bits>(entry.key);
    if (codec.is_shared(entry.key)) bits = data[entry.index];
    return bits;
  }

  SIMT_DEVICE void write(Index rank, const Entry& entry) const {
    write(rank, winners.values != nullptr ? bits_of(entry) : Bits{0}, entry.index);
  }

  /// Thread `member` of `team` takes its share of marking the slots that a short row leaves.
  SIMT_DEVICE void fill_spare_slots(std::int64_t slots, unsigned member, unsigned team) const {
    for (auto rank = static_cast<std::int64_t>(k) + member; rank < slots; rank += team) {
      if (winners.values != nullptr) static_cast<Bits*>(winners.values)[first_slot + rank] = 0;
      winners.indices.store(first_slot + rank, -1);
    }
  }
};

/// Segment i is [begins[i * stride], ends[i * stride]) of an array of `size` elements.
struct Segments {
  const std::int64_t* begins = nullptr;
  const std::int64_t* ends = nullptr;
  std::int64_t stride = 1;
  std::int64_t size = 0;

  struct Extent {
    std::int64_t begin;
    std::int64_t length;
    bool valid;
  };

  /// A segment with bad offsets reads as empty.
  [[nodiscard]] SIMT_DEVICE Extent at(std::int64_t segment) const {
    return between(begins[segment * stride], ends[segment * stride]);
  }
  [[nodiscard]] SIMT_DEVICE Extent between(std::int64_t begin, std::int64_t end) const {
    if (begin < 0 || end < begin || end > size) return {0, 0, false};
    return {begin, end - begin, true};
  }
};

struct Rows {
  const void* data = nullptr;
  int element_bytes = 0;
  KeyCodec codec{};
  std::int64_t count = 0;    ///< With a list, an estimate of its size that only shapes the grid.
  std::int64_t longest = 0;  ///< The length of a matrix's rows, or a bound on a segment's.
  std::int64_t stride = 0;
  bool segmented = false;
  Segments segments{};
  /// Whether a matrix may come with `lengths` or `ks`, which a rehearsal cannot tell from the pointers.
  bool ragged = false;
  const std::int32_t* lengths = nullptr;
  const std::int32_t* ks = nullptr;
  /// If not null, the only rows to work on, as an earlier kernel listed them.
  const std::uint32_t* list = nullptr;
  int list_step = 1;
  const std::uint32_t* list_size = nullptr;
  std::int64_t k = 0;
  bool sorted = false;
  Winners winners{};

  [[nodiscard]] SIMT_DEVICE std::int64_t size() const { return list == nullptr ? count : *list_size; }
  [[nodiscard]] SIMT_DEVICE std::int64_t id_at(std::int64_t position) const {
    return list == nullptr ? position : list[position * list_step];
  }

  template <class Bits, class Index = std::uint32_t>
  [[nodiscard]] SIMT_DEVICE Row<Bits, Index> at(std::int64_t position) const {
    Row<Bits, Index> row = with_id<Bits, Index>(id_at(position));
    row.data = simt::kept(row.data);
    return row;
  }

  /// What device memory says of a row, unchecked: a segment's begin and end, or a row's length and k.
  struct Bounds {
    std::int64_t first;
    std::int64_t second;
  };

  [[nodiscard]] SIMT_DEVICE Bounds bounds_of(std::int64_t id) const {
    if (segmented) return {segments.begins[id * segments.stride], segments.ends[id * segments.stride]};
    if (!ragged) return {};
    return {lengths != nullptr ? lengths[id] : longest, ks != nullptr ? ks[id] : k};
  }

  template <class Bits, class Index = std::uint32_t>
  [[nodiscard]] SIMT_DEVICE Row<Bits, Index> with_id(std::int64_t id) const {
    return with_bounds<Bits, Index>(id, bounds_of(id));
  }

  template <class Bits, class Index = std::uint32_t>
  [[nodiscard]] SIMT_DEVICE Row<Bits, Index> with_bounds(std::int64_t id, const Bounds& bounds) const {
    Segments::Extent extent{id * stride, longest, true};
    std::int64_t wanted = k;
    if (segmented) {
      extent = segments.between(bounds.first, bounds.second);
    } else if (ragged) {
      extent.length = clamp_to<std::int64_t>(bounds.first, 0, longest);
      wanted = clamp_to<std::int64_t>(bounds.second, 0, k);
    }
    const Bits* first = static_cast<const Bits*>(data) + extent.begin;
    const auto length = static_cast<Index>(extent.length);
    const Index head = min_of<Index>(simt::elements_to_boundary(first), length);
    return {.data = first,
            .length = length,
            .head = head,
            .vectors = (length - head) / simt::kPerVector<Bits>,
            .k = static_cast<Index>(min_of(wanted, extent.length)),
            .first_slot = id * k,
            .codec = codec,
            .winners = winners};
  }

  [[nodiscard]] std::int64_t most_winners() const { return min_of(k, longest); }
  [[nodiscard]] std::int64_t most_vectors() const { return longest * element_bytes / simt::kVectorBytes; }

  /// The grid for kernels that loop over the rows, `rows_per_block` at a time. The number of listed
  /// segments is not known on the host and idle blocks cost time, so their grid is no more than a device can
  /// hold.
  [[nodiscard]] std::int64_t blocks(const simt::Device& device, unsigned threads,
                                    std::int64_t rows_per_block = 1) const {
    const std::int64_t most = device.multiprocessors * min_of(2048 / threads, 32);
    return min_of(ceil_div(count, rows_per_block), segmented ? most : simt::kMaxGridSize);
  }
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
