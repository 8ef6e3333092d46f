#include "benchmarks/gate/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <unordered_map>

#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// Noise alone may make a comparison look slower once in 100. The test is only approximate for a few rounds
/// of unequal noise, so it is asked for a quarter of that.
constexpr double kFalseAlarmChance = 0.0025;
/// A row passes only if a slowdown this far past the threshold is ruled out, with the chance below of being
/// wrong.
constexpr double kSlack = 0.05;
constexpr double kMissChance = 0.05;

struct Series {
  const Measurement* timed = nullptr;
  const Measurement* failure = nullptr;  ///< A finding, if there is one.
  std::vector<double> times;
  std::vector<double> wall_times;

  void add(const Measurement& row) {
    if (row.status == RowStatus::Ok) {
      timed = &row;
      times.push_back(row.timing.median_us);
      if (row.wall_us > 0) wall_times.push_back(row.wall_us);
    } else if (failure == nullptr || row.is_finding()) {
      failure = &row;
    }
  }
};

struct Both {
  const Measurement* first;
  Series base = {};
  Series changed = {};
};

std::vector<Both> match(const std::vector<Measurement>& base, const std::vector<Measurement>& changed) {
  std::vector<Both> all;
  std::unordered_map<std::string, std::size_t> places;
  const auto place_of = [&](const Measurement& row) {
    const auto [entry, is_new] = places.try_emplace(row.series_key(), all.size());
    if (is_new) all.push_back({&row});
    return entry->second;
  };
  for (const Measurement& row : base) all[place_of(row)].base.add(row);
  for (const Measurement& row : changed) all[place_of(row)].changed.add(row);
  std::erase_if(all, [](const Both& both) { return both.first->is_baseline(); });
  return all;
}

/// Settles all but the rows that have times on both sides, which come back as Unclear.
std::optional<ComparedRow> classify(const Both& both) {
  ComparedRow compared{both.first, Outcome::Unclear};
  if (!both.base.times.empty()) compared.base_us = median(both.base.times);
  if (const Measurement* failure = both.changed.failure) {
    if (failure->is_finding()) {
      compared.outcome = Outcome::Wrong;
    } else if (compared.base_us) {
      compared.outcome = Outcome::Missing;
    } else {
      compared.outcome = failure->status == RowStatus::Unsupported ? Outcome::Unsupported : Outcome::Failed;
    }
    compared.note = fmt::format("{}{}{}", name_of(failure->status), failure->message.empty() ? "" : ": ",
                                failure->message);
    return compared;
  }
  if (both.changed.times.empty()) {
    if (both.first->is_at_exit()) return std::nullopt;
    const bool was_unsupported = !compared.base_us && both.base.failure->status == RowStatus::Unsupported;
    compared.outcome = was_unsupported ? Outcome::Unsupported : Outcome::Missing;
    compared.note = "the new file has no such row";
    return compared;
  }
  compared.new_us = median(both.changed.times);
  if (!compared.base_us) {
    compared.outcome = Outcome::New;
  } else if (lower_case(both.base.timed->chosen) != lower_case(both.changed.timed->chosen)) {
    compared.note =
        fmt::format("chose {} in place of {}", both.changed.timed->chosen, both.base.timed->chosen);
  }
  return compared;
}

/// The chance of a false alarm is shared among the rows that are noisy enough to raise one.
class Suspects {
 public:
  explicit Suspects(const std::vector<std::optional<Change>>& changes) {
    for (const std::optional<Change>& change : changes) {
      if (change) reaches_.push_back(change->margin(kFalseAlarmChance));
    }
    std::ranges::sort(reaches_);
  }

  [[nodiscard]] bool is_beyond_noise(const Change& change) const {
    const double size = std::abs(change.estimate);
    const auto others = static_cast<double>(reaches_.end() - std::ranges::upper_bound(reaches_, size));
    return size > change.margin(kFalseAlarmChance / (1 + others));
  }

 private:
  std::vector<double> reaches_;  ///< How far noise may move each row.
};

Outcome judge(const Change& change, double threshold, const Suspects& suspects) {
  const bool is_past_threshold = std::abs(change.estimate) > std::log1p(threshold);
  if (is_past_threshold && suspects.is_beyond_noise(change))
    return change.estimate > 0 ? Outcome::Slower : Outcome::Faster;
  if (is_past_threshold && change.estimate > 0) return Outcome::Unclear;
  return change.estimate + change.margin(kMissChance) > std::log1p(threshold + kSlack) ? Outcome::Unclear
                                                                                       : Outcome::Same;
}

void conclude(Comparison& comparison, const std::string& obstacle, double threshold) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count_if(comparison.rows, [&](const ComparedRow& row) {
      return row.outcome == outcome && (!row.is_wall_column || outcome == Outcome::Slower);
    });
  };
  const auto settle = [&](ExitStatus status, std::string conclusion) {
    comparison.status = status;
    comparison.conclusion = std::move(conclusion);
  };
  if (count(Outcome::Wrong) > 0) {
    settle(ExitStatus::Wrong, "Wrong: a kernel gave a wrong result, crashed or hung.");
  } else if (!obstacle.empty()) {
    settle(ExitStatus::Inconclusive, fmt::format("Cannot tell: {}.", obstacle));
  } else if (count(Outcome::Slower) > 0) {
    settle(ExitStatus::Slower,
           fmt::format("Slower by more than {:g}%, beyond the noise between rounds.", 100 * threshold));
  } else if (count(Outcome::Missing) > 0) {
    settle(ExitStatus::Inconclusive, "Cannot tell: rows of the baseline have no new time.");
  } else if (count(Outcome::Failed) > 0) {
    settle(ExitStatus::Inconclusive, "Cannot tell: rows could not be run, and have a time in neither file.");
  } else if (count(Outcome::Unclear) > 0) {
    settle(ExitStatus::Inconclusive,
           "Cannot tell: the noise is too large or unknown. Measure more rounds, with bench --rounds.");
  } else if (count(Outcome::Same) + count(Outcome::Faster) == 0) {
    settle(ExitStatus::Inconclusive, "Cannot tell: no row has a time in both files.");
  } else {
    settle(ExitStatus::Passed, fmt::format("Passed: no row is slower by more than {:g}%.", 100 * threshold));
  }
}

/// Why times cannot be compared at all, or an empty string.
std::string device_obstacle(const std::vector<Measurement>& base, const std::vector<Measurement>& changed) {
  const std::vector<std::string> before = devices_of(base);
  const std::vector<std::string> after = devices_of(changed);
  if (before.empty() || after.empty() ||
      (before.size() + after.size() == 2 && lower_case(before[0]) == lower_case(after[0])))
    return "";
  return fmt::format("the devices differ; the baseline is of {}, and the new file of {}",
                     fmt::join(before, " and "), fmt::join(after, " and "));
}

std::string clock_obstacle(const std::vector<Measurement>& base, const std::vector<Measurement>& changed) {
  if (base.empty() || changed.empty()) return "";
  const auto has = [](const std::vector<Measurement>& rows, Clock clock) {
    return std::ranges::any_of(rows, [&](const Measurement& row) { return row.workload.clock == clock; });
  };
  const Clock before = base[0].workload.clock;
  const Clock after = changed[0].workload.clock;
  if (has(changed, before) || has(base, after)) return "";
  return fmt::format("the clocks differ; the baseline is {}, and the new file {}", name_of(before),
                     name_of(after));
}

}  // namespace

Comparison compare(const std::vector<Measurement>& base, const std::vector<Measurement>& changed,
                   double threshold) {
  Comparison comparison;
  std::string obstacle = device_obstacle(base, changed);
  if (obstacle.empty()) obstacle = clock_obstacle(base, changed);
  std::vector<std::size_t> timed_rows;
  std::vector<Rounds> rounds;
  std::vector<std::size_t> wall_rows;
  std::vector<Rounds> wall_rounds;
  for (const Both& both : match(base, changed)) {
    const std::optional<ComparedRow> row = classify(both);
    if (!row || (!obstacle.empty() && row->outcome != Outcome::Wrong)) continue;
    if (row->outcome == Outcome::Unclear) {
      timed_rows.push_back(comparison.rows.size());
      rounds.push_back({both.base.times, both.changed.times});
    }
    comparison.rows.push_back(*row);
    if (row->outcome != Outcome::Unclear || both.base.wall_times.empty() || both.changed.wall_times.empty())
      continue;
    wall_rows.push_back(comparison.rows.size());
    wall_rounds.push_back({both.base.wall_times, both.changed.wall_times});
    comparison.rows.push_back({.row = both.first,
                               .base_us = median(both.base.wall_times),
                               .new_us = median(both.changed.wall_times),
                               .is_wall_column = true});
  }
  // Apart, since the host's noise says nothing of the device's.
  std::vector<std::optional<Change>> changes = estimate_changes(rounds);
  if (!wall_rounds.empty()) std::ranges::copy(estimate_changes(wall_rounds), std::back_inserter(changes));
  std::ranges::copy(wall_rows, std::back_inserter(timed_rows));
  const Suspects suspects(changes);
  for (std::size_t i = 0; const std::optional<Change>& change : changes) {
    ComparedRow& row = comparison.rows[timed_rows[i++]];
    row.change = change;
    row.outcome = change ? judge(*change, threshold, suspects) : Outcome::Unclear;
    if (!change && row.note.empty()) row.note = "one round each";
  }
  std::ranges::stable_sort(comparison.rows, {}, &ComparedRow::outcome);
  conclude(comparison, obstacle, threshold);
  return comparison;
}

}  // namespace lockstep::benchmarks
