// `binned`: one kernel lists the segments by length, and each list goes to the top-k kernel that suits it:
// a few lanes for a tiny segment, a block for a middling one, and many blocks for a giant. The host knows no
// length, so it launches every tier that the array's size allows, and an empty tier ends at once.
#include "kernels/segmented_topk/algorithms.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection {
namespace {

constexpr unsigned kMaxTiers = 9;
constexpr unsigned kBinThreads = 512;
constexpr std::int64_t kMaxWarpK = 64;
constexpr std::int64_t kMinClusterK = 256;
constexpr std::int64_t kMinClusterMeanLength = 4096;
constexpr std::int64_t kMaxBlockLength = std::int64_t{1} << 20;

/// Tier i takes the segments of up to longest[i] elements that no earlier tier took. Giants make tier
/// `count`.
struct Tiers {
  unsigned count = 0;
  std::int64_t longest[kMaxTiers] = {};

  static Tiers up_to(std::int64_t limit, std::int64_t k, std::int64_t mean_length) {
    Tiers tiers;
    for (const std::int64_t bound : {16, 32, 64, 128, 256, 2048, 8192, 32768}) {
      // A tier costs a launch, which the shortest repays only where it may hold most segments.
      const bool pays = bound >= 256 || (k <= kMaxWarpK && (bound > 16 || mean_length <= 32));
      if (bound < limit && pays) tiers.longest[tiers.count++] = bound;
    }
    tiers.longest[tiers.count++] = limit;
    return tiers;
  }
};

/// The segments of each tier. Two tiers fill one array from its two ends.
struct Lists {
  std::uint32_t* places;
  std::int64_t segments;

  [[nodiscard]] SIMT_HOST_DEVICE std::int64_t first_of(unsigned tier) const {
    return tier / 2 * segments + tier % 2 * (segments - 1);
  }
  SIMT_HOST_DEVICE static int step_of(unsigned tier) { return tier % 2 == 0 ? 1 : -1; }
};

struct BinKernel {
  static constexpr unsigned kMaxThreads = kBinThreads;
  Rows rows;
  Tiers tiers;
  Lists lists;
  std::uint32_t* list_sizes;
  SegmentShares shares;
  std::uint64_t* shares_taken;
  DeviceStatus* status;

  SIMT_DEVICE void run() const {
    // Counting within the block first keeps the atomics on global memory few.
    auto* counts = simt::shared_memory<std::uint32_t>();
    const bool owns_tier = simt::thread_index() <= tiers.count;
    if (owns_tier) counts[simt::thread_index()] = 0;
    simt::sync_block();

    const std::int64_t segment = simt::grid_thread_index();
    const std::int64_t length = segment < rows.count ? checked_length(rows, segment, status) : 0;
    unsigned tier = 0;
    while (tier < tiers.count && length > tiers.longest[tier]) ++tier;
    const std::uint32_t place = segment < rows.count ? simt::atomic_add(&counts[tier], 1) : 0;
    simt::sync_block();
    if (owns_tier)
      counts[simt::thread_index()] =
          simt::atomic_add(&list_sizes[simt::thread_index()], counts[simt::thread_index()]);
    simt::sync_block();

    if (segment >= rows.count) return;
    const std::uint32_t position = counts[tier] + place;
    lists.places[lists.first_of(tier) + std::int64_t{position} * Lists::step_of(tier)] =
        static_cast<std::uint32_t>(segment);
    if (tier == tiers.count && position < shares.max_rows) deal_shares(position, length);
  }

  SIMT_DEVICE void deal_shares(std::uint32_t position, std::int64_t length) const {
    simt::mark<"segmented_topk.giant">();
    const auto parts = static_cast<std::uint64_t>(ceil_div(length, shares.share_elements));
    const std::uint64_t first = simt::atomic_add(shares_taken, parts);
    const bool fits = first + parts <= static_cast<std::uint64_t>(shares.max_shares);
    shares.first_share[position] = fits ? static_cast<std::uint32_t>(first) : kAllOnes<std::uint32_t>;
    for (std::uint64_t part = 0; fits && part < parts; ++part)
      shares.row_of_share[first + part] = position + 1;
  }
};

/// A block alone should not be left with much more than its multiprocessor's part of the array.
std::int64_t longest_for_one_block(const Rows& rows, const SegmentedTopkPolicy& policy,
                                   const simt::Device& device) {
  const std::int64_t fair =
      clamp_to(rows.longest / (2 * device.multiprocessors), policy.min_split_length, kMaxBlockLength);
  const std::int64_t room = block_room(rows, device);
  return clamp_to<std::int64_t>(rows.k > room ? min_of(fair, room) : fair, 1,
                                max_of<std::int64_t>(rows.longest, 1));
}

Status run_tier(const Rows& tier, const SelectionTuning& tuning, Execution& execution) {
  if (tier.longest <= kMaxWarpCols / 2 && tier.k <= kMaxWarpK) return warp(tier, tuning, execution);
  if (tier.longest / 128 >= tier.k && maxima(tier, execution).ok()) return {};
  return filter(tier, tuning, execution);
}

/// `cluster` suits any length, and is quicker than `filter` where a segment has many winners.
Status run_as_one_tier(const Rows& rows, DType dtype, std::int64_t limit, const SelectionTuning& tuning,
                       Execution& execution) {
  const std::int64_t mean_length = rows.longest / rows.count;
  if (rows.k < kMinClusterK || mean_length < kMinClusterMeanLength) return unsupported("tiers are quicker");
  // Some segments may be far longer than the mean, and only a kernel that is ready for long ones has groups.
  const std::int64_t longest = min_of(limit, max_of(2 * mean_length, tuning.max_surplus + 1));
  return cluster(rows, dtype, longest, nullptr, tuning, execution, static_cast<std::uint32_t>(limit));
}

}  // namespace

Status bin_segments(const Rows& rows, DType dtype, DeviceStatus* status, const SegmentedTopkPolicy& policy,
                    Execution& execution) {
  const simt::Device& device = execution.device();
  const std::int64_t size = rows.longest;
  const std::int64_t block_limit = longest_for_one_block(rows, policy, device);
  const Tiers tiers = Tiers::up_to(block_limit, rows.k, size / rows.count);

  SegmentShares shares{.shortest = block_limit + 1};
  shares.share_elements =
      clamp_to(size / (8 * device.multiprocessors), min_of<std::int64_t>(block_limit, 4096), block_limit);
  shares.max_rows = min_of(size / shares.shortest, rows.count);
  shares.max_shares = shares.max_rows == 0 ? 0 : size / shares.share_elements + shares.max_rows;

  // Everything that must start as zero lies together, so that one memset serves.
  auto* zeroed = execution.zeroed_scratch<std::uint64_t>(
      1 + ceil_div<std::int64_t>(kMaxTiers + 1 + shares.max_shares, 2));
  auto* list_sizes = reinterpret_cast<std::uint32_t*>(advanced(zeroed, 1));
  shares.row_of_share = advanced(list_sizes, kMaxTiers + 1);
  shares.first_share = execution.scratch<std::uint32_t>(shares.max_rows);
  const bool has_giants = shares.max_rows > 0;
  const Lists lists{
      execution.scratch<std::uint32_t>(ceil_div(tiers.count + (has_giants ? 1 : 0), 2) * rows.count),
      rows.count};
  execution.launch({ceil_div(rows.count, kBinThreads), kBinThreads, (kMaxTiers + 1) * sizeof(std::uint32_t)},
                   BinKernel{rows, tiers, lists, list_sizes, shares, zeroed, status});
  if (rows.k == 0) return {};

  const bool sort_in_blocks = rows.sorted && fits_block_sort(rows, policy, device);
  const auto rows_of = [&](unsigned index) {
    Rows tier = rows;
    tier.list = advanced(lists.places, lists.first_of(index));
    tier.list_step = Lists::step_of(index);
    tier.list_size = advanced(list_sizes, index);
    if (index > 0) tier.count = min_of(rows.count, size / tiers.longest[index - 1]);
    if (index < tiers.count) tier.longest = tiers.longest[index];
    tier.sorted = sort_in_blocks;
    return tier;
  };
  // Tiers share nothing, so they overlap. The longest go first, and short segments fill the gaps they leave.
  Status result;
  const auto run_tiers = [&] {
    Rows all = rows;
    all.sorted = sort_in_blocks;
    if (run_as_one_tier(all, dtype, block_limit, policy, execution).ok()) return;
    for (unsigned index = tiers.count; index-- > 0 && result.ok();) {
      if (has_giants || index + 1 < tiers.count) execution.overlap_next();
      result = run_tier(rows_of(index), policy, execution);
    }
  };
  if (has_giants) {
    filter_split(rows_of(tiers.count), policy, execution, shares, run_tiers);
    if (sort_in_blocks) sort_winners(rows_of(tiers.count), policy, execution);
  } else {
    run_tiers();
  }
  if (!result.ok()) return result;
  if (rows.sorted && !sort_in_blocks) {
    execution.release_scratch();
    sort_winners(rows, policy, execution);
  }
  return {};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection
