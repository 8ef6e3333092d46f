// `cluster`: one launch for the float scores of a model that is decoding, where rows are too few to hide any
// latency. Each row has a cluster of blocks, which reads the row's length and splits the row evenly; a short
// row is left to the first block. The blocks count their scores in the same bins, add up their histograms to
// find the bin of the k-th score, and write the winners before it. The first block ranks those inside it.
//
// A block with many more scores than k first finds the best of each group of neighbours, and keeps only its k
// best groups, as `maxima` does. Nothing rests on a guess, so the data's order costs no time.
#include "kernels/common/divisor.h"
#include "kernels/common/report.h"
#include "kernels/topk/algorithms.h"
#include "kernels/topk/cluster/best.h"
#include "kernels/topk/cluster/ranking.h"
#include "kernels/topk/parts/output.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

using namespace clustered;

/// A bin of up to this many scores is not split further by the whole crew.
constexpr unsigned kSlack = kThreads;
constexpr unsigned kMaxGroupBits = 5;
/// Shared memory for the groups' best scores. More would take it from the cache that loads land in.
constexpr std::int64_t kMaxBestBytes = 131072;
constexpr std::int64_t kMaxLoneBytes = 262144;
/// The elements that one block selects from in about the time that `binned` takes to start.
constexpr std::int64_t kMaxUnevenShare = 131072;
/// What CUDA adds to each block's shared memory.
constexpr std::int64_t kSystemSharedBytes = 1024;

/// What a kernel has code for, each with those before it. Without clusters it is a few tenths of a
/// microsecond quicker, and its registers let two blocks share a multiprocessor.
enum class Reach { Scores, Groups, Clusters };

template <FloatFormat Format, Reach Most>
struct ClusterKernel {
  using Bits = BitsOf<Format>;
  static constexpr unsigned kMaxThreads = kThreads;
  static constexpr unsigned kMinBlocks = Most == Reach::Clusters ? 1 : 2;
  static constexpr bool kWaitsItself = true;
  static constexpr unsigned kPerVector = simt::kPerVector<Bits>;
  static constexpr KeyCodec kCodec{Format == FloatFormat::Float32    ? DType::Float32
                                   : Format == FloatFormat::BFloat16 ? DType::BFloat16
                                                                     : DType::Float16,
                                   true};

  Rows rows;
  DeviceStatus* status;
  Divisor<std::uint32_t> members;
  unsigned max_lone_length;
  unsigned max_surplus;
  unsigned list_bytes;
  unsigned max_groups;
  unsigned longest_taken;

  /// Two lists follow the workbench. The first holds the chosen groups, and later a cluster's finalists. The
  /// second holds the groups' best scores, and later the placed scores.
  template <class T>
  [[nodiscard]] SIMT_DEVICE T* list(unsigned number) const {
    return simt::shared_memory<T>(sizeof(Workbench) + number * list_bytes);
  }

  /// The row's bounds are read while the stream's last kernel may still run. It seldom changes them, so the
  /// block gets ready for that row, and reads them again beside its first scores.
  SIMT_DEVICE void run() const {
    SIMT_NO_UNROLL
    for (bool is_done = false; !is_done;) {
      constexpr KeyCodec kKnown = kCodec;
      Row<Bits> row = rows.with_id<Bits>(position());
      row.codec = rows.codec.direct(kKnown);
      is_done = select(row);
    }
  }

  [[nodiscard]] SIMT_DEVICE unsigned position() const {
    return Most == Reach::Clusters ? members.divide(simt::block_index()).quotient : simt::block_index();
  }

  [[nodiscard]] SIMT_DEVICE bool is_outdated(const Row<Bits>& row) const {
    if (!rows.segmented && !rows.ragged) return false;
    const Row<Bits> now = rows.with_id<Bits>(position());
    return now.data != row.data || now.length != row.length || now.k != row.k;
  }

  /// Returns false, before any barrier or write, if the row is outdated.
  [[nodiscard]] SIMT_DEVICE bool select(const Row<Bits>& row) const {
    const unsigned member = Most == Reach::Clusters ? members.divide(simt::block_index()).remainder : 0;
    const bool is_shared = Most == Reach::Clusters && row.length > max_lone_length;
    if (row.k > 0 && row.length <= longest_taken && (is_shared || member == 0)) {
      const Crew crew = is_shared
                            ? Crew{members.value(), member, members.divide(simt::warp_index()).remainder}
                            : Crew::alone();
      Boundary boundary{};
      ValueBins<Format> bins{};
      if (!place_winners(row, crew, bins, boundary)) return false;
      write_winners(row, crew, bins, boundary);
    } else {
      simt::wait_for_predecessor();
      if (is_outdated(row)) return false;
    }
    if (member == 0 && (row.k < rows.k || row.k == 0)) {
      if (rows.segmented && !rows.segments.at(position()).valid) report(status, DeviceStatus::BadOffsets);
      row.fill_spare_slots(rows.k, simt::thread_index(), kThreads);
    }
    return true;
  }

  /// The last warp of the last member takes the elements before the row's first vector and after its last.
  SIMT_DEVICE static Batch<Score, 1> edges_of(const Row<Bits>& row, const Crew& crew) {
    if (crew.member + 1 < crew.members || simt::warp_index() + 1 < kWarps) return {};
    return score_if(simt::lane_index() < row.edges(), row.data, row.column_of_edge(simt::lane_index()));
  }

  [[nodiscard]] SIMT_DEVICE bool place_winners(const Row<Bits>& row, const Crew& crew,
                                               ValueBins<Format>& bins, Boundary& boundary) const {
    // Shares are whole groups of any size.
    const unsigned share =
        crew.members == 1 ? row.vectors : (members.divide(max_of(row.vectors, 1) - 1).quotient | 31) + 1;
    const unsigned first = min_of(crew.member * share, row.vectors);
    Stretch<Bits> own{
        row.data + row.column_of(first), min_of(share, row.vectors - first), row.column_of(first), {}};
    // For a small k, each member keeps its own k best groups, which spares the cluster a meeting.
    const bool chooses_alone = row.k <= kThreads || crew.members == 1;
    const unsigned pooled = chooses_alone ? own.vectors : row.vectors;
    unsigned kept = row.k;
    unsigned wanted = row.k;  // It shapes the bins, so it must not depend on the member.
    bool chooses_groups = Most != Reach::Scores && share > max_surplus / kPerVector;
    if (chooses_groups) {
      if (!chooses_alone) kept = members.divide(row.k).quotient;
      chooses_groups = share > kept + max_surplus / kPerVector && share >> kMaxGroupBits < max_groups;
      if (chooses_groups && chooses_alone) wanted *= crew.members;
      chooses_groups = chooses_groups && pooled > row.k;
    }
    // Every member samples the same runs of 8 from all over the row, and so makes the same bins.
    const unsigned sampled = simt::thread_index() / 8 * (row.length / 63) + simt::thread_index() % 8;
    const Bits* sample = row.data + min_of(sampled, row.length - 1);

    simt::wait_for_predecessor();
    const std::uint32_t sampled_bits = *sample;
    own.extra = edges_of(row, crew);
    StretchScores<Bits> source;
    if (!chooses_groups) source.take(own);
    if (is_outdated(row)) return false;

    Groups groups{list<Score>(0), 0, 0, 0};
    Crew choosers = crew;
    if (chooses_groups) {
      groups.bits = group_bits_for(share, kept, row.k, pooled);
      groups.first = first >> groups.bits;
      const Stretch<Bits> bests = bests_of_groups(own, groups, row.codec.is_ascending());
      source = {};  // Its registers are then free for the loads above.
      source.take(bests);
      if (chooses_alone) choosers = Crew::alone();
    }
    clear_histogram();
    bins = ValueBins<Format>(sampled_bits << kKeyShift<Bits>, row.codec.is_ascending(),
                             wanted <= row.length / 32);

    // Groups and scores go through one copy of the code.
    SIMT_NO_UNROLL
    while (true) {
      boundary = place_best(source, bins, row.k, kSlack >> (chooses_groups ? groups.bits : 0), row.codec,
                            choosers, list<Score>(chooses_groups ? 0 : 1));
      if (!chooses_groups) return true;
      choosers.sync();
      groups.count = boundary.own.end;
      source.take(own, groups);
      chooses_groups = false;
      choosers = crew;
      clear_histogram();
      simt::sync_block();
    }
  }

  /// Larger groups are fewer to choose from, but leave more scores in those that are `kept`. The groups of
  /// `pooled` vectors always outnumber k.
  [[nodiscard]] SIMT_DEVICE unsigned group_bits_for(unsigned share, unsigned kept, unsigned k,
                                                    unsigned pooled) const {
    const auto pays = [&](unsigned bits) {
      return bits <= 2 && k << bits < pooled &&
             kept << bits <= max_of(kThreads, (share >> bits) / kPerVector);
    };
    unsigned bits = 0;
    while (share >> bits >= max_groups || pays(bits + 1)) ++bits;
    return bits;
  }

  [[nodiscard]] SIMT_DEVICE Stretch<Bits> bests_of_groups(const Stretch<Bits>& own, const Groups& groups,
                                                          bool largest) const {
    simt::mark<"topk.cluster_chooses_groups">();
    Bits* bests = list<Bits>(1);
    if (largest) {
      write_group_bests<Format, true>(own, groups.bits, bests);
    } else {
      write_group_bests<Format, false>(own, groups.bits, bests);
    }
    simt::sync_block();
    const unsigned count = (own.vectors + (1U << groups.bits) - 1) >> groups.bits;
    const unsigned extra = count / kPerVector * kPerVector + simt::thread_index();
    Stretch<Bits> stretch{bests, count / kPerVector, groups.first, score_if(extra < count, bests, extra)};
    stretch.extra.entries[0].index += groups.first;
    return stretch;
  }

  SIMT_DEVICE void write_winners(const Row<Bits>& row, const Crew& crew, const ValueBins<Format>& bins,
                                 const Boundary& boundary) const {
    const Output<Bits> output(row);
    const Score* placed = list<Score>(1);
    const unsigned settled = rows.sorted ? 0 : boundary.crew.begin;
    ScoreList finalists{placed + settled, boundary.crew.end - settled};
    if (crew.members > 1 && simt::thread_index() == 0) Workbench::get().finalist_count = 0;
    crew.sync();
    if (crew.members > 1) {
      simt::mark<"topk.cluster_of_blocks">();
      if (crew.member == 0)
        gather_finalists({rows.sorted ? 0 : boundary.peer.begin, boundary.peer.end}, crew);
      simt::arrive_in_cluster();
      finalists.scores = list<Score>(0);
      if (crew.member == 0) simt::sync_block();
    }

    const auto emit = [&](unsigned rank, const auto& winner) {
      if (settled + rank < row.k) write(output, settled + rank, winner);
    };
    const bool are_few = finalists.count <= kMaxPairwise;
    if (crew.member == 0 && are_few) rank_pairwise(finalists, row.codec, emit);
    if (!rows.sorted) {
      // From the last thread down, since the first ones are busy ranking.
      SIMT_NO_UNROLL
      for (unsigned i = kThreads - 1 - simt::thread_index(); i < boundary.own.begin; i += kThreads)
        write(output, boundary.earlier_winners + i, placed[i]);
    }
    if (crew.member == 0 && !are_few) {
      if (rows.sorted && crew.members == 1 && !boundary.is_by_key) {
        if (rank_within_bins(placed, bins, 0, boundary, true, row.codec, list<Ranked>(0), emit)) return;
        simt::sync_block();
      }
      const unsigned home = crew.members > 1 ? 0 : 1;  // The list that the finalists are in.
      rank_by_bins<Bits>(finalists, row.k - settled, rows.sorted, row.codec, list<Score>(1 - home),
                         list<Ranked>(home), emit);
    }
    if (crew.members > 1) simt::wait_for_cluster();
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
    const unsigned turn = members.divide(simt::warp_index()).quotient;
    const unsigned turns = members.divide(kWarps - 1 - crew.peer).quotient + 1;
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

unsigned max_lone_length(const Rows& rows, const SelectionTuning& tuning) {
  return static_cast<unsigned>(tuning.max_lone_length * 4 / rows.element_bytes);
}

/// As many blocks as have enough to read, while every row's cluster still runs at once.
unsigned members_for(const Rows& rows, std::int64_t longest, const SelectionTuning& tuning,
                     const simt::Device& device) {
  if (longest <= max_lone_length(rows, tuning)) return 1;
  auto members = static_cast<unsigned>(
      clamp_to<std::int64_t>(longest / tuning.min_member_length, 1, simt::kMaxClusterSize));
  while (members > 1 && device.resident_clusters[members] < rows.count) --members;
  return members;
}

template <FloatFormat Format, bool Largest>
void find_best(const Rows& rows, DeviceStatus* status, unsigned members, const SelectionTuning& tuning,
               Execution& execution) {
  using Kernel = BestKernel<Format, Largest>;
  execution.launch({.blocks = rows.count * members,
                    .threads = kThreads,
                    .shared_bytes = sizeof(typename Kernel::Memory),
                    .cluster_size = members,
                    .starts_early = true},
                   Kernel{rows, status, Divisor<std::uint32_t>(members), max_lone_length(rows, tuning)});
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
  const std::int64_t list_bytes = round_up<std::int64_t>(
      sort_room(rows.most_winners() + kSlack + 16) * std::int64_t{sizeof(Score)}, sizeof(Packed));
  const std::int64_t room =
      static_cast<std::int64_t>(device.max_shared_bytes - sizeof(Workbench)) - list_bytes;
  if (list_bytes > room) return unsupported("cluster needs room for about 2k entries in shared memory");

  const auto start = [&]<Reach Most>(std::int64_t wanted_best_bytes) {
    using Kernel = ClusterKernel<Format, Most>;
    const std::int64_t best_bytes = max_of(wanted_best_bytes, list_bytes);
    execution.launch({.blocks = rows.count * members,
                      .threads = kThreads,
                      .shared_bytes = sizeof(Workbench) + static_cast<std::size_t>(list_bytes + best_bytes),
                      .cluster_size = members,
                      .starts_early = Kernel::kWaitsItself},
                     Kernel{rows, status, Divisor<std::uint32_t>(members), max_lone_length(rows, tuning),
                            static_cast<unsigned>(tuning.max_surplus), static_cast<unsigned>(list_bytes),
                            static_cast<unsigned>(best_bytes / kBytes), longest_taken});
  };
  const std::int64_t share = longest * kBytes / simt::kVectorBytes / members + 64;
  const std::int64_t best_bytes = min_of(min_of(share * kBytes, kMaxBestBytes), room);
  if (members == 1 && longest <= tuning.max_surplus) {
    start.template operator()<Reach::Scores>(0);
  } else if (members == 1 && rows.count > device.multiprocessors) {
    const auto other_block = static_cast<std::int64_t>(device.max_shared_bytes) / 2 + kSystemSharedBytes;
    start.template operator()<Reach::Groups>(min_of(best_bytes, room - other_block));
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
