#include "benchmarks/gate/comparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using namespace harness;

/// The chance that noise alone makes any of the rows look slower.
constexpr double kFalseAlarmChance = 0.01;
/// A row passes only if a slowdown this far past the threshold is ruled out, with the chance below of being
/// wrong.
constexpr double kSlack = 0.05;
constexpr double kMissChance = 0.05;

struct Series {
  const Measurement* timed = nullptr;
  const Measurement* failure = nullptr;  ///< A finding, if there is one.
  std::vector<double> times;

  void add(const Measurement& row) {
    if (row.status == RowStatus::Ok) {
      timed = &row;
      times.push_back(row.timing.median_us);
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
  return all;
}

/// Settles all but the rows that have times on both sides, which come back as Unclear.
std::optional<ComparedRow> classify(const Both& both) {
  ComparedRow compared{both.first, Outcome::Unclear};
  if (!both.base.times.empty()) compared.base_us = median(both.base.times);
  if (const Measurement* failure = both.changed.failure) {
    const bool was_the_same = both.base.failure != nullptr && both.base.failure->status == failure->status;
    if (!failure->is_finding() && !compared.base_us &&
        (was_the_same || failure->status == RowStatus::Unsupported))
      return std::nullopt;
    compared.outcome = failure->is_finding() ? Outcome::Wrong : Outcome::Missing;
    compared.note = fmt::format("{}{}{}", name_of(failure->status), failure->message.empty() ? "" : ": ",
                                failure->message);
    return compared;
  }
  if (both.changed.times.empty()) {
    if (!compared.base_us && both.base.failure->status == RowStatus::Unsupported) return std::nullopt;
    compared.outcome = Outcome::Missing;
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

Outcome judge(const Change& change, double threshold, std::size_t rows) {
  const bool is_past_threshold = std::abs(change.estimate) > std::log1p(threshold);
  if (is_past_threshold &&
      std::abs(change.estimate) > change.margin(kFalseAlarmChance / static_cast<double>(rows)))
    return change.estimate > 0 ? Outcome::Slower : Outcome::Faster;
  if (is_past_threshold && change.estimate > 0) return Outcome::Unclear;
  return change.estimate + change.margin(kMissChance) > std::log1p(threshold + kSlack) ? Outcome::Unclear
                                                                                       : Outcome::Same;
}

void conclude(Comparison& comparison, const std::string& obstacle, double threshold) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(comparison.rows, outcome, &ComparedRow::outcome);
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

}  // namespace

Comparison compare(const std::vector<Measurement>& base, const std::vector<Measurement>& changed,
                   double threshold) {
  Comparison comparison;
  const std::string obstacle = device_obstacle(base, changed);
  std::vector<std::size_t> timed_rows;
  std::vector<Rounds> rounds;
  for (const Both& both : match(base, changed)) {
    const std::optional<ComparedRow> row = classify(both);
    if (!row || (!obstacle.empty() && row->outcome != Outcome::Wrong)) continue;
    if (row->outcome == Outcome::Unclear) {
      timed_rows.push_back(comparison.rows.size());
      rounds.push_back({both.base.times, both.changed.times});
    }
    comparison.rows.push_back(*row);
  }
  for (std::size_t i = 0; const std::optional<Change>& change : estimate_changes(rounds)) {
    ComparedRow& row = comparison.rows[timed_rows[i++]];
    row.change = change;
    if (change) row.outcome = judge(*change, threshold, rounds.size());
    if (!change && row.note.empty()) row.note = "one round each";
  }
  std::ranges::stable_sort(comparison.rows, {}, &ComparedRow::outcome);
  conclude(comparison, obstacle, threshold);
  return comparison;
}

}  // namespace lockstep::benchmarks
