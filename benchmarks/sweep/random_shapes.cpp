// The suite `random`: shapes scattered over each operation's whole range. A grid leaves a tuner blind between
// its lines, and another seed gives shapes that a policy has never seen.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "benchmarks/draws.h"
#include "benchmarks/sweep/line.h"
#include "benchmarks/sweep/suites.h"

namespace lockstep::benchmarks {
namespace {

class Shapes {
 public:
  explicit Shapes(const SuiteContext& context)
      : draws_(context.seed), max_elements_(context.emulated() ? 4096 : std::int64_t{1} << 26) {}

  Workload of(const std::string& op) {
    if (op == "topk") return topk();
    if (op == "segmented_topk") return segmented_topk();
    if (op == "searchsorted") return searchsorted();
    if (op == "bucketize") return bucketize();
    if (op == "where") return where();
    return op == "concat" || op == "split_v" ? parts(op) : slices(op);
  }

 private:
  Workload topk() {
    const std::int64_t elements = total();
    const std::int64_t cols = size(8, elements);
    const std::int64_t k = size(1, std::min<std::int64_t>(cols, pick({64, 4096, 65536})));
    const bool sorted = pick({true, true, false});
    return make_workload("topk", ordered_dtype(),
                         fmt::format("rows={} cols={} k={} sorted={:d}",
                                     std::min<std::int64_t>(elements / cols, 1 << 18), cols, k, sorted));
  }

  Workload segmented_topk() {
    const std::int64_t elements = total();
    const std::int64_t longest = size(4, std::min<std::int64_t>(elements, 1 << 20));
    const std::int64_t k = size(1, std::min<std::int64_t>(longest, 4096));
    const std::int64_t segments = std::clamp<std::int64_t>(elements / longest, 1, 1 << 17);
    const char* layout = pick({"equal", "ramp", "zipf"});
    const bool sorted = pick({true, false});
    return make_workload("segmented_topk", ordered_dtype(),
                         fmt::format("segments={} layout={} longest={} k={} sorted={:d}", segments, layout,
                                     longest, k, sorted));
  }

  Workload searchsorted() {
    const std::int64_t elements = total();
    const std::int64_t tables = pick({true, false}) ? 1 : size(2, elements / 4);
    const std::int64_t table = size(1, max_elements_ / 4 / tables + 1);
    return make_workload("searchsorted", ordered_dtype(),
                         fmt::format("rows={} table={} queries={}", tables, table, elements / tables));
  }

  Workload bucketize() {
    const std::int64_t count = total();
    const std::int64_t boundaries = size(1, max_elements_ / 64);
    return make_workload("bucketize", ordered_dtype(),
                         fmt::format("count={} boundaries={}", count, boundaries));
  }

  Workload parts(const std::string& op) {
    const std::int64_t elements = total();
    const std::int64_t parts = size(2, std::min<std::int64_t>(elements / 4, 4096));
    const std::int64_t widest = size(1, std::min<std::int64_t>(elements / parts, 1 << 14));
    const std::int64_t narrowest = pick({true, false}) ? widest : size(1, widest);
    return make_workload(op, any_dtype(),
                         fmt::format("rows={} parts={} min_width={} max_width={}", elements / parts / widest,
                                     parts, narrowest, widest));
  }

  Workload slices(const std::string& op) {
    const std::int64_t elements = total();
    const std::int64_t width =
        pick({true, false, false}) ? 1 : size(2, std::min<std::int64_t>(elements, 2048));
    const std::int64_t parts = size(1, op == "dynamic_stitch" ? 256 : 4096);
    const char* unique = op == "dynamic_stitch" && pick({true, false}) ? " unique=1" : "";
    return make_workload(op, any_dtype(),
                         fmt::format("rows={} width={} parts={}{}",
                                     std::min(elements / width, max_elements_ / 8), width, parts, unique));
  }

  Workload where() {
    const std::int64_t elements = total();
    const std::int64_t rows = pick({true, false}) ? 1 : size(2, elements / 4);
    const double density = pick({0.001, 0.03, 0.25});
    return make_workload("where", pick({"bool", "bool", "float16", "float32"}),
                         fmt::format("rows={} cols={} density={}", rows, elements / rows, density));
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[draws_.below(choices.size())];
  }

  /// Uniform in its logarithm. A third are powers of two, as real sizes often are.
  std::int64_t size(std::int64_t low, std::int64_t high) {
    const double share = draws_.between(0, 1);
    const double ratio = static_cast<double>(high + 1) / static_cast<double>(low);
    auto drawn = static_cast<std::uint64_t>(static_cast<double>(low) * std::pow(ratio, share));
    if (draws_.below(3) == 0) drawn = std::bit_floor(drawn);
    return std::clamp(static_cast<std::int64_t>(drawn), low, std::max(low, high));
  }

  std::int64_t total() { return size(max_elements_ > 4096 ? 4096 : 64, max_elements_); }
  const char* ordered_dtype() {
    return pick(
        {"float32", "float32", "float32", "bfloat16", "float16", "int32", "int64", "float64", "uint8"});
  }
  const char* any_dtype() { return pick({"float32", "float32", "float16", "int64", "uint8"}); }

  Draws draws_;
  std::int64_t max_elements_;
};

}  // namespace

std::vector<Workload> random_suite(const SuiteContext& context) {
  Shapes shapes(context);
  std::vector<Workload> workloads;
  // Operations with more algorithms, and more features that matter, get more shapes.
  for (int i = 0; i < (context.emulated() ? 4 : 40); ++i) {
    const auto add = [&](int times, std::initializer_list<const char*> ops) {
      for (int time = 0; time < times; ++time) {
        for (const char* op : ops) workloads.push_back(shapes.of(op));
      }
    };
    add(10, {"topk"});
    add(3, {"searchsorted"});
    add(2, {"bucketize", "concat", "split_v"});
    add(1, {"segmented_topk", "dynamic_stitch", "dynamic_partition", "where"});
  }
  return workloads;
}

std::vector<Workload> random_workloads(const SuiteContext& context, const std::string& op,
                                       std::size_t count) {
  Shapes shapes(context);
  std::vector<Workload> workloads(count);
  std::ranges::generate(workloads, [&] { return shapes.of(op); });
  return workloads;
}

}  // namespace lockstep::benchmarks
