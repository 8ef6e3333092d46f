// Measures a list of workloads in rounds, and homes in on the crossings of its lines.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "benchmarks/measure.h"
#include "benchmarks/sweep/crossings.h"
#include "benchmarks/sweep/journal.h"
#include "harness/support/stopwatch.h"
#include "harness/worker/worker.h"

namespace lockstep::benchmarks {

struct SweepSettings {
  std::string algorithm;  ///< As for turns_for.
  std::int64_t rounds = 1;
  bool homes_in = false;
  double homing_deadline = 0;        ///< Seconds from the start after which no more points are added.
  std::vector<std::string> skipped;  ///< Algorithms that are left out.
  Effort effort = {};
  std::set<std::size_t> in_python = {};  ///< Those of the worker's implementations, by position.
};

class Sweep {
 public:
  /// Told of each new row, with the number of its workload and how many there are so far.
  using Observer = std::function<void(const Measurement& row, std::size_t number, std::size_t count)>;

  Sweep(harness::Worker& worker, Journal& journal, SweepSettings settings, std::vector<Workload> workloads,
        Observer observer);

  /// Skips what the journal has. Each round gets a new worker, since times differ more between processes than
  /// within one.
  void run();

  /// By the title of their line. They come from the first round.
  [[nodiscard]] std::map<std::string, std::vector<Crossing>> crossings() const;
  [[nodiscard]] bool ran_out_of_time() const { return ran_out_of_time_; }
  /// Empty unless a worker crashed as it ended. The journal then has a row for that too.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  [[nodiscard]] std::vector<Turn> missing_turns(const Workload& workload, std::int64_t round) const;
  void measure_missing(std::size_t number, std::int64_t round);
  /// `first_row` is the first that this worker added to the journal.
  void end_worker(std::size_t first_row);
  /// Halves every gap that has a crossing. Returns whether there was one.
  bool home_in();

  harness::Worker* worker_;
  Journal* journal_;
  SweepSettings settings_;
  std::vector<Workload> workloads_;
  Observer observer_;
  harness::Stopwatch clock_;
  bool ran_out_of_time_ = false;
  std::string complaint_;
};

}  // namespace lockstep::benchmarks
