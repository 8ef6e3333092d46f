#include "benchmarks/tuner/shapes.h"

#include <algorithm>
#include <array>
#include <set>

#include "benchmarks/measure.h"
#include "benchmarks/tuner/needs.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

constexpr std::array kRules{"auto", "classic"};

struct Trials {
  std::vector<double> times;
  bool failed = false;
  std::string chosen;
};

struct Problems {
  struct Entry {
    const Workload* workload = nullptr;
    std::map<std::string, Trials> by_algorithm;
  };

  std::map<std::string, Entry> by_key;
  std::set<std::string> algorithms;
  std::set<std::string> rules{kRules.begin(), kRules.end()};
  std::set<std::string> distrusted;
  std::map<std::string, std::string> needs;
  /// A search may leave a sole winner, and that makes a rule too.
  bool is_searched = false;

  void add(const Measurement& row) {
    Entry& entry = by_key[problem_key(row.workload)];
    entry.workload = &row.workload;
    Trials& trials = entry.by_algorithm[row.algorithm];
    if (row.status == RowStatus::Ok) trials.times.push_back(row.timing.median_us);
    trials.failed = trials.failed || row.status != RowStatus::Ok;
    trials.chosen = row.chosen;
    is_searched = is_searched || row.workload.suite == kSearchSuite;
    if (!row.needs.empty()) needs[row.algorithm] = row.needs;
    (row.is_rule() ? rules : algorithms).insert(row.algorithm);
    if (row.is_finding()) distrusted.insert(row.is_rule() ? row.chosen : row.algorithm);
  }
};

double time_of(const Problems::Entry& entry, const std::string& algorithm) {
  const auto trials = entry.by_algorithm.find(algorithm);
  return trials == entry.by_algorithm.end() || trials->second.failed ? kUnusable
                                                                     : median(trials->second.times);
}

/// The time of what a rule chose, where that was measured by name: the rule's own would add its noise.
double rule_time(const Problems::Entry& entry, const std::string& rule, const CallLayout& layout,
                 bool is_ours) {
  if (const auto trials = entry.by_algorithm.find(rule); trials != entry.by_algorithm.end()) {
    const double by_name = time_of(entry, trials->second.chosen);
    return by_name != kUnusable ? by_name : time_of(entry, rule);
  }
  const auto& own_choice = features_for(entry.workload->op).own_choice;
  return is_ours && own_choice ? time_of(entry, own_choice(layout.call(rule))) : kUnusable;
}

std::vector<std::int64_t> valid_features(const CallLayout& layout) {
  const auto features = features_of(layout.call("auto"));
  if (!features) throw BadInput("it has times, but the contract rejects it");
  return *features;
}

void add_shape(TuningData& data, const Problems& problems, const Problems::Entry& entry, bool is_ours) {
  const auto tried = std::ranges::count_if(
      entry.by_algorithm, [&](const auto& trials) { return !problems.rules.contains(trials.first); });
  if (tried < 2 && !problems.is_searched) return;
  if (operation_named(data.op) == nullptr)
    throw BadInput("{} is no built-in op, and no row has its signature", printable(data.op));
  ParsedWorkload parsed = parse_workload(*entry.workload);
  if (!parsed.setup.policy.empty()) return;

  TunedShape shape{entry.workload->name, {}, {}, {}};
  double best = kUnusable;
  for (const std::string& algorithm : data.algorithms)
    best = std::min(best, shape.slowdowns.emplace_back(time_of(entry, algorithm)));
  if (best == kUnusable) return;
  for (double& slowdown : shape.slowdowns) slowdown /= best;

  parsed.setup.policy["multiprocessors"] = kH100Multiprocessors;
  const CallLayout layout = outline(parsed);
  shape.features = valid_features(layout);
  for (const char* rule : kRules) {
    if (const double time = rule_time(entry, rule, layout, is_ours); time != kUnusable)
      shape.rule_slowdowns[rule] = time / best;
  }
  data.shapes.push_back(std::move(shape));
}

}  // namespace

std::vector<std::int64_t> TuningData::extended(std::vector<std::int64_t> features) const {
  for (const auto& [feature, step] : divisors) features.push_back(features[feature] % step == 0 ? 0 : 1);
  return features;
}

PolicyCondition TuningData::in_a_policy(const PolicyCondition& condition) const {
  const std::size_t own = feature_names(op).size();
  if (condition.feature < own) return condition;
  const Divisor& divisor = divisors[condition.feature - own];
  return {.feature = divisor.feature, .multiple_of = divisor.step};
}

std::string TuningData::text_of(const PolicyCondition& condition) const {
  const auto [feature, min, max, step] = in_a_policy(condition);
  const std::string& name = feature_names(op)[feature];
  if (step > 1) return fmt::format("{} % {} == 0", name, step);
  return min != PolicyCondition{}.min ? fmt::format("{} >= {}", name, min)
                                      : fmt::format("{} <= {}", name, max);
}

std::vector<std::int64_t> workload_features(const Workload& workload) {
  return valid_features(outline(parse_workload(workload)));
}

std::vector<TuningData> tuning_data(const std::vector<Measurement>& rows, const std::string& implementation) {
  std::map<std::string, Problems> by_op;
  for (const Measurement& row : rows) {
    if (row.implementation == implementation && !row.is_at_exit()) by_op[row.workload.op].add(row);
  }
  std::vector<TuningData> all;
  for (const auto& [op, problems] : by_op) {
    TuningData data{op, {}, {}, {}};
    for (const std::string& algorithm : problems.algorithms) {
      if (!problems.rules.contains(algorithm))
        (problems.distrusted.contains(algorithm) ? data.distrusted : data.algorithms).push_back(algorithm);
    }
    for (const auto& entry : problems.by_key) {
      within(fmt::format("the workload \"{}\"", printable(entry.second.workload->name)),
             [&, &of_op = problems] { add_shape(data, of_op, entry.second, implementation == "lockstep"); });
    }
    if (data.shapes.empty()) continue;
    data.needs.resize(data.algorithms.size());
    std::vector<std::string> stated;
    for (const std::string& algorithm : data.algorithms)
      stated.push_back(problems.needs.contains(algorithm) ? problems.needs.at(algorithm) : "");
    // The library's own rules test ranges alone, and it asks each algorithm whether it fits.
    if (implementation != "lockstep") learn_needs(data, stated);
    all.push_back(std::move(data));
  }
  return all;
}

}  // namespace lockstep::benchmarks
