// `cluster`: one launch for the float scores of a model that is decoding, where rows are too few to hide any
// latency. Each row has a cluster of blocks, which reads the row's length and splits the row evenly; a short
// row is left to the first block. The blocks count their scores in the same bins, add up their histograms to
// find the bin of the k-th score, and write the winners before it. The first block ranks those inside it.
//
// A block with many more scores than k first finds the best of each group of neighbours, and keeps only its k
// best groups, as `maxima` does. Nothing rests on a guess, so the data's order costs no time.
//
// Two cases have shorter kernels: k = 1, and unsorted winners of a short row of 16-bit floats.
#include "kernels/topk/algorithms.h"
#include "kernels/topk/cluster/best.h"
#include "kernels/topk/cluster/halves.h"
#include "kernels/topk/cluster/ranking.h"
#include "kernels/topk/cluster/share.h"
#include "kernels/topk/parts/output.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

using namespace clustered;

/// A bin of up to this many scores is not split further by the whole crew.
constexpr unsigned kSlack = kThreads;
/// Shared memory for the groups' best scores. More would take it from the cache that loads land in.
constexpr std::int64_t kMaxBestBytes = 131072;
/// The same for each of two blocks on a multiprocessor. With all that fits, long rows take a fifth longer.
constexpr std::int64_t kMaxPairedBestBytes = 49152;
constexpr std::int64_t kMaxLoneBytes = 262144;
/// The elements that one block selects from in about the time that `binned` takes to start.
constexpr std::int64_t kMaxUnevenShare = 131072;
/// What CUDA adds to each block's shared memory.
constexpr std::int64_t kSystemSharedBytes = 1024;

template <FloatFormat Format>
constexpr KeyCodec kCodec{kDType<Format>, true};

/// The vectors that a thread holds. Five are one for each of 2048 winners, and the slack. A block that has
/// its multiprocessor to itself has the registers for 16,384 float32.
template <class Bits, Reach Most>
constexpr unsigned kSlots = sizeof(Bits) == 4 && Most == Reach::Clusters ? 8 : 5;

template <FloatFormat Format, Reach Most>
struct ClusterKernel {
  using Bits = BitsOf<Format>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = Most == Reach::Clusters ? 1 : 2;
  static constexpr bool kWaitsItself = true;
  static constexpr unsigned kPerVector = simt::kPerVector<Bits>;
  using Source = StretchScores<Bits, kSlots<Bits, Most>>;

  Rows rows;
  DeviceStatus* status;
  Sharing sharing;
  Prefetch prefetch;
  unsigned list_bytes;

  /// Two lists follow the workbench. The first holds the chosen groups, and later a cluster's finalists. The
  /// second holds the groups' best scores, and later the placed scores.
  template <class T>
  [[nodiscard]] SIMT_DEVICE T* list(unsigned number) const {
    return simt::shared_memory<T>(sizeof(Workbench) + number * list_bytes);
  }

  SIMT_DEVICE void run() const {
    const auto position = sharing.members.divide(simt::block_index());
    const unsigned id = Most == Reach::Clusters ? position.quotient : simt::block_index();
    const unsigned member = Most == Reach::Clusters ? position.remainder : 0;
    const bool largest = rows.codec.is_ascending();
    prefetch.start<Bits>(rows, id, member);

    Share<Bits> share;
    Singles<Bits> singles;
    Source source;
    typename ValueBins<Format>::Ends ends{};
    Row<Bits> row = open_row<Bits>(rows, id, [&](const Row<Bits>& opened, auto when_ready) {
      share = sharing.share_of<Most>(opened, member);
      singles = Singles<Bits>(opened, share.crew);
      const bool holds_scores = !share.is_idle && !share.chooses_groups;
      source = {};
      source.choose(
          {simt::kept(share.own.data), holds_scores ? share.own.vectors : 0, share.own.first_index, {}});
      when_ready([&] {
        singles.load_if(holds_scores);
        simt::start_loads();
        source.load();
        ends = ValueBins<Format>::ends_of(singles.sample(), largest, share.wants_few);
      });
    });
    constexpr KeyCodec kKnown = kCodec<Format>;
    row.codec = rows.codec.same_way(kKnown);

    // Long jumps are slow, so all that short rows seldom need shares one.
    if (share.is_idle | share.chooses_groups | (row.k < rows.k)) {
      if (member == 0) fill_short_row(rows, id, row, status);
      if (share.is_idle) return;
      if (share.chooses_groups) {
        singles.load_if(true);
        const Stretch<Bits> bests = bests_of_groups(share, largest);
        source = {};  // Its registers are then free for the loads above.
        source.choose(bests);
        source.load();
        ends = ValueBins<Format>::ends_of(singles.sample(), largest, share.wants_few);
      }
    }
    clear_histogram();
    const ValueBins<Format> bins(ends, largest, share.wants_few);
    share.own.extra = singles.edge();
    if (!share.chooses_groups) source.add(share.own.extra);
    write_winners(row, share.crew, bins, place_winners(row, share, source, bins));
  }

  /// Groups and scores go through one copy of the code.
  [[nodiscard]] SIMT_DEVICE Boundary place_winners(const Row<Bits>& row, const Share<Bits>& share,
                                                   Source& source, const ValueBins<Format>& bins) const {
    bool chooses_groups = share.chooses_groups;
    Crew choosers = chooses_groups && share.chooses_alone ? Crew::alone() : share.crew;
    SIMT_NO_UNROLL
    while (true) {
      const Boundary boundary =
          place_best(source, bins, row.k, kSlack >> (chooses_groups ? share.group_bits : 0), row.codec,
                     choosers, list<Score>(chooses_groups ? 0 : 1));
      if (!chooses_groups) return boundary;
      choosers.sync();
      source.choose(share.own, {list<Score>(0), boundary.own.end, share.group_bits, share.first_group});
      source.load();
      chooses_groups = false;
      choosers = share.crew;
      clear_histogram();
      simt::sync_block();
    }
  }

  [[nodiscard]] SIMT_DEVICE Stretch<Bits> bests_of_groups(const Share<Bits>& share, bool largest) const {
    simt::mark<"topk.cluster_chooses_groups">();
    Bits* bests = list<Bits>(1);
    if (largest) {
      write_group_bests<Format, true>(share.own, share.group_bits, bests);
    } else {
      write_group_bests<Format, false>(share.own, share.group_bits, bests);
    }
    simt::sync_block();
    const unsigned count = (share.own.vectors + (1U << share.group_bits) - 1) >> share.group_bits;
    const unsigned extra = count / kPerVector * kPerVector + simt::thread_index();
    Stretch<Bits> stretch{bests, count / kPerVector, share.first_group,
                          score_if(extra < count, bests, extra)};
    stretch.extra.entries[0].index += share.first_group;
    return stretch;
  }

  SIMT_DEVICE void write_winners(const Row<Bits>& row, const Crew& crew, const ValueBins<Format>& bins,
                                 const Boundary& boundary) const {
    const Output<Bits> output(row);
    const Score* placed = list<Score>(1);
    const unsigned settled = rows.sorted ? 0 : boundary.crew.begin;
    ScoreList finalists{placed + settled, boundary.crew.end - settled};
    const bool gathers = crew.members > 1 && finalists.count > 0;
    if (gathers) {
      simt::mark<"topk.cluster_of_blocks">();
      if (simt::thread_index() == 0) Workbench::get().finalist_count = 0;
      sync_cluster();
      if (crew.member == 0)
        gather_finalists({rows.sorted ? 0 : boundary.peer.begin, boundary.peer.end}, crew);
      finalists.scores = list<Score>(0);
    }
    if (crew.members > 1) simt::arrive_in_cluster();
    if (!gathers || crew.member == 0) simt::sync_block();

    const auto emit = [&](unsigned rank, const auto& winner) {
      if (settled + rank < row.k) write(output, settled + rank, winner);
    };
    const bool are_few = finalists.count <= kMaxPairwise;
    if (crew.member == 0 && are_few && finalists.count > 0) rank_pairwise(finalists, row.codec, emit);
    if (!rows.sorted) {
      // From the last thread down, since the first ones are busy ranking.
      SIMT_NO_UNROLL
      for (unsigned i = kThreads - 1 - simt::thread_index(); i < boundary.own.begin; i += kThreads)
        write(output, boundary.earlier_winners + i, placed[i]);
    }
    if (crew.members > 1) simt::wait_for_cluster();
    if (crew.member == 0 && !are_few) [[unlikely]] {
      if (rows.sorted && crew.members == 1 && boundary.is_by_value) {
        if (rank_within_bins(placed, bins, 0, boundary, true, row.codec, list<Ranked>(0), emit)) return;
        simt::sync_block();
      }
      const unsigned home = crew.members > 1 ? 0 : 1;  // The list that the finalists are in.
      rank_by_bins<Bits>(finalists, row.k - settled, rows.sorted, row.codec, list<Score>(1 - home),
                         list<Ranked>(home), emit);
    }
  }

  SIMT_DEVICE static void write(const Output<Bits>& output, unsigned rank, const Score& score) {
    output.write(rank, static_cast<Bits>(score.bits >> kKeyShift<Bits>), score.index);
  }
  SIMT_DEVICE static void write(const Output<Bits>& output, unsigned rank, const Ranked& entry) {
    output.write(rank, entry);
  }

  /// The warps that have the same peer share the copying.
  SIMT_DEVICE void gather_finalists(const Span& span, const Crew& crew) const {
    const Score* source = simt::in_cluster_member(list<Score>(1), crew.peer);
    const unsigned turn = sharing.members.divide(simt::warp_index()).quotient;
    const unsigned turns = sharing.members.divide(kWarps - 1 - crew.peer).quotient + 1;
    SIMT_NO_UNROLL
    for (unsigned first = span.begin + turn * simt::kWarpSize; first < span.end;
         first += turns * simt::kWarpSize) {
      const unsigned count = min_of(span.end - first, simt::kWarpSize);
      const Score score = source[first + min_of(simt::lane_index(), count - 1)];
      const unsigned place = simt::warp_reserve(&Workbench::get().finalist_count, count) + simt::lane_index();
      if (simt::lane_index() < count) list<Score>(0)[place] = score;
    }
  }
};

/// As many blocks as have enough to read, while every row's cluster still runs at once.
unsigned members_for(const Rows& rows, std::int64_t longest, const SelectionTuning& tuning,
                     const simt::Device& device) {
  if (longest <= tuning.max_lone_length) return 1;
  auto members = static_cast<unsigned>(
      clamp_to<std::int64_t>(longest / tuning.min_member_length, 1, simt::kMaxClusterSize));
  while (members > 1 && device.resident_clusters[members] < rows.count) --members;
  return members;
}

template <FloatFormat Format, bool Largest>
void find_best(const Rows& rows, DeviceStatus* status, unsigned members, const SelectionTuning& tuning,
               Execution& execution) {
  using Kernel = BestKernel<Format, Largest>;
  execution.launch(
      {.blocks = rows.count * members,
       .threads = kThreads,
       .shared_bytes = sizeof(typename Kernel::Memory),
       .cluster_size = members,
       .starts_early = true},
      Kernel{rows, status, Divisor<std::uint32_t>(members), static_cast<unsigned>(tuning.max_lone_length)});
}

/// Returns false, with nothing launched, unless a block can hold a whole row.
template <FloatFormat Format>
bool try_halves(const Rows& rows, std::int64_t longest, DeviceStatus* status, Execution& execution,
                std::uint32_t longest_taken) {
  using Kernel = HalvesKernel<Format>;
  using Keys = HeldKeys<Format>;
  // A segment that fills the block and does not start at a vector is rare, and only slower.
  const bool is_aligned = rows.segmented || rows.stride % Keys::kPerVector == 0;
  const std::int64_t needed =
      ceil_div<std::int64_t>(longest + (is_aligned ? 0 : Keys::kPerVector), Keys::kKeys);
  // Two of the smaller blocks share a multiprocessor.
  const bool is_small = needed <= kThreads || rows.count > execution.device().multiprocessors;
  const unsigned threads = is_small ? kThreads : Kernel::kMaxThreads;
  if (rows.sorted || needed > threads) return false;
  execution.launch({.blocks = rows.count,
                    .threads = threads,
                    .shared_bytes = Kernel::shared_bytes(rows.most_winners()),
                    .starts_early = Kernel::kWaitsItself},
                   Kernel{rows, status, Prefetch(rows, 1, execution.device()), longest_taken});
  return true;
}

template <FloatFormat Format>
Status launch(const Rows& rows, std::int64_t longest, DeviceStatus* status, const SelectionTuning& tuning,
              Execution& execution, std::uint32_t longest_taken) {
  constexpr std::int64_t kBytes = sizeof(BitsOf<Format>);
  const simt::Device& device = execution.device();
  // One block is then much slower than the algorithms that share a row out, which `auto` goes on to.
  if (device.resident_clusters[2] == 0 && longest * kBytes > kMaxLoneBytes &&
      4 * rows.count < device.multiprocessors)
    return unsupported("before sm_90, cluster takes a few rows only up to 256 KiB each");
  const unsigned members = members_for(rows, longest, tuning, device);
  // The host cannot see whether one segment holds most of the array, and would leave the device idle.
  const auto blocks = clamp_to<std::int64_t>(device.multiprocessors / rows.count, 1, simt::kMaxClusterSize);
  if (rows.segmented && longest > 2 * rows.longest / rows.count && longest > kMaxUnevenShare * blocks)
    return unsupported("cluster takes long segments only if `longest` is at most twice their mean length");
  if (rows.k == 1 && longest_taken == kAllOnes<std::uint32_t>) {
    (rows.codec.is_ascending() ? find_best<Format, true> : find_best<Format, false>)(rows, status, members,
                                                                                     tuning, execution);
    return {};
  }
  if constexpr (kBytes == 2) {
    if (members == 1 && try_halves<Format>(rows, longest, status, execution, longest_taken)) return {};
  }
  const std::int64_t list_bytes = round_up<std::int64_t>(
      sort_room(rows.most_winners() + kSlack + 16) * std::int64_t{sizeof(Score)}, sizeof(Packed));
  const std::int64_t room =
      static_cast<std::int64_t>(device.max_shared_bytes - sizeof(Workbench)) - list_bytes;
  if (list_bytes > room) return unsupported("cluster needs room for about 2k entries in shared memory");

  const auto start = [&]<Reach Most>(std::int64_t wanted_best_bytes) {
    using Kernel = ClusterKernel<Format, Most>;
    const std::int64_t best_bytes = max_of(wanted_best_bytes, list_bytes);
    const Sharing sharing{Divisor<std::uint32_t>(members), static_cast<unsigned>(tuning.max_lone_length),
                          static_cast<unsigned>(tuning.max_surplus),
                          static_cast<unsigned>(best_bytes / kBytes), longest_taken};
    execution.launch(
        {.blocks = rows.count * members,
         .threads = kThreads,
         .shared_bytes = sizeof(Workbench) + static_cast<std::size_t>(list_bytes + best_bytes),
         .cluster_size = members,
         .starts_early = Kernel::kWaitsItself},
        Kernel{rows, status, sharing, Prefetch(rows, members, device), static_cast<unsigned>(list_bytes)});
  };
  const std::int64_t share = longest * kBytes / simt::kVectorBytes / members + 64;
  const std::int64_t best_bytes = min_of(min_of(share * kBytes, kMaxBestBytes), room);
  const bool has_many_rows = rows.count > device.multiprocessors;
  const std::int64_t slots = ceil_div<std::int64_t>(longest * kBytes, kThreads * simt::kVectorBytes);
  const bool needs_more_registers =
      is_within(slots, kSlots<BitsOf<Format>, Reach::Scores> + 1, kSlots<BitsOf<Format>, Reach::Clusters>);
  if (members == 1 && longest <= tuning.max_surplus && (has_many_rows || !needs_more_registers)) {
    start.template operator()<Reach::Scores>(0);
  } else if (members == 1 && has_many_rows) {
    const auto other_block = static_cast<std::int64_t>(device.max_shared_bytes) / 2 + kSystemSharedBytes;
    start.template operator()<Reach::Groups>(
        min_of(min_of(best_bytes, kMaxPairedBestBytes), room - other_block));
  } else {
    start.template operator()<Reach::Clusters>(best_bytes);
  }
  return {};
}

}  // namespace

Status cluster(const Rows& rows, DType dtype, std::int64_t longest, DeviceStatus* status,
               const SelectionTuning& tuning, Execution& execution, std::uint32_t longest_taken) {
  if (const Status narrow = check_narrow(rows); !narrow.ok()) return narrow;
  if (rows.most_winners() > kMaxClusterK) return unsupported("cluster takes k up to 8192");
  if (rows.count > simt::kMaxGridSize) return unsupported("cluster takes fewer rows");
  if (has_many_short_rows(rows, execution.device()))
    return unsupported("cluster takes rows of under 512 elements only up to 10 a multiprocessor");
  switch (dtype) {
    case DType::Float32:
      return launch<FloatFormat::Float32>(rows, longest, status, tuning, execution, longest_taken);
    case DType::BFloat16:
      return launch<FloatFormat::BFloat16>(rows, longest, status, tuning, execution, longest_taken);
    case DType::Float16:
      return launch<FloatFormat::Float16>(rows, longest, status, tuning, execution, longest_taken);
    default:
      return unsupported("cluster takes float32, bfloat16 and float16");
  }
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
