// `cells`: each block builds a cell map of the table in shared memory and then stays for many tiles of
// queries. A query takes about three reads of shared memory whatever the table's size, so it wins wherever
// the table fits and the queries are many.
#include "kernels/searchsorted/cell_map.h"
#include "kernels/searchsorted/query_tile.h"
#include "kernels/simt/collectives.h"

namespace lockstep::inline LOCKSTEP_TARGET::search {
namespace {

constexpr std::int64_t kMaxEntries = 65535;
constexpr std::int64_t kMostCellsPerEntry = 8;
constexpr unsigned kShortestFirstStep = 2;
constexpr unsigned kLongestStep = 8;
/// Copies of the highest key after the table, as far as a query's steps can lead.
constexpr unsigned kPadding = 2 * kLongestStep;

template <class Bits, unsigned Threads>
struct CellsKernel {
  using Key = KeyOf<Bits>;
  using Tile = QueryTile<Bits, Threads, 32 / sizeof(Key)>;
  static constexpr unsigned kMaxThreads = Threads;
  static constexpr unsigned kMinBlocks = 1024 / Threads;
  static constexpr std::size_t kFixedBytes = kZones * sizeof(Zone) + simt::kWarpSize * sizeof(std::uint32_t);

  Search search;
  CellDensity density;
  std::int64_t parts;
  unsigned first_step;  ///< Twice as many entries seldom share a cell.

  SIMT_DEVICE static Zone* zones() { return simt::shared_memory<Zone>(); }
  SIMT_DEVICE static Key* keys() { return simt::shared_memory<Key>(kFixedBytes); }
  /// The first entry of each cell, and then the table's size.
  [[nodiscard]] SIMT_DEVICE std::uint16_t* starts() const {
    return reinterpret_cast<std::uint16_t*>(keys() + search.table_size + kPadding);
  }

  SIMT_DEVICE void run() const {
    const auto size = static_cast<std::uint32_t>(search.size());
    const auto key_at = [](std::uint32_t i) { return keys()[i]; };
    for (std::int64_t task = simt::block_index(); task < search.table_count * parts;
         task += simt::grid_size()) {
      const std::int64_t table = task / parts;
      const std::int64_t end = (table + 1) * search.queries_per_table;
      const std::int64_t begin = table * search.queries_per_table;
      // Stores that straddle cache lines are slow, so the tiles start at one.
      const std::int64_t aligned = min_of(begin + search.positions_to_line(begin), end);
      std::int64_t first = aligned + task % parts * Tile::kSize;
      Tile tile(search, first, end);

      for (std::uint32_t i = simt::thread_index(); i < size; i += Threads)
        keys()[i] = search.entry<Bits>(table * search.table_size + i);
      if (simt::thread_index() < kPadding) keys()[size + simt::thread_index()] = kAllOnes<Key>;
      simt::sync_block();
      const KeyRange<Key> range(key_at, size);
      build_zones(range, key_at, size);
      build_starts(range, size);

      const auto count = [&](const auto& probes, auto& counts) { count_entries(range, probes, counts); };
      if (task % parts == 0 && begin + simt::thread_index() < aligned)
        QueryTile<Bits, Threads, 1>(search, begin, aligned).answer(search, count);
      while (first < end) {
        first += parts * Tile::kSize;
        const Tile next(search, first, end);  // In flight while this tile is searched.
        simt::start_loads();
        tile.answer(search, count);
        tile = next;
      }
      simt::sync_block();
    }
  }

  /// Every query takes the same few steps from the start of its cell, so a thread's searches overlap. They
  /// need not stop at the cell's end, since later entries are larger. One that passes them all starts again.
  template <unsigned Count>
  SIMT_DEVICE void count_entries(const KeyRange<Key>& range, const Key (&probes)[Count],
                                 std::uint32_t (&counts)[Count]) const {
    constexpr unsigned kBytes = sizeof(Key);
    std::uint32_t firsts[Count];
    std::uint32_t offsets[Count];
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i)
      offsets[i] = firsts[i] = starts()[range.cell_of(zones(), probes[i])] * kBytes;
    SIMT_UNROLL
    for (unsigned step = kLongestStep; step > 0; step /= 2) {
      if (step > kShortestFirstStep && step > first_step) continue;
      SIMT_UNROLL
      for (unsigned i = 0; i < Count; ++i) {
        if (simt::shared_memory<Key>(offsets[i])[kFixedBytes / kBytes + step - 1] <= probes[i])
          offsets[i] += step * kBytes;
      }
    }
    const std::uint32_t reach = (2 * first_step - 1) * kBytes;
    std::uint32_t furthest = 0;
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      furthest = max_of(furthest, offsets[i] - firsts[i]);
      counts[i] = offsets[i] / kBytes;
    }
    if (furthest < reach) return;
    SIMT_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (offsets[i] - firsts[i] < reach) continue;
      counts[i] = search_cell(probes[i], firsts[i] / kBytes, starts()[range.cell_of(zones(), probes[i]) + 1],
                              [](std::uint32_t j) { return keys()[j]; });
    }
  }

  template <class KeyAt>
  SIMT_DEVICE void build_zones(const KeyRange<Key>& range, KeyAt key_at, std::uint32_t size) const {
    for (unsigned zone = simt::thread_index(); zone < kZones; zone += Threads) {
      zones()[zone].first_cell = density.first_cell(zone, range.entries_before(zone, key_at, size));
    }
    simt::sync_block();
    for (unsigned zone = simt::thread_index(); zone < kZones; zone += Threads) {
      const std::uint32_t end = zone + 1 < kZones ? zones()[zone + 1].first_cell : density.cell_count(size);
      zones()[zone].cells = end - zones()[zone].first_cell;
    }
  }

  /// Entry i starts every cell after its predecessor's, up to its own.
  SIMT_DEVICE void build_starts(const KeyRange<Key>& range, std::uint32_t size) const {
    std::uint32_t descents = 0;
    for (std::uint32_t i = simt::thread_index() + 1; i < size; i += Threads)
      descents |= keys()[i - 1] > keys()[i] ? 1 : 0;
    // In an unsorted table those ranges would overlap. All its cells start at 0 instead.
    if (simt::block_max(descents, simt::shared_memory<std::uint32_t>(kZones * sizeof(Zone))) != 0) {
      simt::mark<"searchsorted.unsorted_table">();
      for (std::uint32_t cell = simt::thread_index(); cell <= density.cell_count(size); cell += Threads)
        starts()[cell] = 0;
    } else {
      for (std::uint32_t first = simt::warp_index() * simt::kWarpSize; first <= size; first += Threads) {
        const std::uint32_t i = first + simt::lane_index();
        const std::uint32_t begin = i == 0 || i > size ? 0 : range.cell_of(zones(), keys()[i - 1]) + 1;
        const std::uint32_t last = i < size ? range.cell_of(zones(), keys()[i]) : density.cell_count(size);
        fill_cells(begin, i > size ? 0 : last + 1, i);
      }
    }
    simt::sync_block();
  }

  /// Each lane fills a short range itself, and the warp shares the long ones.
  SIMT_DEVICE void fill_cells(std::uint32_t begin, std::uint32_t end, std::uint32_t entry) const {
    const bool is_long = end - begin > simt::kWarpSize;
    for (std::uint32_t cell = begin; cell < end && !is_long; ++cell)
      starts()[cell] = static_cast<std::uint16_t>(entry);
    for (unsigned lanes = simt::ballot(is_long); lanes != 0; lanes &= lanes - 1) {
      const unsigned owner = simt::lowest_bit(lanes);
      const std::uint32_t owners_end = simt::shuffle(end, owner);
      for (std::uint32_t cell = simt::shuffle(begin, owner) + simt::lane_index(); cell < owners_end;
           cell += simt::kWarpSize) {
        starts()[cell] = static_cast<std::uint16_t>(entry - simt::lane_index() + owner);
      }
    }
  }
};

template <class Bits, unsigned Threads>
Status launch(const Search& search, Execution& execution) {
  using Kernel = CellsKernel<Bits, Threads>;
  const simt::Device& device = execution.device();
  const auto bytes_with = [&](CellDensity density) {
    const std::size_t cells = density.cell_count(static_cast<std::uint32_t>(search.table_size));
    return Kernel::kFixedBytes +
           static_cast<std::size_t>(search.table_size + kPadding) * sizeof(KeyOf<Bits>) +
           (cells + 1) * sizeof(std::uint16_t);
  };
  // Leaving some of the memory to the L1 cache keeps enough loads in flight, unless cells are scarce.
  const auto room = static_cast<std::int64_t>(device.max_shared_bytes / Kernel::kMinBlocks);
  const auto least = static_cast<std::int64_t>(bytes_with({0}));
  if (least > room) return unsupported("cells needs the table to fit in shared memory");
  const std::int64_t cells =
      min_of((room - least) / 2, max_of((room * 2 / 3 - least) / 2, search.table_size * 3 / 4));
  const auto density = CellDensity::at_most(cells, search.table_size, kMostCellsPerEntry);
  const unsigned first_step =
      power_of_two_within(ceil_div<std::int64_t>(3 << CellDensity::kFractionBits, max_of(density.scaled, 1)),
                          kShortestFirstStep, kLongestStep);

  const std::int64_t parts = blocks_per_table(search, Kernel::Tile::kSize, Kernel::kMinBlocks, device);
  execution.launch({min_of(search.table_count * parts, simt::kMaxGridSize), Threads, bytes_with(density)},
                   Kernel{search, density, parts, first_step});
  return {};
}

}  // namespace

Status cells(const Search& search, Execution& execution) {
  if (search.table_size > kMaxEntries) return unsupported("cells needs the table to fit in shared memory");
  return with_unsigned(search.element_bytes, [&]<class Bits>(Bits) {
    // Small blocks suit few queries a table. One large block a multiprocessor builds the map only once.
    const bool few_queries = search.queries_per_table <= 16384 && search.table_size <= 512;
    if (few_queries && launch<Bits, 256>(search, execution).ok()) return Status{};
    return launch<Bits, 1024>(search, execution);
  });
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::search
