// `radix`: a radix sort of every row across the whole device, a byte of the key a pass. The first pass reads
// the input and the last writes the winners. It wins where rows are long and k is a large part of them.
#include "kernels/common/stable_split.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/parts/stored_entries.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kDigitBits = 8;
constexpr unsigned kDigits = 1U << kDigitBits;

template <class Bits>
struct PassOverRow {
  Row<Bits> row;
  std::int64_t length;
  bool is_first;
  bool is_last;
  StoredEntries<Bits> source;
  StoredEntries<Bits> target;
  std::int64_t first;  ///< The row's place in both.
  std::int64_t slots;
  unsigned tiles;

  template <class Use>
  SIMT_DEVICE void read_keys(Use use) const {
    if (is_first) {
      use(row.data, [&](Bits bits) { return static_cast<Bits>(row.codec.encode(bits) >> kKeyShift<Bits>); });
    } else {
      use(source.keys + first, [](Bits key) { return key; });
    }
  }

  template <class Use>
  SIMT_DEVICE void read_values(Use use) const {
    if (is_first) {
      use([](std::int64_t i) { return static_cast<std::uint32_t>(i); });
    } else {
      use([columns = source.columns + first](std::int64_t i) { return columns[i]; });
    }
  }

  template <class Use>
  SIMT_DEVICE void write(Use use) const {
    if (is_last) {
      if (row.k < slots)
        row.fill_spare_slots(slots, simt::block_index() % tiles * simt::block_size() + simt::thread_index(),
                             tiles * simt::block_size());
      use([&](std::uint64_t place, Bits key, std::uint32_t column) {
        const auto rank = static_cast<std::uint32_t>(place);
        if (rank < row.k)
          row.write(rank, {static_cast<KeyOf<Bits>>(KeyOf<Bits>{key} << kKeyShift<Bits>), column});
      });
    } else {
      use([own = target.from(first)](std::uint64_t place, Bits key, std::uint32_t column) {
        own.keys[static_cast<std::uint32_t>(place)] = key;
        own.columns[static_cast<std::uint32_t>(place)] = column;
      });
    }
  }
};

template <class Bits>
struct Pass {
  using Key = Bits;
  using Value = std::uint32_t;
  Rows rows;
  StoredEntries<Bits> source;
  StoredEntries<Bits> target;
  unsigned tiles_per_row;
  unsigned shift;

  SIMT_DEVICE static Key last_key() { return 0; }
  /// Inverted, since the highest key comes first.
  [[nodiscard]] SIMT_DEVICE unsigned digit_of(Key key) const {
    return ~static_cast<unsigned>(key >> shift) % kDigits;
  }

  [[nodiscard]] SIMT_DEVICE PassOverRow<Bits> row(unsigned index) const {
    const Row<Bits> own = rows.at<Bits>(index);
    return {own,          own.length, shift == 0,           shift + kDigitBits == 8 * sizeof(Bits),
            source,       target,     index * rows.longest, rows.k,
            tiles_per_row};
  }
};

template <class Bits>
void sort_by_bytes(const Rows& rows, Execution& execution) {
  const std::int64_t count = rows.count * rows.longest;
  const auto tiling = split::Tiling::of<Pass<Bits>>(rows.count, rows.longest, kDigits, execution);
  // The passes between the first and the last go back and forth between two copies.
  Pass<Bits> pass{rows, StoredEntries<Bits>::in_scratch(sizeof(Bits) > 2 ? count : 0, execution),
                  StoredEntries<Bits>::in_scratch(sizeof(Bits) > 1 ? count : 0, execution),
                  tiling.tiles_per_row.value(), 0};
  for (; pass.shift < 8 * sizeof(Bits); pass.shift += kDigitBits) {
    split::find_places(tiling, pass, execution);
    split::move_pairs(tiling, pass, execution);
    std::swap(pass.source, pass.target);
  }
}

}  // namespace

Status radix(const Rows& rows, Execution& execution) {
  if (const Status status = check_narrow(rows); !status.ok()) return status;
  if (rows.count * ceil_div<std::int64_t>(rows.longest, kDigits) > simt::kMaxGridSize / 8)
    return unsupported("radix takes up to 2^28 rows, and 2^36 elements");
  if (has_many_short_rows(rows, execution.device()))
    return unsupported("radix takes rows of under 512 elements only up to 10 a multiprocessor");
  with_unsigned(rows.element_bytes, [&]<class Bits>(Bits) { sort_by_bytes<Bits>(rows, execution); });
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
