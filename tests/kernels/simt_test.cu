// Each SIMT primitive against its definition. The same file runs on the emulator and on the GPU, which is
// what shows that the twins agree.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "kernels/simt/collectives.h"
#include "kernels/simt/floats.h"
#include "kernels/simt/halves.h"
#include "kernels/simt/per_device.h"
#include "kernels/simt/vector.h"
#include "tests/support/backends.h"

namespace lockstep::testing {
namespace {

constexpr unsigned kThreads = 96;

struct Observed {
  std::uint64_t shuffled, shuffled_xor, shuffled_up, wide_max, wide_sum, subwarp_max, high_product, block_max;
  std::uint32_t ballot, narrow_max, narrow_sum, before, total, popcount, lowest_bit, bit_width, slot;
};

struct ObserveKernel {
  static constexpr unsigned kMaxThreads = kThreads;
  const std::uint64_t* values;
  Observed* observed;
  std::uint32_t* counter;

  SIMT_DEVICE void run() const {
    const std::uint64_t wide = values[simt::thread_index()];
    const auto narrow = static_cast<std::uint32_t>(wide);
    Observed& out = observed[simt::thread_index()];
    out.shuffled = simt::shuffle(wide, narrow % 32);
    out.shuffled_xor = simt::shuffle_xor(wide, 5);
    out.shuffled_up = simt::shuffle_up(wide, 3);
    out.wide_max = simt::warp_max(wide);
    out.wide_sum = simt::warp_sum(wide);
    out.subwarp_max = simt::subwarp_max(wide, 16);
    out.high_product = simt::multiply_high(wide, ~wide);
    out.block_max = simt::block_max(wide, simt::shared_memory<std::uint64_t>());
    out.ballot = simt::ballot(wide % 2 == 1);
    out.narrow_max = simt::warp_max(narrow);
    out.narrow_sum = simt::warp_sum(narrow);
    const auto sum = simt::block_prefix_sum(narrow, simt::shared_memory<std::uint32_t>(64));
    out.before = sum.before;
    out.total = sum.total;
    out.popcount = simt::popcount(narrow);
    out.lowest_bit = simt::lowest_bit(narrow);
    out.bit_width = simt::bit_width(wide >> narrow % 64);
    const unsigned claimants = simt::ballot(wide % 2 == 1);
    out.slot = simt::warp_reserve(counter, simt::popcount(claimants)) +
               simt::popcount(claimants & simt::lanes_below());
  }
};

struct ObservedFloats {
  float half, shuffled, saturated;
  double shuffled_wide;
  std::uint32_t larger[3], smaller[3];
};

/// Lane i takes the i-th pair of words.
struct FloatsKernel {
  static constexpr unsigned kMaxThreads = 32;
  const std::uint32_t* words;
  ObservedFloats* observed;
  float* sum;

  SIMT_DEVICE void run() const {
    using enum simt::FloatFormat;
    const unsigned lane = simt::lane_index();
    const std::uint32_t a = words[2 * lane];
    const std::uint32_t b = words[2 * lane + 1];
    const float quarters = 0.25F * static_cast<float>(lane);
    observed[lane] = {simt::float_of<Float16>(a & 0xffff0000U),
                      simt::shuffle_xor(quarters, 1),
                      simt::saturate(simt::float_of(a)),
                      simt::shuffle_up(0.1 * lane, 1),
                      {simt::extreme<Float32, true>(a, b), simt::extreme<BFloat16, true>(a, b),
                       simt::extreme<Float16, true>(a, b)},
                      {simt::extreme<Float32, false>(a, b), simt::extreme<BFloat16, false>(a, b),
                       simt::extreme<Float16, false>(a, b)}};
    simt::atomic_add(sum, quarters);
  }
};

struct ObservedHalves {
  std::uint32_t larger, distances, weighed, weighed_bytes, ordered[2];
};

/// Thread i has i in one half of its word, and the inverse in the other.
struct HalvesKernel {
  static constexpr unsigned kMaxThreads = 256;
  ObservedHalves* observed;

  SIMT_DEVICE void run() const {
    const auto low = static_cast<std::uint32_t>(simt::grid_thread_index());
    const std::uint32_t word = ~low << 16 | low;
    observed[low] = {simt::max_of_halves(word, 0x90001234),
                     simt::distances_of_halves(word, 0x8100, 256),
                     simt::weigh_halves(word, 3, 255),
                     simt::weigh_upper_bytes(word, 255, 4),
                     {simt::ordered_halves<simt::FloatFormat::BFloat16>(word),
                      simt::ordered_halves<simt::FloatFormat::Float16>(word)}};
  }
};

/// The value of a float with so many bits of mantissa and of exponent.
double value_of(std::uint32_t bits, int mantissa_bits, int exponent_bits) {
  const double sign = (bits >> (mantissa_bits + exponent_bits) & 1) != 0 ? -1 : 1;
  const int top = (1 << exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> mantissa_bits) & top;
  const double fraction = std::ldexp(bits & ((1U << mantissa_bits) - 1), -mantissa_bits);
  if (exponent == top) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * std::ldexp(fraction + (exponent > 0 ? 1 : 0), std::max(exponent, 1) - top / 2);
}

/// Each block waits for the one with the ticket before its own.
struct RelayKernel {
  static constexpr unsigned kMaxThreads = 32;
  std::uint32_t* tickets;
  std::uint32_t* sums;

  SIMT_DEVICE void run() const {
    const std::uint32_t ticket = simt::warp_reserve(tickets, 1);
    if (simt::thread_index() != 0) return;
    std::uint32_t before = 0;
    while (ticket > 0 && before == 0) before = simt::poll(&sums[ticket - 1]);
    simt::publish(&sums[ticket], before + ticket + 1);
  }
};

/// Values go round each cluster, one member further in every round.
struct RingKernel {
  static constexpr unsigned kMaxThreads = 64;
  static constexpr unsigned kRounds = 3;
  unsigned members;
  std::uint32_t* results;

  SIMT_DEVICE void run() const {
    auto* own = simt::shared_memory<std::uint32_t>();
    auto value = static_cast<std::uint32_t>(simt::grid_thread_index());
    for (unsigned round = 0; round < kRounds; ++round) {
      own[kMaxThreads - 1 - simt::thread_index()] = value;
      simt::arrive_in_cluster();
      simt::wait_for_cluster();
      results[simt::grid_thread_index()] = value =
          simt::in_cluster_member(own, (simt::block_index() + 1) % members)[simt::thread_index()];
      simt::arrive_in_cluster();
      simt::wait_for_cluster();
    }
  }
};

using LOCKSTEP_ON_TARGET(Simt) = TargetTest;

TEST_F(LOCKSTEP_ON_TARGET(Simt), PrimitivesMatchTheirDefinitions) {
  std::vector<std::uint64_t> values(kThreads);
  std::ranges::generate(values, std::mt19937_64(1));
  auto* observed = allocate<Observed>(kThreads);
  simt::Launcher launcher(stream());
  launcher.launch({1, kThreads, 128},
                  ObserveKernel{to_device(values), observed, to_device<std::uint32_t>({0})});
  ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;

  const std::vector<std::uint32_t> narrow(values.begin(), values.end());
  const std::vector<Observed> results = to_host(observed, kThreads);
  std::vector<std::uint32_t> slots;
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    const Observed& out = results[thread];
    const unsigned lane = thread % 32;
    const std::uint64_t* warp = &values[thread - lane];
    const std::uint32_t* narrow_warp = &narrow[thread - lane];
    EXPECT_EQ(out.shuffled, warp[narrow[thread] % 32]);
    EXPECT_EQ(out.shuffled_xor, warp[lane ^ 5]);
    EXPECT_EQ(out.shuffled_up, warp[lane < 3 ? lane : lane - 3]);
    EXPECT_EQ(out.wide_max, *std::max_element(warp, warp + 32));
    EXPECT_EQ(out.wide_sum, std::accumulate(warp, warp + 32, std::uint64_t{0}));
    EXPECT_EQ(out.subwarp_max, *std::max_element(warp + (lane & 16), warp + (lane & 16) + 16));
    EXPECT_EQ(out.high_product, static_cast<std::uint64_t>(__uint128_t{warp[lane]} * ~warp[lane] >> 64));
    EXPECT_EQ(out.block_max, std::ranges::max(values));
    for (unsigned other = 0; other < 32; ++other) EXPECT_EQ(out.ballot >> other & 1, warp[other] % 2);
    EXPECT_EQ(out.narrow_max, *std::max_element(narrow_warp, narrow_warp + 32));
    EXPECT_EQ(out.narrow_sum, std::accumulate(narrow_warp, narrow_warp + 32, 0U));
    EXPECT_EQ(out.before, std::accumulate(narrow.begin(), narrow.begin() + thread, 0U));
    EXPECT_EQ(out.total, std::accumulate(narrow.begin(), narrow.end(), 0U));
    EXPECT_EQ(out.popcount, std::popcount(narrow[thread]));
    EXPECT_EQ(out.lowest_bit, std::countr_zero(narrow[thread]));
    EXPECT_EQ(out.bit_width, std::bit_width(warp[lane] >> narrow[thread] % 64));
    if (warp[lane] % 2 == 1) slots.push_back(out.slot);
  }
  std::ranges::sort(slots);
  for (std::size_t i = 0; i < slots.size(); ++i) EXPECT_EQ(slots[i], i);
}

TEST_F(LOCKSTEP_ON_TARGET(Simt), FloatPrimitivesMatchTheirDefinitions) {
  // NaNs of both signs, infinities and subnormals in each format, and then any bits.
  std::vector<std::uint32_t> words{0x7fff0001, 0x3c00ffff, 0x3f00fc00, 0xffff7c00, 0x7f807c01,
                                   0xff807f80, 0x00018002, 0x00028001, 0xfc000000, 0x7c008000};
  std::generate_n(std::back_inserter(words), 64 - words.size(), std::mt19937(1));
  auto* observed = allocate<ObservedFloats>(32);
  auto* sum = to_device<float>({0.5F});
  simt::Launcher launcher(stream());
  launcher.launch({1, 32}, FloatsKernel{to_device(words), observed, sum});
  ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;

  EXPECT_EQ(to_host(sum, 1)[0], 124.5F);
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (std::size_t lane = 0; const ObservedFloats& out : to_host(observed, 32)) {
    SCOPED_TRACE(lane);
    const std::uint32_t a = words[2 * lane];
    const std::uint32_t b = words[2 * lane + 1];
    EXPECT_PRED2(same, out.half, value_of(a >> 16, 10, 5));
    EXPECT_EQ(out.shuffled, 0.25 * static_cast<double>(lane ^ 1));
    EXPECT_EQ(out.shuffled_wide, 0.1 * static_cast<double>(lane - (lane > 0 ? 1 : 0)));
    EXPECT_EQ(out.saturated, std::fmin(std::fmax(value_of(a, 23, 8), 0), 1));
    const auto check = [&](int format, int shift, int mantissa_bits, int exponent_bits) {
      const auto value = [&](std::uint32_t word) {
        return value_of(word >> shift, mantissa_bits, exponent_bits);
      };
      const bool has_nan = std::isnan(value(a)) || std::isnan(value(b));
      EXPECT_PRED2(same, value(out.larger[format]), has_nan ? NAN : std::max(value(a), value(b)));
      EXPECT_PRED2(same, value(out.smaller[format]), std::fmin(value(a), value(b)));
    };
    check(0, 0, 23, 8);
    for (const int shift : {0, 16}) {
      check(1, shift, 7, 8);
      check(2, shift, 10, 5);
    }
    ++lane;
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Simt), HalvesAreWorkedOnApart) {
  constexpr std::uint32_t kAll = 65536;
  auto* on_device = allocate<ObservedHalves>(kAll);
  simt::Launcher launcher(stream());
  launcher.launch({kAll / 256, 256}, HalvesKernel{on_device});
  ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;

  const std::vector<ObservedHalves> observed = to_host(on_device, kAll);
  const auto distance = [](std::uint32_t half) {
    return half < 0x8100 ? 256 : std::min(half - 0x8100, 256U);
  };
  for (std::uint32_t low = 0, high = kAll - 1; low < kAll; ++low, --high) {
    const ObservedHalves& out = observed[low];
    ASSERT_EQ(out.larger, std::max(high, 0x9000U) << 16 | std::max(low, 0x1234U));
    ASSERT_EQ(out.distances, distance(high) << 16 | distance(low));
    ASSERT_EQ(out.weighed, 3 * low + 255 * high);
    ASSERT_EQ(out.weighed_bytes, 255 * (low >> 8) + 4 * (high >> 8));
    for (const int format : {0, 1})
      ASSERT_EQ(out.ordered[format] >> 16, observed[high].ordered[format] & 0xffff);
  }
  for (const auto& [format, mantissa_bits] : {std::pair{0, 7}, {1, 10}}) {
    std::map<double, std::uint32_t> keys;
    for (std::uint32_t half = 0; half < kAll; ++half) {
      const double value = value_of(half, mantissa_bits, 15 - mantissa_bits);
      const std::uint32_t key = observed[half].ordered[format] & 0xffff;
      ASSERT_EQ(key, std::isnan(value) ? 0xffff : keys.emplace(value, key).first->second) << half;
    }
    std::uint32_t below = 0;
    for (const auto& [value, key] : keys) ASSERT_LT(std::exchange(below, key), key) << value;
    EXPECT_LT(below, 0xffff);
  }
}

TEST_F(LOCKSTEP_ON_TARGET(Simt), BlocksCanWaitForEachOther) {
  constexpr std::uint32_t kBlocks = 50;
  auto* sums = to_device(std::vector<std::uint32_t>(kBlocks));
  simt::Launcher launcher(stream());
  launcher.launch({kBlocks, 32}, RelayKernel{to_device<std::uint32_t>({0}), sums});
  ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;
  EXPECT_EQ(to_host(sums, kBlocks).back(), kBlocks * (kBlocks + 1) / 2);
}

TEST_F(LOCKSTEP_ON_TARGET(Simt), MembersOfAClusterReadEachOthersSharedMemory) {
  const simt::Device device = simt::current_device();
  if (device.resident_clusters[2] == 0) GTEST_SKIP() << "needs a GPU with clusters";
  for (const unsigned members : {2U, 5U, 16U}) {
    if (device.resident_clusters[members] == 0) continue;
    const unsigned threads = 3 * members * 64;
    auto* results = allocate<std::uint32_t>(threads);
    simt::Launcher launcher(stream());
    launcher.launch({threads / 64, 64, 256, members}, RingKernel{members, results});
    ASSERT_TRUE(launcher.status().ok()) << launcher.status().message;
    for (unsigned thread = 0; const std::uint32_t result : to_host(results, threads)) {
      const unsigned block = thread / 64;
      const unsigned origin = block - block % members + (block + RingKernel::kRounds) % members;
      ASSERT_EQ(result, origin * 64 + 63 - thread++ % 64) << members << " members";
    }
  }
}

TEST(LOCKSTEP_ON_TARGET(PerDevice), KeepsAnAnswerButNotAFailure) {
  simt::PerDevice<int> facts;
  const auto ask = [&](int ordinal, std::optional<int> answer) {
    return facts.get(ordinal, [answer] { return answer; });
  };
  EXPECT_EQ(ask(0, std::nullopt), std::nullopt);
  EXPECT_EQ(ask(0, 132), 132);
  EXPECT_EQ(ask(0, 1), 132);
  EXPECT_EQ(ask(1, 40), 40);
  EXPECT_EQ(ask(1000, 7), 7);
  EXPECT_EQ(ask(-1, 7), std::nullopt);
}

TEST_F(LOCKSTEP_ON_TARGET(Simt), LaunchesPastTheLimitsFail) {
  for (const simt::LaunchShape shape : {simt::LaunchShape{1, 64},
                                        {1, 32, 300000},
                                        {std::int64_t{1} << 31, 32},
                                        {3, 32, 0, 2},
                                        {32, 32, 0, 32}}) {
    simt::Launcher launcher(stream());
    launcher.launch(shape, RelayKernel{nullptr, nullptr});
    EXPECT_EQ(launcher.status().code, StatusCode::LaunchFailed);
  }
}

}  // namespace
}  // namespace lockstep::testing
