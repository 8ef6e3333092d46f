#include "benchmarks/sweep/sweep.h"

#include <algorithm>
#include <set>
#include <span>

#include "benchmarks/sweep/line.h"
#include "harness/support/interrupt.h"

namespace lockstep::benchmarks {

Sweep::Sweep(harness::Worker& worker, Journal& journal, SweepSettings settings,
             std::vector<Workload> workloads, Observer observer)
    : worker_(&worker),
      journal_(&journal),
      settings_(std::move(settings)),
      workloads_(std::move(workloads)),
      observer_(std::move(observer)) {}

void Sweep::run() {
  for (std::int64_t round = 0; round < settings_.rounds; ++round) {
    const std::size_t rows_before = journal_->rows().size();
    for (std::size_t number = 0; number < workloads_.size(); ++number) measure_missing(number, round);
    while (round == 0 && settings_.homes_in && home_in()) continue;
    if (journal_->rows().size() > rows_before) end_worker(rows_before);
  }
}

void Sweep::end_worker(std::size_t first_row) {
  const auto complaint = worker_->finish();
  harness::throw_if_interrupted();
  if (!complaint) return;
  complaint_ = complaint->detail;
  // Nothing tells which of the implementations in the process it was.
  std::map<std::string, Measurement> last_rows;
  for (const Measurement& row : std::span(journal_->rows()).subspan(first_row))
    last_rows[row.implementation] = row;
  last_rows.erase(kBaselineName);
  for (const auto& [implementation, last] : last_rows) journal_->add(Measurement::at_exit(last, complaint_));
}

std::vector<Turn> Sweep::missing_turns(const Workload& workload, std::int64_t round) const {
  std::vector<Turn> turns = turns_for(*worker_, workload, settings_.algorithm);
  Measurement row;
  row.workload = workload;
  row.round = round;
  std::erase_if(turns, [&](const Turn& turn) {
    row.implementation = worker_->implementations()[turn.implementation].name;
    row.algorithm = turn.algorithm;
    // The baseline compiles anew in each process, and no gate needs its noise.
    return journal_->has(row) || std::ranges::count(settings_.skipped, turn.algorithm) > 0 ||
           (row.is_baseline() && round > 0);
  });
  for (Turn& turn : turns) turn.by_wall_too = settings_.in_python.contains(turn.implementation);
  // No turn always follows the same other.
  if (round % 2 == 1) std::ranges::reverse(turns);
  return turns;
}

void Sweep::measure_missing(std::size_t number, std::int64_t round) {
  measure(*worker_, workloads_[number], missing_turns(workloads_[number], round), settings_.effort,
          [&](Measurement row) {
            // A signal to the whole job also ends the worker, which is no crash of the tested code.
            if (row.is_finding()) harness::throw_if_interrupted();
            row.round = round;
            journal_->add(row);
            observer_(row, number, workloads_.size());
          });
}

std::map<std::string, std::vector<Crossing>> Sweep::crossings() const {
  std::map<std::pair<std::string, Clock>, std::map<std::string, double>> times_by_workload;
  for (const Measurement& row : journal_->rows()) {
    if (row.round == 0 && row.status == RowStatus::Ok && !row.is_rule() && !row.is_baseline())
      times_by_workload[{row.workload.name, row.workload.clock}][row.label()] = row.timing.median_us;
  }
  std::map<std::string, LineTimes> lines;
  for (const Workload& workload : workloads_) {
    if (!workload.axis.empty())
      lines[Line::through(workload).title()][position_of(workload)] =
          times_by_workload[{workload.name, workload.clock}];
  }
  std::map<std::string, std::vector<Crossing>> found;
  for (const auto& [title, times] : lines) found[title] = find_crossings(times);
  return found;
}

bool Sweep::home_in() {
  const std::size_t known = workloads_.size();
  for (const auto& [title, line_crossings] : crossings()) {
    std::set<std::int64_t> positions;
    for (const Crossing& crossing : line_crossings) {
      if (crossing.next) positions.insert(*crossing.next);
    }
    const Workload member = *std::ranges::find_if(workloads_, [&, &wanted = title](const Workload& workload) {
      return !workload.axis.empty() && Line::through(workload).title() == wanted;
    });
    for (const std::int64_t position : positions) {
      Workload workload = Line::through(member).at(position);
      workload.suite = member.suite;
      if (clock_.seconds() > settings_.homing_deadline && !missing_turns(workload, 0).empty()) {
        ran_out_of_time_ = true;
        continue;
      }
      workloads_.push_back(workload);
      measure_missing(workloads_.size() - 1, 0);
    }
  }
  return workloads_.size() > known;
}

}  // namespace lockstep::benchmarks
